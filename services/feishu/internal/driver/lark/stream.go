package lark

import (
	"context"
	"strings"

	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

// streamed is a card that is being written. Its message is empty while a send of it has had no answer.
type streamed struct{ card, message string }

func parseHandle(handle string) (s streamed) {
	s.card, s.message, _ = strings.Cut(handle, " ")
	return s
}

func (s streamed) handle() string { return s.card + " " + s.message }

// Preview implements platform.Streamer. It shows as much as the first part of the final will hold.
func (a *app) Preview(ctx context.Context, to platform.Chat, d platform.Draft, source string) (string, error) {
	parts := a.Split(source)
	if len(parts) == 0 {
		return d.Handle, nil
	}
	s := parseHandle(d.Handle)
	text := parts[0].Body
	if d.Handle != "" {
		if err := a.show(ctx, to, &s); err != nil {
			return s.handle(), err
		}
		return s.handle(), a.write(ctx, s, d.Sequence, text)
	}
	content := cardJSON(cardConfig{Streaming: true}, text, nil)
	body := &larkcardkit.CreateCardReqBody{Type: new("card_json"), Data: &content}
	resp, err := a.cards.Card.Create(ctx, larkcardkit.NewCreateCardReqBuilder().Body(body).Build())
	if a.note("stream", err) != nil {
		return "", err
	}
	s.card = value(value(resp.Data).CardId)
	if s.card == "" {
		return "", driver.Fail(platform.Refused, "stream.no_card")
	}
	err = a.show(ctx, to, &s)
	if err != nil && !platform.Is(err, platform.Transient) {
		return "", err // it is not in the chat
	}
	return s.handle(), err
}

// show puts the card in the chat, unless that is known to be done. The uuid is the card's own:
// under one that another card has used, this one would never be seen, and the answer with it.
func (a *app) show(ctx context.Context, to platform.Chat, s *streamed) error {
	if s.message != "" {
		return nil
	}
	content := `{"type":"card","data":{"card_id":` + jsonText(s.card) + `}}`
	sent, err := a.send(ctx, to, "card-"+s.card[max(0, len(s.card)-40):], larkim.MsgTypeInteractive, content)
	s.message = sent.ID
	if sent.Unconfirmed {
		return driver.Fail(platform.Refused, "stream.unconfirmed")
	}
	return err
}

func (a *app) write(ctx context.Context, s streamed, sequence int, text string) error {
	body := &larkcardkit.ContentCardElementReqBody{Content: &text, Sequence: &sequence}
	req := larkcardkit.NewContentCardElementReqBuilder().CardId(s.card).ElementId(answerElement).Body(body).Build()
	_, err := a.cards.CardElement.Content(ctx, req)
	return err
}

func (a *app) stopStreaming(ctx context.Context, s streamed, sequence int, config cardConfig) error {
	settings := jsonText(struct {
		Config cardConfig `json:"config"`
	}{config})
	body := &larkcardkit.SettingsCardReqBody{Settings: &settings, Sequence: &sequence}
	_, err := a.cards.Card.Settings(ctx, larkcardkit.NewSettingsCardReqBuilder().CardId(s.card).Body(body).Build())
	return err
}

// finishCard puts the final text in a streamed card. Feishu refuses that from 10 minutes after the card was made.
func (a *app) finishCard(ctx context.Context, to platform.Chat, d platform.Draft, text string) (platform.Sent, error) {
	s := parseHandle(d.Handle)
	if err := a.show(ctx, to, &s); err != nil {
		return platform.Sent{}, err
	}
	if err := a.write(ctx, s, d.Sequence, text); err != nil {
		return platform.Sent{}, err
	}
	// The answer is in the chat. If this fails, streaming ends by itself.
	_ = a.stopStreaming(ctx, s, d.Sequence+1, finished(text))
	return platform.Sent{ID: s.message}, nil
}

// Withdraw implements platform.Streamer. A card that cannot be recalled at least stops looking busy.
func (a *app) Withdraw(ctx context.Context, to platform.Chat, d platform.Draft) error {
	s := parseHandle(d.Handle)
	if err := a.show(ctx, to, &s); err != nil {
		return err
	}
	_, err := a.im.Message.Delete(ctx, larkim.NewDeleteMessageReqBuilder().MessageId(s.message).Build())
	switch {
	case isCode(err, codeRecalled):
		return nil
	case platform.Is(err, platform.Refused):
		_ = a.stopStreaming(ctx, s, d.Sequence, cardConfig{})
	}
	return err
}
