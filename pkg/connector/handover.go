package connector

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	// ackPatience is how long a link has a message to itself. After that another link is sent it too.
	ackPatience = 2 * time.Second
	// The host downloads a message's files before it acks, so the patience grows by a second for this many bytes.
	fileBytesPerSecond = 2 << 20
	// ackTimeout ends the wait for one link's ack.
	ackTimeout = 5 * time.Minute
)

// SendChat gives the host an inbound message, and returns its ack. After an error or a retryable
// rejection, send the message again under the same id. To keep a conversation in order, send its
// next message only when this one is settled.
//
// Conversations are spread over the chat links that have the channel open, and SendChat waits for
// such a link if there is none. When a link fails or is slow to ack, another one is sent the message too.
func (r *Runtime) SendChat(
	ctx context.Context, channelID, conversation string, m protocol.ChatMessage,
) (protocol.ChatAck, error) {
	h := handover{
		server:       r.server,
		conversation: conversationID{channelID, conversation},
		message:      m,
		answers:      make(chan chatAnswer),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return h.run(ctx)
}

// handover takes one message to the host. It asks each link once at most. The replicas
// share their receipts, so a message that reaches two of them is still stored once.
type handover struct {
	server       *Server
	conversation conversationID
	message      protocol.ChatMessage
	answers      chan chatAnswer

	// asked lists the links that have been sent the message, the latest of them at askedAt.
	asked   []*link
	askedAt time.Time
	// overdue fires when the latest link has had its time. It is nil while another link may be asked.
	overdue <-chan time.Time
}

// chatAnswer is what became of a message on one link.
type chatAnswer struct {
	link *link
	ack  protocol.ChatAck
	err  error
}

// settled reports whether the host has taken the message, or refused it for good.
func (a chatAnswer) settled() bool { return a.err == nil && !a.ack.Retryable }

func (h *handover) run(ctx context.Context) (protocol.ChatAck, error) {
	var failure *chatAnswer
	for ctx.Err() == nil {
		opened := h.server.nextOpening()
		if h.overdue == nil {
			found := h.askAnother(ctx)
			if !found && failure != nil {
				return failure.ack, failure.err
			}
		}
		select {
		case answer := <-h.answers:
			if answer.settled() {
				h.server.placement.assign(h.conversation, answer.link)
				return answer.ack, nil
			}
			failure = &answer
			if answer.link == h.latest() {
				h.overdue = nil
			}
		case <-h.overdue:
			h.server.placement.noteOverdue(h.latest(), h.askedAt)
			h.overdue = nil
		case <-opened:
		case <-ctx.Done():
		}
	}
	return protocol.ChatAck{}, ctx.Err()
}

func (h *handover) latest() *link { return h.asked[len(h.asked)-1] }

// askAnother sends the message to the best link that has not had it, and reports whether there was one.
func (h *handover) askAnother(ctx context.Context) bool {
	links := slices.DeleteFunc(h.server.linksOf(h.conversation.channel), func(l *link) bool {
		return !l.takesChat() || slices.Contains(h.asked, l)
	})
	if len(links) == 0 {
		return false
	}
	l := h.server.placement.choose(h.conversation, links)
	h.asked = append(h.asked, l)
	h.askedAt = time.Now()
	h.overdue = time.After(patience(h.message))
	// The request outlives the handover, because a late ack shows that the link works again.
	go func() {
		answer := chatAnswer{link: l}
		answer.ack, answer.err = l.requestChat(h.conversation, h.message)
		if answer.settled() {
			h.server.placement.noteAck(l)
		}
		select {
		case h.answers <- answer:
		case <-ctx.Done():
		}
	}()
	return true
}

func patience(m protocol.ChatMessage) time.Duration {
	var size int64
	for _, file := range m.Files {
		size += file.Size
	}
	return ackPatience + time.Duration(size/fileBytesPerSecond)*time.Second
}

// nextOpening returns a channel that is closed when any link next opens a channel.
func (s *Server) nextOpening() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rerouted
}

func (l *link) takesChat() bool {
	return l.conn.Context().Err() == nil && slices.Contains(l.profiles, protocol.ProfileIM)
}

func (l *link) requestChat(to conversationID, m protocol.ChatMessage) (protocol.ChatAck, error) {
	var ack protocol.ChatAck
	request, err := protocol.NewPacket(protocol.TypeChatMessage, to.channel, m)
	if err != nil {
		return ack, err
	}
	request.ResourceKey = to.key
	ctx, cancel := context.WithTimeout(l.ctx, ackTimeout)
	defer cancel()
	answer, err := l.conn.Request(ctx, request)
	if err != nil {
		return ack, err
	}
	if err := answer.Decode(&ack); err != nil {
		return ack, err
	}
	if ack.Status == "" {
		return ack, errors.New("the host's ack has no status")
	}
	return ack, nil
}
