package openssh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
	"golang.org/x/sync/singleflight"
)

const (
	// channelsPerConn leaves two of a stock server's ten sessions to helpers.
	channelsPerConn = 8
	maxConns        = 16
	// helperConns more may be opened for helpers, so that a full pool can still end its commands.
	helperConns = 4
	// maxMisses bounds the dead or refusing connections that one call may meet.
	maxMisses = 2 * maxConns

	keepaliveInterval = 15 * time.Second
	idleTimeout       = 5 * time.Minute
)

// Host is a pool of connections to one account.
type Host struct {
	endpoint *driver.Endpoint
	opts     driver.Options
	checks   singleflight.Group
	writing  fileLocks
	// shell is nil until the account's shell is known. A new login may get another, so it is then asked for again.
	shell       atomic.Pointer[string]
	askingShell chan struct{}

	learning sync.Mutex
	learned  driver.Conduct

	mu    sync.Mutex
	conns []*conn
	line  line
	// dialing is the one dial in progress: a stock server drops clients that log in many at a time.
	dialing *dialing
	changed chan struct{} // closed and replaced when there may be room
	closed  bool
}

type dialing struct {
	done chan struct{}
	err  error
}

// conn is a pooled link. Its numbers are guarded by Host.mu.
type conn struct {
	*link
	dead chan struct{}
	// held counts the channels in use; open, those that the server counts. A channel
	// stays open after its use for as long as its process lives.
	held, open, limit int
	lastUsed          time.Time
}

// New returns a Host that has not yet connected.
func New(e *driver.Endpoint, opts driver.Options) driver.Host {
	return &Host{
		endpoint:    e,
		opts:        opts,
		writing:     newFileLocks(),
		askingShell: make(chan struct{}, 1),
		learned:     opts.Conducts.Recall(e),
		line:        newLine(),
		changed:     make(chan struct{}),
	}
}

// Probe implements driver.Host.
func (h *Host) Probe(ctx context.Context) error {
	prober := holder{purpose: forHelper}
	c, err := h.reserve(ctx, prober)
	if err != nil {
		return err
	}
	h.adjust(c, prober, -1, -1)
	return nil
}

// Check implements driver.Host.
func (h *Host) Check(ctx context.Context) {
	// Many logins at once would pass the host's MaxStartups, and make it look offline to everyone.
	checked := h.checks.DoChan("", func() (any, error) {
		h.check()
		return nil, nil
	})
	select {
	case <-checked:
	case <-ctx.Done():
	}
}

func (h *Host) check() {
	ctx, cancel := context.WithTimeout(context.Background(), h.opts.ConnectTimeout())
	defer cancel()
	l, err := dial(ctx, h.endpoint, h.opts.Pins)
	if err == nil {
		l.drop()
	} else {
		// Connections from before would pass the next probe, and hide what a login now meets.
		h.dropDead(nil)
	}
	if h.opts.Dialed != nil {
		h.opts.Dialed(err)
	}
}

func (h *Host) lost() {
	if h.opts.Lost != nil {
		h.opts.Lost()
	}
}

// Close implements driver.Host.
func (h *Host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	h.dropWhere(func(c *conn) bool { return c.held == 0 })
}

// dropWhere needs h.mu. It also wakes those who wait for room.
func (h *Host) dropWhere(match func(*conn) bool) {
	h.conns = slices.DeleteFunc(h.conns, func(c *conn) bool {
		if !match(c) {
			return false
		}
		c.drop()
		return true
	})
	h.wake()
}

// wake tells those who wait for room to look again. It needs h.mu.
func (h *Host) wake() {
	close(h.changed)
	h.changed = make(chan struct{})
}

// dropDead ends a connection that has stopped answering, and the unused ones, which share its path.
func (h *Host) dropDead(dead *conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dropWhere(func(c *conn) bool { return c == dead || c.held == 0 })
}

// adjust changes a connection's counts of channels, and that of their holder.
func (h *Host) adjust(c *conn, who holder, held, open int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.line.count(who, held)
	c.held += held
	c.open += open
	c.lastUsed = time.Now()
	h.dropWhere(func(other *conn) bool { return other == c && c.held == 0 && h.closed })
}

// failure is nil while the dial goes on.
func (d *dialing) failure() error {
	if d == nil || !isClosed(d.done) {
		return nil
	}
	return d.err
}

func (h *Host) dial(attempt *dialing) {
	ctx, cancel := context.WithTimeout(context.Background(), h.opts.ConnectTimeout())
	defer cancel()
	l, err := dial(ctx, h.endpoint, h.opts.Pins)
	h.mu.Lock()
	// A host that limits connections, yet serves those it has, is only busy: calls wait for room.
	refusal, _ := errors.AsType[*protocol.Error](err)
	busy := refusal != nil && refusal.Retryable && refusal.Code != protocol.CodeTimeout && len(h.conns) > 0
	h.mu.Unlock()
	switch {
	case busy:
		time.Sleep(time.Second)
		err = nil
	case h.opts.Dialed != nil:
		h.opts.Dialed(err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if l != nil {
		c := &conn{link: l, dead: make(chan struct{}), limit: channelsPerConn, lastUsed: time.Now()}
		h.conns = append(h.conns, c)
		h.shell.Store(nil)
		go h.tend(c)
	}
	h.dialing = nil
	attempt.err = err
	close(attempt.done)
	h.wake()
}

// tend takes a connection out of the pool when it ends, falls silent or is long unused.
func (h *Host) tend(c *conn) {
	go func() {
		_ = c.Wait()
		close(c.dead)
	}()
	tick := time.NewTicker(keepaliveInterval)
	defer tick.Stop()
	for {
		select {
		case <-c.dead:
			h.mu.Lock()
			unexpected := slices.Contains(h.conns, c)
			h.dropWhere(func(other *conn) bool { return other == c })
			h.mu.Unlock()
			if unexpected {
				h.lost()
			}
			return
		case <-tick.C:
		}
		h.mu.Lock()
		h.dropWhere(func(other *conn) bool {
			return other == c && c.held == 0 && (h.closed || time.Since(c.lastUsed) > idleTimeout)
		})
		h.mu.Unlock()
		// Running work survives a longer pause than a new call would wait for.
		_ = h.await(context.Background(), c, max(2*keepaliveInterval, h.opts.ConnectTimeout()), c.ping)
	}
}

// ping takes any reply, even a refusal, as a sign of life.
func (c *conn) ping() error {
	_, _, err := c.SendRequest("keepalive@openssh.com", true, nil)
	return err
}

var errSilent = errors.New("the connection fell silent")

// await runs a call of the library, which takes no context. If nothing at all
// arrives on the connection for as long as patience, it ends the connection.
func (h *Host) await(ctx context.Context, c *conn, patience time.Duration, call func() error) error {
	done := make(chan error, 1)
	reads := c.socket.reads.Load()
	go func() { done <- call() }()
	tick := time.NewTicker(patience)
	defer tick.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		}
		before := reads
		reads = c.socket.reads.Load()
		if reads == before {
			h.dropDead(c)
			h.lost()
			return errSilent
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
