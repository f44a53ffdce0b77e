// Package wire carries packets over one WebSocket, for both sides of the protocol:
// it pairs answers with requests, answers pings, and notices a dead peer.
// The channels of a link take turns to send, so a channel with many packets delays only itself.
package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/texts"
)

const (
	// A peer that is silent for pingAfter is pinged, and one that is silent for deadAfter is dropped.
	pingAfter = 3 * time.Second
	deadAfter = 10 * time.Second
	// keptBuffer is the largest read buffer that is used again.
	keptBuffer = 256 << 10
)

// Errors of a request that got no answer.
var (
	// ErrNotSent means that the peer cannot have seen the request.
	ErrNotSent = texts.Error("link.down")
	// ErrLost means that the link ended after the request may have left.
	ErrLost = texts.Error("link.lost")
)

// Conn is a link. Its methods are safe for concurrent use.
type Conn struct {
	ws     *websocket.Conn
	ctx    context.Context
	cancel context.CancelCauseFunc
	// heard is when bytes last came, in Unix nanoseconds.
	heard atomic.Int64
	// turns has one place, which is the right to write. Its keys are channel ids.
	turns *fair.Semaphore[string]
	// backlog counts the answers that the reader has left to be written later.
	backlog chan struct{}

	mu      sync.Mutex
	pending map[string]chan protocol.Packet
}

func newConn(ws *websocket.Conn) *Conn {
	ws.SetReadLimit(protocol.MaxPacketBytes)
	c := &Conn{
		ws: ws,
		// The senders have limits of their own, so the queue needs none.
		turns:   fair.New[string](fair.Limits{Total: 1, Share: 1, Queue: math.MaxInt}),
		backlog: make(chan struct{}, maxBacklog),
		pending: map[string]chan protocol.Packet{},
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.noteLife()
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

// Run reads until the link ends. It calls handle, in order, for each packet that is not an answer or a ping.
// Handle must not wait for the peer, so it answers with ReplyLater or Refuse.
func (c *Conn) Run(handle func(protocol.Packet)) {
	go c.watch()
	var frame bytes.Buffer
	for {
		kind, err := c.readFrame(&frame)
		if err != nil {
			c.Drop(err)
			return
		}
		p, err := protocol.DecodePacket(frame.Bytes())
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
			c.ReplyLater(p, nil, nil)
		default:
			handle(p)
		}
	}
}

// readFrame replaces the content of frame with the next message.
func (c *Conn) readFrame(frame *bytes.Buffer) (websocket.MessageType, error) {
	frame.Reset()
	if frame.Cap() > keptBuffer {
		*frame = bytes.Buffer{}
	}
	kind, message, err := c.ws.Reader(context.Background())
	if err == nil {
		_, err = frame.ReadFrom(heardReader{message, c})
	}
	if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Reason != "" {
		return kind, errors.New(closed.Reason) // an admin reads it
	}
	return kind, err
}

// heardReader counts every byte as a sign of life, so a large packet on a slow link is not cut off.
type heardReader struct {
	from io.Reader
	conn *Conn
}

func (h heardReader) Read(p []byte) (int, error) {
	n, err := h.from.Read(p)
	if n > 0 {
		h.conn.noteLife()
	}
	return n, err
}

func (c *Conn) noteLife() { c.heard.Store(time.Now().UnixNano()) }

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
			c.noteLife()
		} else if c.heard.Load() == before {
			c.Drop(texts.Error("link.peer_silent"))
		}
	}
}
