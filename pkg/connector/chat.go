package connector

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const maxActivityName = 256

// chat hands the three packets of the chat profile to the Service.
func (l *link) chat(p protocol.Packet) error {
	service, ok := l.server.service.(Chat)
	if !ok || !slices.Contains(l.profiles, protocol.ProfileIM) {
		return protocol.Errorf(protocol.CodeUnsupportedPacket,
			"%s needs %s in both the Card and the hello", p.Type, protocol.ProfileIM)
	}
	switch p.Type {
	case protocol.TypeChatDelta:
		return l.chatDelta(service, p)
	case protocol.TypeChatActivity:
		return l.chatActivity(service, p)
	default:
		return l.chatMessage(service, p)
	}
}

func (l *link) chatDelta(service Chat, p protocol.Packet) error {
	var delta protocol.ChatDelta
	if err := p.Decode(&delta); err != nil || delta.ID == "" || delta.Sequence < 1 {
		return protocol.Errorf(protocol.CodeInvalidPacket, "a delta needs a message_id, a sequence from 1, and text")
	}
	binding, err := l.server.resolve(p.ChannelID, "")
	if err != nil {
		return err
	}
	return service.Delta(binding, p.ResourceKey, delta)
}

func (l *link) chatActivity(service Chat, p protocol.Packet) error {
	known := []string{protocol.ActivityThinking, protocol.ActivityTool, protocol.ActivityIdle}
	var activity protocol.ChatActivity
	err := p.Decode(&activity)
	if err != nil || !slices.Contains(known, activity.Status) || len(activity.ToolName) > maxActivityName {
		return protocol.Errorf(protocol.CodeInvalidPacket,
			"an activity is thinking, tool or idle, with a tool_name of at most %d bytes", maxActivityName)
	}
	binding, err := l.server.resolve(p.ChannelID, "")
	if err != nil {
		return err
	}
	service.Activity(binding, p.ResourceKey, activity)
	return nil
}

func (l *link) chatMessage(service Chat, p protocol.Packet) error {
	var message protocol.ChatMessage
	if err := p.Decode(&message); err != nil || message.ID == "" || len(message.ID) > maxIDBytes {
		return protocol.Errorf(protocol.CodeInvalidPacket,
			"a chat.message needs a message_id of at most %d bytes, and fields of the right types", maxIDBytes)
	}
	binding, err := l.server.resolve(p.ChannelID, "")
	refusal := l.server.safe(err, "the message")
	l.spawn(p, &flight{bindingID: binding.ID, detached: true}, func(ctx context.Context) (any, error) {
		if refusal != nil {
			return protocol.Reject(message.ID, refusal), nil //nolint:nilerr // a refusal travels in the ack
		}
		ack := service.Deliver(ctx, binding, p.ResourceKey, message)
		ack.ID = message.ID
		return ack, nil
	})
	return nil
}
