package lark

import (
	"context"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

// Send implements platform.Account.
func (a *app) Send(ctx context.Context, p platform.Part) (platform.Sent, error) {
	return a.SendButtons(ctx, p, nil)
}

// SendButtons implements platform.ButtonSender. Buttons and tables need a card; the rest goes as a post.
// Every form of a part has the same uuid, so no more than one of them is ever shown.
func (a *app) SendButtons(ctx context.Context, p platform.Part, buttons []platform.Button) (platform.Sent, error) {
	kind := larkim.MsgTypePost
	text := p.Text.Body
	var content string
	switch {
	case p.Replaces != nil && len(buttons) > 0:
		return platform.Sent{}, driver.Fail(platform.Refused, "stream.no_buttons")
	case p.Replaces != nil:
		return a.finishCard(ctx, p.To, *p.Replaces, text)
	case p.Plain:
		// A message of type text would act on tags and links, even in code.
		return a.send(ctx, p.To, p.Key, kind, postJSON("text", text))
	case len(buttons) > 0 || len(markdown.Tables(text)) > 0:
		kind = larkim.MsgTypeInteractive
		content = cardJSON(finished(text), text, buttons)
	default:
		content = postJSON("md", text)
	}
	sent, err := a.send(ctx, p.To, p.Key, kind, content)
	if platform.Is(err, platform.Refused) && !isCode(err, codeNoScope, codeQuotaSpent, codeAudit) {
		err = platform.Errorf(platform.BadMarkup, "%s", err)
	}
	return sent, err
}

// send answers the latest message of a group or topic, or writes to the chat if that message is gone.
func (a *app) send(ctx context.Context, to platform.Chat, uuid, kind, content string) (platform.Sent, error) {
	sent := func(id *string) platform.Sent { return platform.Sent{ID: value(id), Unconfirmed: value(id) == ""} }
	if to.ReplyTo != "" && (to.Group || to.Thread != "") {
		body := &larkim.ReplyMessageReqBody{
			MsgType:       &kind,
			Content:       &content,
			Uuid:          &uuid,
			ReplyInThread: new(to.Thread != ""),
		}
		req := larkim.NewReplyMessageReqBuilder().MessageId(to.ReplyTo).Body(body).Build()
		resp, err := a.im.Message.Reply(ctx, req)
		if a.note("send", err) == nil {
			return sent(value(resp.Data).MessageId), nil
		}
		if !isCode(err, codeRecalled, codeNoMessage, codeNoThread) {
			return platform.Sent{}, err
		}
	}
	idType := "open_id"
	if to.Group {
		idType = "chat_id"
	}
	body := &larkim.CreateMessageReqBody{ReceiveId: &to.ID, MsgType: &kind, Content: &content, Uuid: &uuid}
	req := larkim.NewCreateMessageReqBuilder().ReceiveIdType(idType).Body(body).Build()
	resp, err := a.im.Message.Create(ctx, req)
	if a.note("send", err) != nil {
		return platform.Sent{}, err
	}
	return sent(value(resp.Data).MessageId), nil
}
