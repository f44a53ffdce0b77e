package feishutest_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	"github.com/larksuite/oapi-sdk-go/v3/scene/registration"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/larksuite/oapi-sdk-go/v3/ws"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
)

// These tests run the official SDK's own clients against the fake, as evidence that it speaks Feishu's protocol.

func TestTheSDKsWebSocketClientWorks(t *testing.T) {
	t.Parallel()
	fs := feishutest.Start(t)
	fs.Set(func(r *feishutest.Rules) { r.Redeliver = 0 })
	app := fs.NewApp("bot")
	messages, presses := make(chan *larkim.EventMessage, 16), make(chan *callback.CardActionTriggerRequest, 16)
	var failed atomic.Bool
	handler := dispatcher.NewEventDispatcher("", "").
		OnP2MessageReceiveV1(func(_ context.Context, e *larkim.P2MessageReceiveV1) error {
			if !failed.Swap(true) {
				return errors.New("not stored")
			}
			messages <- e.Event.Message
			return nil
		}).
		OnP2CardActionTrigger(
			func(_ context.Context, e *callback.CardActionTriggerEvent) (*callback.CardActionTriggerResponse, error) {
				presses <- e.Event
				return &callback.CardActionTriggerResponse{Toast: &callback.Toast{Type: "info", Content: "thanks"}}, nil
			})
	go func() {
		_ = ws.NewClient(app.ID, app.Secret, ws.WithDomain(fs.URL), ws.WithEventHandler(handler)).Start(t.Context())
	}()

	ops := app.Group("ops")
	id := ops.Mention("alice", "acked with 500, and then with 200")
	app.WaitAcked()
	if m := <-messages; *m.MessageId != id || *m.ChatId != ops.ID || *m.Mentions[0].Id.OpenId != app.BotOpenID {
		t.Errorf("the SDK read %+v", m)
	}

	fs.Set(func(r *feishutest.Rules) { r.FrameBytes = 1000 })
	app.Disconnect()
	long := strings.Repeat("x", 1000)
	ops.Say("alice", long)
	app.WaitAcked()
	for m := <-messages; !strings.Contains(*m.Content, long); m = <-messages {
		if *m.MessageId != id { // the first may come again on a busy machine
			t.Fatalf("the SDK joined the parts as %s", *m.Content)
		}
	}

	fs.Set(func(r *feishutest.Rules) { r.FrameBytes = 0 })
	if toast := ops.Press("bob", sendButton(t, fs, app, ops), "Yes"); toast != "thanks" {
		t.Errorf("the toast is %q", toast)
	}
	p := <-presses
	if p.Operator.OpenID != feishutest.OpenID("bob") ||
		p.Action.Value["answer"] != "yes" || p.Context.OpenChatID != ops.ID {
		t.Errorf("the SDK read the press as %+v", p)
	}
}

func sendButton(t *testing.T, fs *feishutest.Server, app *feishutest.App, chat *feishutest.Chat) string {
	config := &larkcore.Config{
		BaseUrl:          fs.URL,
		AppId:            app.ID,
		AppSecret:        app.Secret,
		AppType:          larkcore.AppTypeSelfBuilt,
		EnableTokenCache: true,
	}
	larkcore.NewLogger(config)
	larkcore.NewCache(config)
	larkcore.NewSerialization(config)
	card := `{"schema":"2.0","body":{"elements":[{"tag":"button","text":{"tag":"plain_text",` +
		`"content":"Yes"},"behaviors":[{"type":"callback","value":{"answer":"yes"}}]}]}}`
	resp, err := larkim.New(config).Message.Create(t.Context(),
		larkim.NewCreateMessageReqBuilder().ReceiveIdType("chat_id").Body(
			&larkim.CreateMessageReqBody{ReceiveId: &chat.ID, MsgType: new("interactive"), Content: &card}).Build())
	if err != nil || !resp.Success() {
		t.Fatalf("the SDK's send gave %v, %v", resp, err)
	}
	return *resp.Data.MessageId
}

func TestTheSDKsWebSocketClientStopsAtAWrongSecret(t *testing.T) {
	t.Parallel()
	fs := feishutest.Start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := ws.NewClient(fs.NewApp("bot").ID, "wrong", ws.WithDomain(fs.URL)).Start(ctx)
	if refusal, ok := errors.AsType[*ws.ClientError](err); !ok || refusal.Code != 1000040345 {
		t.Errorf("got %v", err)
	}
}

func TestTheSDKsRegistrationWorks(t *testing.T) {
	t.Parallel()
	fs := feishutest.Start(t)
	var app *feishutest.App
	result, err := registration.RegisterApp(t.Context(), &registration.Options{Domain: fs.URL, LarkDomain: fs.URL,
		Addons:   &registration.AppAddons{Scopes: registration.AppAddonsScopes{Tenant: []string{"im:resource"}}},
		OnQRCode: func(qr *registration.QRCodeInfo) { app = fs.Scan(qr.URL, "alice") }})
	if err != nil || result.ClientSecret != app.Secret || result.UserInfo.OpenID != feishutest.OpenID("alice") ||
		strings.Join(app.Scopes(), " ") != "im:resource" {
		t.Errorf("got %+v, %v", result, err)
	}
}
