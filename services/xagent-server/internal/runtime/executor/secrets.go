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

// realArguments returns the arguments for the connector, secrets and all.
func (w *work) realArguments() json.RawMessage {
	if w.Sealed != nil {
		return w.Sealed.Arguments
	}
	return w.Arguments
}

// hideInOutcome takes the call's secrets out of its result or error, which may quote them.
func (w *work) hideInOutcome() {
	if w.Sealed != nil {
		w.Result = w.Sealed.Secrets.JSON(w.Result)
		w.ErrorMessage = w.Sealed.Secrets.Text(w.ErrorMessage)
	}
}

// showInSession gives a session the arguments that may be shown of a new call, and takes its secrets out of it.
func showInSession(ctx context.Context, tx *storage.Tx, w *work) error {
	if w.SessionID == "" || !MayHoldSecrets(w.tool) {
		return nil
	}
	s, err := tx.AnySession(ctx, w.SessionID)
	if err != nil {
		return err
	}
	r := rewrite{tx: tx, session: &s, call: w}
	if w.Sealed != nil && len(w.Sealed.Secrets) > 0 {
		r.secrets = w.Sealed.Secrets
		err = r.wholeSession(ctx)
	} else {
		err = r.presentTurn(ctx)
	}
	if err != nil || !r.textChanged {
		return err
	}
	tx.ScrubAfterCommit()
	tx.AnnounceSessions(s.UserID)
	return tx.SaveSession(ctx, s)
}

// rewrite is one pass over a session's messages for one call.
type rewrite struct {
	tx      *storage.Tx
	session *core.Session
	call    *work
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
	for _, old := range messages {
		m := r.rewritten(old)
		if m.Text != old.Text && m.Role == core.FromUser {
			r.retitle(old.Text, m.Text)
		}
		sameCalls := slices.EqualFunc(m.Calls, old.Calls, func(a, b core.PlannedCall) bool {
			return bytes.Equal(a.Arguments, b.Arguments)
		})
		r.textChanged = r.textChanged || m.Text != old.Text || m.Quote != old.Quote
		// A model's reasoning may hold the secret, or is signed together with the text that has changed.
		if len(r.secrets) > 0 && (r.textChanged || !sameCalls || m.Turn == r.session.Turn) {
			m.ProviderState = nil
		}
		if m.Text == old.Text && m.Quote == old.Quote && sameCalls && len(m.ProviderState) == len(old.ProviderState) {
			continue
		}
		if err := r.tx.SaveMessage(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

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
