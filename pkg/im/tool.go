package im

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

type sendArgs struct {
	Text string `json:"text,omitempty" jsonschema:"The message, in Markdown. A long one is split."`
	File string `json:"file_ref,omitempty" jsonschema:"A file to send after the text."`
}

type sendResult struct {
	// Status is sent, or unconfirmed.
	Status    string `json:"status"`
	MessageID string `json:"message_id"`
}

func sendSpec(name, label string) tool.Spec {
	return tool.Spec{ID: name + "_message_send", Title: "Send a " + label + " message", Effect: protocol.EffectSend,
		Description: "Sends text, a file or both to the " + label + " chat that the user has bound. A reply in the current conversation needs no tool."}
}

func (e *Engine) sendTool() tool.Tool {
	return tool.New(sendSpec(e.Name, e.Label), func(ctx context.Context, call *tool.Call, in sendArgs) (sendResult, error) {
		l := e.login(call.Binding.ID)
		if l == nil {
			return sendResult{}, protocol.Busyf("the login is starting or ending")
		}
		m := protocol.ChatMessage{ID: protocol.NewID("msg"), Text: in.Text}
		if call.Context.CallID != "" {
			m.ID = "msg_" + digest(call.Context.CallID)
		}
		if in.File != "" {
			m.Files = []protocol.File{{Ref: in.File}}
		}
		ack, d := l.deliver(ctx, l.conversationKey(l.seat.Home()), digest("tool", m.ID), m)
		switch {
		case ack.Status == protocol.ChatRejected && slices.Contains(d.Sent, true):
			return sendResult{}, tool.Errorf(ack.Code, "only a part of the message was sent: %s", ack.Message)
		case ack.Status == protocol.ChatRejected && d.doubt:
			return sendResult{}, tool.Errorf(protocol.CodeOutcomeUnknown, "%s", ack.Message)
		case ack.Status == protocol.ChatRejected:
			return sendResult{}, tool.Errorf(ack.Code, "%s", ack.Message)
		case ack.Unconfirmed:
			return sendResult{Status: "unconfirmed", MessageID: m.ID}, nil
		}
		return sendResult{Status: "sent", MessageID: m.ID}, nil
	})
}
