package lark

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

const (
	messageEvent = "im.message.receive_v1"
	pressEvent   = "card.action.trigger"
)

// pending is the Raw of a message: what Resolve has to fetch.
type pending struct {
	Parent    string `json:"parent,omitempty"`
	Forwarded bool   `json:"forwarded,omitempty"`
}

type buttonValue struct {
	Data string `json:"xagent"`
}

// decodeEvent returns nil for an event that has nothing for the agent.
func decodeEvent(data []byte, bot string) *platform.Message {
	var e struct {
		Header struct {
			ID   string `json:"event_id"`
			Type string `json:"event_type"`
		} `json:"header"`
		Event struct {
			Sender   larkim.EventSender  `json:"sender"`
			Message  larkim.EventMessage `json:"message"`
			Operator struct {
				OpenID string `json:"open_id"`
			} `json:"operator"`
			Action struct {
				Value buttonValue `json:"value"`
			} `json:"action"`
			Context struct {
				ChatID string `json:"open_chat_id"`
			} `json:"context"`
		} `json:"event"`
	}
	_ = json.Unmarshal(data, &e) // an odd field is left empty, and costs no other
	switch body := e.Event; {
	case e.Header.Type == messageEvent:
		return decodeMessage(body.Sender, body.Message, bot)
	case e.Header.Type == pressEvent && e.Header.ID != "" && body.Action.Value.Data != "":
		return &platform.Message{
			ID:       "press/" + e.Header.ID,
			Chat:     platform.Chat{ID: body.Context.ChatID},
			SenderID: body.Operator.OpenID,
			Press:    body.Action.Value.Data,
			Raw:      json.RawMessage("{}"),
		}
	}
	return nil
}

func decodeMessage(sender larkim.EventSender, in larkim.EventMessage, bot string) *platform.Message {
	id := value(in.MessageId)
	from := value(value(sender.SenderId).OpenId)
	if id == "" || from == "" || value(sender.SenderType) != "user" {
		return nil // two bots could answer each other for ever
	}
	chat := platform.Chat{ID: from, Thread: value(in.ThreadId), ReplyTo: id}
	m := &platform.Message{ID: id, SenderID: from, Chat: chat}
	if value(in.ChatType) != "p2p" {
		m.Chat.ID = value(in.ChatId)
		m.Chat.Group = true
		m.Ambient = true
	}
	if ms, err := strconv.ParseInt(value(in.CreateTime), 10, 64); err == nil && ms > 0 && ms < 1<<45 {
		m.Time = time.UnixMilli(ms)
	}
	r := reader{messageID: id, mentions: map[string]string{}}
	for _, at := range in.Mentions {
		key := value(value(at).Key)
		r.mentions[key] = "@" + value(value(at).Name)
		if bot != "" && value(value(value(at).Id).OpenId) == bot {
			r.mentions[key] = ""
			m.Ambient = false
		}
	}
	m.Text, m.Indirect = r.read(value(in.MessageType), value(in.Content))
	m.Attachments = r.attachments
	todo := pending{Parent: value(in.ParentId), Forwarded: value(in.MessageType) == "merge_forward"}
	if m.Chat.Group || todo != (pending{}) {
		m.Raw = json.RawMessage(jsonText(todo))
	}
	if len(m.Attachments) == 0 && todo.Parent == "" {
		m.Text = cmp.Or(m.Text, "[A mention with no text.]")
	}
	return m
}
