// Package wire carries packets over one WebSocket, for both sides of the protocol:
// it pairs answers with requests, answers pings, and notices a dead peer.
package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	// A peer that is silent for pingAfter is pinged, and one that is silent for deadAfter is dropped.
	pingAfter    = 3 * time.Second
	deadAfter    = 10 * time.Second
	writeTimeout = 30 * time.Second
	keptBuffer   = 256 << 10
)

// Errors of a request that got no answer.
var (
	// ErrNotSent means that the peer cannot have seen the request.
	ErrNotSent = errors.New("the link is down")
	// ErrLost means that the link ended after the request may have left.
	ErrLost = errors.New("the link was lost before the answer came")
)

// Conn is a link. Its methods are safe for concurrent use.
type Conn struct {
	ws     *websocket.Conn
	ctx    context.Context
	cancel context.CancelCauseFunc
	// heard is when bytes last came, in Unix nanoseconds.
	heard atomic.Int64
	// begun and ended count the sends.
	begun, ended atomic.Int64

	mu      sync.Mutex
	pending map[string]chan protocol.Packet
}

func newConn(ws *websocket.Conn) *Conn {
	ws.SetReadLimit(protocol.MaxPacketBytes)
	c := &Conn{ws: ws, pending: map[string]chan protocol.Packet{}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.heard.Store(time.Now().UnixNano())
	return c
}

// Context ends when the link does, with the reason as its cause.
func (c *Conn) Context() context.Context { return c.ctx }

// Drop ends the link at once.
func (c *Conn) Drop(cause error) {
	c.cancel(cause)
	_ = c.ws.CloseNow()
}

// Close tells the peer why the link ends, and waits briefly for it to agree.
func (c *Conn) Close(code websocket.StatusCode, reason string) {
	c.cancel(errors.New(reason))
	_ = c.ws.Close(code, reason)
}

// Run reads until the link ends. It calls handle, in order, for each packet that
// is not an answer or a ping; handle must not wait for the peer.
func (c *Conn) Run(handle func(protocol.Packet)) {
	go c.watch()
	go c.watchSends()
	var buf bytes.Buffer
	message := &heardReader{conn: c}
	for {
		if buf.Reset(); buf.Cap() > keptBuffer {
			buf = bytes.Buffer{}
		}
		kind, r, err := c.ws.Reader(context.Background())
		if message.from = r; err == nil {
			_, err = buf.ReadFrom(message)
		}
		if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Reason != "" {
			err = errors.New(closed.Reason) // an admin reads it
		}
		if err != nil {
			c.Drop(err)
			return
		}
		p, err := protocol.DecodePacket(buf.Bytes())
		if kind != websocket.MessageText {
			err = protocol.Errorf(protocol.CodeInvalidPacket, "packets travel in text frames")
		}
		switch {
		case err != nil && p.Type.IsAnswer():
			p.Error, _ = errors.AsType[*protocol.Error](err)
			c.deliver(p)
		case err != nil:
			c.Refuse(p, err)
		case p.Type.IsAnswer():
			c.deliver(p)
		case p.Type == protocol.TypePing:
			c.Reply(p, nil, nil)
		default:
			handle(p)
		}
	}
}

// heardReader counts every byte as a sign of life, so a large packet on a slow link is not cut off.
type heardReader struct {
	from io.Reader
	conn *Conn
}

func (h *heardReader) Read(p []byte) (int, error) {
	n, err := h.from.Read(p)
	if n > 0 {
		h.conn.heard.Store(time.Now().UnixNano())
	}
	return n, err
}

// watch pings with WebSocket control frames, which every peer's library answers whatever its version.
func (c *Conn) watch() {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-tick.C:
		}
		before := c.heard.Load()
		if time.Since(time.Unix(0, before)) < pingAfter {
			continue
		}
		ctx, cancel := context.WithTimeout(c.ctx, deadAfter-pingAfter)
		err := c.ws.Ping(ctx)
		cancel()
		if err == nil {
			c.heard.Store(time.Now().UnixNano())
		} else if c.heard.Load() == before {
			c.Drop(errors.New("the other side stopped answering"))
		}
	}
}

// watchSends drops the link if sends have waited for a whole writeTimeout, and none has ended.
func (c *Conn) watchSends() {
	for {
		begun, ended := c.begun.Load(), c.ended.Load()
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(writeTimeout):
		}
		if begun > ended && c.ended.Load() == ended {
			c.Drop(errors.New("the other side stopped reading"))
		}
	}
}

func (c *Conn) deliver(p protocol.Packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A request's two ids are the same, so either names it.
	for _, id := range []string{p.ReplyTo, p.RequestID} {
		if answer, ok := c.pending[id]; ok {
			delete(c.pending, id)
			answer <- p
			return
		}
	}
}

// Send writes one packet. A packet over the limit is refused with a *protocol.Error.
func (c *Conn) Send(p protocol.Packet) error {
	frame, err := p.Encode()
	if err != nil {
		return err
	}
	return c.write(p, frame)
}

func (c *Conn) write(p protocol.Packet, frame []byte) error {
	if len(frame) > protocol.MaxPacketBytes {
		return protocol.Errorf(protocol.CodeInvalidArguments, "the %s packet has %d bytes, over the limit of %d", p.Type, len(frame), protocol.MaxPacketBytes)
	}
	if c.ctx.Err() != nil {
		return ErrNotSent
	}
	c.begun.Add(1)
	defer c.ended.Add(1)
	// The caller's context is not used: ending it in mid-write would close the link for everyone.
	if err := c.ws.Write(context.Background(), websocket.MessageText, frame); err != nil {
		c.Drop(err)
		return ErrLost
	}
	return nil
}

// Push sends a packet that gets no answer.
func (c *Conn) Push(t protocol.Type, channelID, resourceKey string, payload any) error {
	p, err := protocol.NewPacket(t, channelID, payload)
	if err != nil {
		return err
	}
	p.ResourceKey = resourceKey
	return c.Send(p)
}

// Request sends p and waits for its answer. An answer's error is returned as a *protocol.Error.
func (c *Conn) Request(ctx context.Context, p protocol.Packet) (protocol.Packet, error) {
	return c.RequestWithGrace(ctx, p, nil)
}

// RequestWithGrace is Request, but if ctx ends first it calls ended, and waits for as much longer as that says.
func (c *Conn) RequestWithGrace(ctx context.Context, p protocol.Packet, ended func() time.Duration) (protocol.Packet, error) {
	if err := ctx.Err(); err != nil {
		return protocol.Packet{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	p.RequestID = p.ID
	answer := make(chan protocol.Packet, 1)
	c.mu.Lock()
	c.pending[p.ID] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.pending, p.ID)
		c.mu.Unlock()
	}()
	if err := c.Send(p); err != nil {
		return protocol.Packet{}, err
	}
	a, err := c.await(ctx, answer)
	if err != nil && ctx.Err() != nil && ended != nil && !errors.Is(err, ErrLost) {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), ended())
		defer cancel()
		if a, err = c.await(grace, answer); err != nil && !errors.Is(err, ErrLost) {
			err = ctx.Err()
		}
	}
	switch {
	case err != nil:
		return a, err
	case a.Error != nil:
		return a, a.Error
	case a.Type != p.Type.Ack():
		return a, protocol.Errorf(protocol.CodeInvalidPacket, "%s was answered with %.80s", p.Type, a.Type)
	}
	return a, nil
}

func (c *Conn) await(ctx context.Context, answer <-chan protocol.Packet) (a protocol.Packet, err error) {
	select {
	case a = <-answer:
	case <-ctx.Done():
		err = ctx.Err()
	case <-c.ctx.Done():
		select {
		case a = <-answer:
		default:
			err = ErrLost
		}
	}
	return a, err
}

// Reply answers a request with its ack, which carries failure if the operation failed.
func (c *Conn) Reply(request protocol.Packet, payload any, failure *protocol.Error) {
	err := c.answer(request, request.Type.Ack(), payload, failure)
	if err != nil && c.ctx.Err() == nil {
		_ = c.answer(request, request.Type.Ack(), nil, protocol.Errorf(protocol.CodeToolFailed, "the request was carried out, but its answer cannot be sent: %v", err))
	}
}

// Refuse answers a fault of protocol, identity, order or routing. Err holds a *protocol.Error.
func (c *Conn) Refuse(request protocol.Packet, err error) {
	failure, _ := errors.AsType[*protocol.Error](err)
	_ = c.answer(request, protocol.TypeError, nil, failure)
}

func (c *Conn) answer(request protocol.Packet, t protocol.Type, payload any, failure *protocol.Error) error {
	p, err := protocol.NewPacket(t, request.ChannelID, nil)
	if err != nil {
		return err
	}
	p.RequestID = request.RequestID
	p.ReplyTo = request.ID
	p.ResourceKey = request.ResourceKey
	p.Error = failure
	frame, err := p.EncodeWith(payload)
	if err != nil {
		return err
	}
	return c.write(p, frame)
}
