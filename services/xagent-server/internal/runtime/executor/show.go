package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// rewriteBatch is how many messages are read at a time.
const rewriteBatch = 200

// showInSession gives a session's messages the arguments that may be shown of a new call, which were withheld
// until it was described. It also takes the call's secrets out of the whole session.
func showInSession(ctx context.Context, tx *storage.Tx, session core.Session, w *work) error {
	if !MayHoldSecrets(w.tool) {
		return nil
	}
	r := &rewrite{tx: tx, session: session, call: w.Call, secrets: w.secrets()}
	pass := r.presentTurn
	if len(r.secrets) > 0 {
		pass = r.wholeSession
	}
	if err := pass(ctx); err != nil {
		return err
	}
	if !r.textChanged {
		return nil
	}
	tx.ScrubAfterCommit()
	tx.AnnounceSessions(session.UserID)
	return tx.SaveSession(ctx, r.session)
}

// rewrite is one pass over a session's messages for one call.
type rewrite struct {
	tx      *storage.Tx
	session core.Session
	call    core.Call
	secrets redact.Secrets
	// textChanged is set from the first message on that something was taken out of.
	textChanged bool
}

func (r *rewrite) presentTurn(ctx context.Context) error {
	messages, err := r.tx.TurnMessages(ctx, r.session.ID, r.session.Turn)
	if err != nil {
		return err
	}
	return r.each(ctx, messages)
}

func (r *rewrite) wholeSession(ctx context.Context) error {
	for after := int64(0); after < r.session.LastSeq; after += rewriteBatch {
		messages, err := r.tx.MessagesAfter(ctx, r.session.ID, after, rewriteBatch)
		if err != nil {
			return err
		}
		if err := r.each(ctx, messages); err != nil {
			return err
		}
	}
	r.session.Title = r.secrets.Text(r.session.Title)
	r.session.Summary = r.secrets.Text(r.session.Summary)
	r.textChanged = true
	return nil
}

func (r *rewrite) each(ctx context.Context, messages []core.Message) error {
	for _, m := range messages {
		if err := r.one(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// one rewrites a message, and saves it if that has changed it.
func (r *rewrite) one(ctx context.Context, old core.Message) error {
	m := r.rewritten(old)
	changed := !slices.EqualFunc(m.Calls, old.Calls, sameArguments)
	if m.Text != old.Text || m.Quote != old.Quote {
		changed = true
		r.textChanged = true
	}
	if m.Text != old.Text && m.Role == core.FromUser {
		r.retitle(old.Text, m.Text)
	}
	// A model's reasoning may hold the secret, or is signed together with the text that has changed.
	reasoningIsVoid := len(r.secrets) > 0 && (changed || r.textChanged || m.Turn == r.session.Turn)
	if reasoningIsVoid && len(m.ProviderState) > 0 {
		m.ProviderState = nil
		changed = true
	}
	if !changed {
		return nil
	}
	return r.tx.SaveMessage(ctx, m)
}

func sameArguments(a, b core.PlannedCall) bool { return bytes.Equal(a.Arguments, b.Arguments) }

// rewritten returns a message without the secrets, and with the shown arguments where it holds the call.
func (r *rewrite) rewritten(m core.Message) core.Message {
	isCommand := r.call.Source == core.SourceCommand && m.Seq == r.session.Turn
	switch {
	case isCommand && redact.HasPlaceholder(r.call.Arguments):
		m.Text = "/" + core.CommandTool + " " + r.call.ToolID + " " + string(r.call.Arguments)
	case m.Role == core.FromTool:
		m.Text = string(r.secrets.JSON(json.RawMessage(m.Text)))
	default:
		m.Text = r.secrets.Text(m.Text)
	}
	m.Quote = r.secrets.Text(m.Quote)
	m.Calls = slices.Clone(m.Calls)
	for i, planned := range m.Calls {
		if planned.ID == r.call.ID {
			m.Calls[i].Arguments = r.call.Arguments
		} else {
			m.Calls[i].Arguments = r.secrets.JSON(planned.Arguments)
		}
	}
	return m
}

// retitle follows a change of the message that the title was cut from, since the cut may go through a secret.
func (r *rewrite) retitle(before, after string) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	title, wasCut := strings.CutSuffix(r.session.Title, "…")
	switch {
	case wasCut && title != "" && strings.HasPrefix(oneLine(before), title):
		r.session.Title = core.Clip(oneLine(after), len(title))
	case r.session.Title == oneLine(before):
		r.session.Title = core.Clip(oneLine(after), 2*len(title))
	}
}
