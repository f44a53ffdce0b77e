package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/texts"
)

const (
	writeTimeout = 30 * time.Second
	// The reader may leave this many answers to be written later, each of at most this size.
	// Beyond that it waits, which slows a peer that sends more than it reads.
	maxBacklog      = 4096
	maxBacklogFrame = 2 << 10
)

// Push sends a packet that gets no answer.
func (c *Conn) Push(t protocol.Type, channelID, resourceKey string, payload any) error {
	p, err := protocol.NewPacket(t, channelID, payload)
	if err != nil {
		return err
	}
	p.ResourceKey = resourceKey
	return c.send(c.ctx, p)
}

// Reply answers a request with its ack, which carries failure if the operation failed.
// It returns when the ack has been written, or the link has ended.
func (c *Conn) Reply(request protocol.Packet, payload any, failure *protocol.Error) {
	frame, err := encodeAck(request, payload, failure)
	if err == nil {
		_ = c.write(c.ctx, request.ChannelID, frame) // a dead link needs no answer
	}
}

// ReplyLater is Reply for the link's reader. It puts the ack in its channel's queue, and returns.
func (c *Conn) ReplyLater(request protocol.Packet, payload any, failure *protocol.Error) {
	frame, err := encodeAck(request, payload, failure)
	if err == nil {
		c.writeLater(request.ChannelID, frame)
	}
}

// Refuse answers a fault of protocol, identity, order or routing, as ReplyLater does. Err holds a *protocol.Error.
func (c *Conn) Refuse(request protocol.Packet, err error) {
	failure, _ := errors.AsType[*protocol.Error](err)
	frame, err := encodeAnswer(request, protocol.TypeError, nil, failure)
	if err == nil {
		c.writeLater(request.ChannelID, frame)
	}
}

// encodeAck returns the frame of an ack, or of one that says why the real ack cannot be sent.
func encodeAck(request protocol.Packet, payload any, failure *protocol.Error) ([]byte, error) {
	frame, err := encodeAnswer(request, request.Type.Ack(), payload, failure)
	if err == nil {
		return frame, nil
	}
	failure = protocol.Errorf(protocol.CodeToolFailed,
		"the request was carried out, but its answer cannot be sent: %v", err)
	return encodeAnswer(request, request.Type.Ack(), nil, failure)
}

func encodeAnswer(request protocol.Packet, t protocol.Type, payload any, failure *protocol.Error) ([]byte, error) {
	p, err := protocol.NewPacket(t, request.ChannelID, nil)
	if err != nil {
		return nil, err
	}
	p.RequestID = request.RequestID
	p.ReplyTo = request.ID
	p.ResourceKey = request.ResourceKey
	p.Error = failure
	frame, err := p.EncodeWith(payload)
	if err != nil {
		return nil, err
	}
	return frame, checkSize(t, frame)
}

func checkSize(t protocol.Type, frame []byte) error {
	if len(frame) > protocol.MaxPacketBytes {
		return protocol.Errorf(protocol.CodeInvalidArguments,
			"the %s packet has %d bytes, over the limit of %d", t, len(frame), protocol.MaxPacketBytes)
	}
	return nil
}

// send writes one packet. A packet over the limit is refused with a *protocol.Error.
func (c *Conn) send(ctx context.Context, p protocol.Packet) error {
	frame, err := p.Encode()
	if err != nil {
		return err
	}
	if err := checkSize(p.Type, frame); err != nil {
		return err
	}
	return c.write(ctx, p.ChannelID, frame)
}

// write waits for the channel's turn, for as long as ctx lasts, and then writes the frame.
func (c *Conn) write(ctx context.Context, channelID string, frame []byte) error {
	turn, err := c.turns.Join(channelID)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return c.writeInTurn(ctx, turn, frame)
}

// writeLater takes the frame's place in the queue at once, so the packets of one channel keep their order.
func (c *Conn) writeLater(channelID string, frame []byte) {
	if len(frame) > maxBacklogFrame {
		_ = c.write(c.ctx, channelID, frame)
		return
	}
	turn, err := c.turns.Join(channelID)
	if err != nil {
		return
	}
	select {
	case c.backlog <- struct{}{}:
		go func() {
			_ = c.writeInTurn(c.ctx, turn, frame)
			<-c.backlog
		}()
	default:
		_ = c.writeInTurn(c.ctx, turn, frame)
	}
}

func (c *Conn) writeInTurn(ctx context.Context, turn *fair.Ticket[string], frame []byte) error {
	defer turn.Release()
	err := turn.Wait(ctx)
	if c.ctx.Err() != nil {
		return ErrNotSent
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	stalled := time.AfterFunc(writeTimeout, func() { c.Drop(texts.Error("link.peer_not_reading")) })
	defer stalled.Stop()
	// The caller's context is not used: ending it in mid-write would close the link for everyone.
	if err := c.ws.Write(context.Background(), websocket.MessageText, frame); err != nil {
		c.Drop(err)
		return ErrLost
	}
	return nil
}
