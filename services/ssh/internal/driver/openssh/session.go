package openssh

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"golang.org/x/crypto/ssh"
)

// reservedPart is the part of a host's sessions, one in so many, that goes only to holders who have none.
const reservedPart = 8

// open returns a session channel on which nothing has been asked yet.
func (h *Host) open(ctx context.Context, who holder) (*channel, error) {
	for range maxMisses {
		c, err := h.reserve(ctx, who)
		if err != nil {
			return nil, err
		}
		ch, err := h.openOn(ctx, c, who)
		switch {
		case err == nil, ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return ch, err
		case errors.Is(err, errSilent):
			return nil, errConnectTimeout
		case is[*ssh.OpenChannelError](err):
			h.learnLimit(c)
			time.Sleep(10 * time.Millisecond) // the server frees a session a moment after its close
		default:
			h.dropDead(c)
		}
	}
	return nil, protocol.Busyf("%s", core.Texts.English("host.no_session"))
}

// learnLimit takes a refusal to mean that the connection has as many sessions as the server allows.
func (h *Host) learnLimit(c *conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.limit = max(1, min(c.limit, c.open))
	h.wake()
}

// openBeside returns a channel for a helper, on the connection of the work that it helps if the server allows.
func (h *Host) openBeside(ctx context.Context, work *channel) (*channel, error) {
	who := holder{owner: work.holder.owner, purpose: forHelper}
	h.adjust(work.conn, who, 1, 1)
	ch, err := h.openOn(ctx, work.conn, who)
	if is[*ssh.OpenChannelError](err) {
		return h.open(ctx, who)
	}
	return ch, err
}

// reserve waits for the holder's turn and for a connection with room, and counts one more channel there.
func (h *Host) reserve(ctx context.Context, who holder) (reserved *conn, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	ticket := h.line.join(who)
	defer func() {
		h.line.leave(who, ticket, reserved != nil)
		h.wake()
	}()
	for {
		c := h.connWithRoom()
		if c != nil && h.line.next(h.admits) == ticket {
			c.held++
			c.open++
			h.line.count(who, 1)
			return c, nil
		}
		if c == nil && h.admits(who) {
			h.grow(who.maxConns())
		}
		if err := h.awaitChange(ctx); err != nil {
			return nil, err
		}
	}
}

// connWithRoom returns nil if every connection is full. It needs h.mu.
func (h *Host) connWithRoom() *conn {
	for _, c := range h.conns {
		if c.open < c.limit {
			return c
		}
	}
	return nil
}

// admits reports whether a holder may have another session: its first, or one outside the reserve. It needs h.mu.
func (h *Host) admits(who holder) bool {
	if h.line.held[who] == 0 {
		return true
	}
	// Every connection counts with the lowest limit that is known. A new one has not met the host's limit yet,
	// and its seeming room would let busy holders take the sessions that it was opened for.
	perConn := channelsPerConn
	for _, c := range h.conns {
		perConn = min(perConn, c.limit)
	}
	total := who.maxConns() * perConn
	free := total
	for _, c := range h.conns {
		if c.held > 0 { // any other connection can be replaced, whatever is still open on it
			free -= min(c.open, perConn)
		}
	}
	return free > total/reservedPart
}

// grow starts to open a connection, unless the pool is full or one is being opened. It needs h.mu.
func (h *Host) grow(most int) {
	// With no room anywhere, a connection that nobody uses is full of abandoned channels.
	unused := func(c *conn) bool { return c.held == 0 }
	if len(h.conns) >= most && slices.ContainsFunc(h.conns, unused) {
		h.dropWhere(unused)
	}
	if h.dialing == nil && len(h.conns) < most {
		h.dialing = &dialing{done: make(chan struct{})}
		go h.dial(h.dialing)
	}
}

// awaitChange gives up h.mu until there may be room. It fails if the dial that was in progress has failed.
func (h *Host) awaitChange(ctx context.Context) error {
	attempt := h.dialing
	changed := h.changed
	h.mu.Unlock()
	defer h.mu.Lock()
	select {
	case <-changed:
		return attempt.failure()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// openOn uses up a reservation.
func (h *Host) openOn(ctx context.Context, c *conn, who holder) (*channel, error) {
	opened := make(chan *channel, 1)
	err := h.await(ctx, c, h.opts.ConnectTimeout(), func() error {
		defer close(opened)
		raw, requests, err := c.OpenChannel("session", nil)
		if err != nil {
			h.adjust(c, who, -1, -1)
			return err
		}
		opened <- newChannel(h, c, who, raw, requests)
		return nil
	})
	if err == nil {
		return <-opened, nil
	}
	go func() {
		if late := <-opened; late != nil {
			late.Close()
		}
	}()
	return nil, err
}
