package connector

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const maxActivityName = 256

// chat hands the three packets of the chat profile to the Service.
func (l *link) chat(p protocol.Packet) error {
	s := l.server
	service, ok := s.service.(Chat)
	if !ok || !slices.Contains(l.profiles, protocol.ProfileIM) {
		return protocol.Errorf(protocol.CodeUnsupportedPacket, "%s needs %s in both the Card and the hello", p.Type, protocol.ProfileIM)
	}
	b, loginErr := s.resolve(p.ChannelID, "")
	switch p.Type {
	case protocol.TypeChatDelta:
		var d protocol.ChatDelta
		if err := p.Decode(&d); err != nil || d.ID == "" || d.Sequence < 1 {
			return protocol.Errorf(protocol.CodeInvalidPacket, "a delta needs a message_id, a sequence from 1, and text")
		}
		if loginErr != nil {
			return loginErr
		}
		return service.Delta(b, p.ResourceKey, d)
	case protocol.TypeChatActivity:
		var a protocol.ChatActivity
		known := []string{protocol.ActivityThinking, protocol.ActivityTool, protocol.ActivityIdle}
		if err := p.Decode(&a); err != nil || !slices.Contains(known, a.Status) || len(a.ToolName) > maxActivityName {
			return protocol.Errorf(protocol.CodeInvalidPacket, "an activity is thinking, tool or idle, with a tool_name of at most %d bytes", maxActivityName)
		}
		if loginErr == nil {
			service.Activity(b, p.ResourceKey, a)
		}
		return loginErr
	default:
		var m protocol.ChatMessage
		if err := p.Decode(&m); err != nil || m.ID == "" || len(m.ID) > maxIDBytes {
			return protocol.Errorf(protocol.CodeInvalidPacket, "a chat.message needs a message_id of at most %d bytes, and fields of the right types", maxIDBytes)
		}
		l.spawn(p, &flight{bindingID: b.ID, detached: true}, func(ctx context.Context) (any, error) {
			if loginErr != nil {
				return protocol.Reject(m.ID, s.safe(loginErr, "the message")), nil //nolint:nilerr // a rejection is an ordinary ack
			}
			ack := service.Deliver(ctx, b, p.ResourceKey, m)
			ack.ID = m.ID
			return ack, nil
		})
		return nil
	}
}
