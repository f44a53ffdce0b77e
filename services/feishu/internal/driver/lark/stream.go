package lark

import (
	"context"
	"strings"

	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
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
	s, text := parseHandle(d.Handle), parts[0].Body
	if d.Handle != "" {
		err := a.show(ctx, to, &s)
		if err == nil {
			err = a.write(ctx, s, d.Sequence, text)
		}
		return s.handle(), err
	}
	resp, err := a.cards.Card.Create(ctx, larkcardkit.NewCreateCardReqBuilder().Body(
		&larkcardkit.CreateCardReqBody{Type: new("card_json"), Data: new(cardJSON(cardConfig{Streaming: true}, text, nil))}).Build())
	if a.note("stream", err) != nil {
		return "", err
	}
	if s.card = value(value(resp.Data).CardId); s.card == "" {
		return "", platform.Errorf(platform.Refused, "Feishu gave no card")
	}
	if err = a.show(ctx, to, &s); err != nil && !platform.Is(err, platform.Transient) {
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
	if s.message = sent.ID; sent.Unconfirmed {
		return platform.Errorf(platform.Refused, "Feishu did not confirm the card")
	}
	return err
}

func (a *app) write(ctx context.Context, s streamed, sequence int, text string) error {
	_, err := a.cards.CardElement.Content(ctx, larkcardkit.NewContentCardElementReqBuilder().CardId(s.card).ElementId(answerElement).Body(
		&larkcardkit.ContentCardElementReqBody{Content: &text, Sequence: &sequence}).Build())
	return err
}

func (a *app) stopStreaming(ctx context.Context, s streamed, sequence int, config cardConfig) error {
	settings := jsonText(struct {
		Config cardConfig `json:"config"`
	}{config})
	_, err := a.cards.Card.Settings(ctx, larkcardkit.NewSettingsCardReqBuilder().CardId(s.card).Body(
		&larkcardkit.SettingsCardReqBody{Settings: &settings, Sequence: &sequence}).Build())
	return err
}

// finishCard puts the final text in a streamed card. Feishu refuses that from 10 minutes after the card was made.
func (a *app) finishCard(ctx context.Context, to platform.Chat, d platform.Draft, text string) (platform.Sent, error) {
	s := parseHandle(d.Handle)
	err := a.show(ctx, to, &s)
	if err == nil {
		err = a.write(ctx, s, d.Sequence, text)
	}
	if err != nil {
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
