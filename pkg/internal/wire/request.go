package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Request sends p and waits for its answer. An answer's error is returned as a *protocol.Error.
func (c *Conn) Request(ctx context.Context, p protocol.Packet) (protocol.Packet, error) {
	return c.RequestWithGrace(ctx, p, nil)
}

// RequestWithGrace is Request, but if ctx ends after the request has left, it calls ended,
// and waits for as much longer as that says.
func (c *Conn) RequestWithGrace(
	ctx context.Context, p protocol.Packet, ended func() time.Duration,
) (protocol.Packet, error) {
	if err := ctx.Err(); err != nil {
		return protocol.Packet{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	p.RequestID = p.ID
	inbox := c.expect(p.ID)
	defer c.forget(p.ID)
	if err := c.send(ctx, p); err != nil {
		return protocol.Packet{}, err
	}
	answer, err := c.await(ctx, inbox)
	if err != nil && !errors.Is(err, ErrLost) && ended != nil {
		answer, err = c.awaitLonger(ctx, inbox, ended())
	}
	switch {
	case err != nil:
		return answer, err
	case answer.Error != nil:
		return answer, answer.Error
	case answer.Type != p.Type.Ack():
		return answer, protocol.Errorf(protocol.CodeInvalidPacket, "%s was answered with %.80s", p.Type, answer.Type)
	}
	return answer, nil
}

// expect returns where the answer to a request will arrive.
func (c *Conn) expect(id string) <-chan protocol.Packet {
	inbox := make(chan protocol.Packet, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending[id] = inbox
	return inbox
}

func (c *Conn) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
}

func (c *Conn) deliver(answer protocol.Packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A request's two ids are the same, so either names it.
	for _, id := range []string{answer.ReplyTo, answer.RequestID} {
		if inbox, ok := c.pending[id]; ok {
			delete(c.pending, id)
			inbox <- answer
			return
		}
	}
}

// await fails with ErrLost, or with the error of ctx.
func (c *Conn) await(ctx context.Context, inbox <-chan protocol.Packet) (protocol.Packet, error) {
	select {
	case answer := <-inbox:
		return answer, nil
	case <-ctx.Done():
		return protocol.Packet{}, ctx.Err()
	case <-c.ctx.Done():
	}
	// The answer may have come just before the link ended.
	select {
	case answer := <-inbox:
		return answer, nil
	default:
		return protocol.Packet{}, ErrLost
	}
}

// awaitLonger is await for some time after ctx has ended.
func (c *Conn) awaitLonger(
	ctx context.Context, inbox <-chan protocol.Packet, grace time.Duration,
) (protocol.Packet, error) {
	longer, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	answer, err := c.await(longer, inbox)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer, ctx.Err()
	}
	return answer, err
}
