package turn

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	// MaxMessageFiles bounds the files of one message.
	MaxMessageFiles = 32
	// maxQueued bounds the messages that wait in one session.
	maxQueued  = 1000
	titleBytes = 80
)

// titleOf is the title that a session takes from its first message.
func titleOf(text string) string {
	words := strings.Fields(core.Clip(text, 10*titleBytes))
	return core.Clip(strings.Join(words, " "), titleBytes)
}

// Accept adds a message to its owner's session, and saves that. It queues the message's turn, or acts
// at once on a command that must not wait. The message has its Text, Files and Origin, and from a chat its sender.
func (r *Runner) Accept(ctx context.Context, tx *storage.Tx, owner core.User, s core.Session, m *core.Message) error {
	switch {
	case core.Trim(m.Text) == "" && len(m.Files) == 0 && m.Quote == "":
		return core.NewError(core.Invalid, "message.empty")
	case len(m.Text) > core.MaxMessageBytes:
		return core.NewError(core.TooLarge, "message.too_long",
			core.ByteSize(core.MaxMessageBytes))
	}
	command, isCommand := m.Command()
	m.Role = core.FromUser
	inOrder := m.IsQuestion()
	m.Aside, m.Queued = isCommand, inOrder
	s.Shared = s.Shared || m.Stranger
	if s.Title == "" && inOrder {
		s.Title = titleOf(m.Text)
	}
	tx.AnnounceSessions(s.UserID)
	if inOrder {
		return r.queue(ctx, tx, owner, s, m)
	}
	if err := tx.AddMessage(ctx, &s, m); err != nil {
		return err
	}
	if err := tx.SaveSession(ctx, s); err != nil {
		return err
	}
	answer, err := r.obey(ctx, tx, owner, s, *m, command)
	if err != nil || answer == "" {
		return err
	}
	// The command may have changed the session.
	if s, err = tx.AnySession(ctx, s.ID); err != nil {
		return err
	}
	if err := r.tell(ctx, tx, &s, *m, answer); err != nil {
		return err
	}
	return tx.SaveSession(ctx, s)
}

func (r *Runner) queue(ctx context.Context, tx *storage.Tx, owner core.User, s core.Session, m *core.Message) (err error) {
	waiting := 0
	if s.State != core.StateIdle {
		if waiting, err = tx.CountQueued(ctx, s.ID); err != nil || waiting >= maxQueued {
			return cmp.Or(err, core.NewError(core.TooMany, "message.queue_full", maxQueued))
		}
	}
	err = tx.AddMessage(ctx, &s, m)
	switch {
	case err != nil:
	case s.State == core.StateIdle:
		tx.QueueSession(&s)
	case s.State == core.StateWaiting && waiting == 0 && m.Origin == core.OriginChat && !m.Stranger:
		err = r.tell(ctx, tx, &s, *m, texts.In(owner.Language, "prompt.message_waits"))
	}
	if err != nil {
		return err
	}
	return tx.SaveSession(ctx, s)
}

// tell adds a notice of the server's, in the place where a message was written.
func (r *Runner) tell(ctx context.Context, tx *storage.Tx, s *core.Session, to core.Message, text string) error {
	return r.say(ctx, tx, s, &core.Message{Text: text, Aside: true}, to.Origin == core.OriginChat)
}

// obey carries out a command that acts on receipt, and returns its answer.
func (r *Runner) obey(ctx context.Context, tx *storage.Tx, owner core.User, s core.Session, m core.Message, c core.Command) (string, error) {
	language := owner.Language
	if m.Stranger {
		return texts.In(language, "command.owner_only"), nil
	}
	switch c.Verb {
	case core.CommandHelp:
		return texts.In(language, "command.help"), nil
	case core.CommandStatus:
		return r.status(ctx, tx, owner, s)
	case core.CommandUnclear:
		return notice.Choices(language, core.ApprovalID(c.Target)), nil
	case core.CommandStop:
		if s.State == core.StateIdle {
			return texts.In(language, "command.not_running"), nil
		}
		// The turn says "Stopped" where it was asked. A chat that did not ask it is told here.
		if asked, err := tx.Message(ctx, s.ID, s.Turn); err == nil && m.Origin == core.OriginChat && asked.Origin != core.OriginChat {
			return texts.In(language, "turn.stopped"), Stop(ctx, tx, s.ID)
		}
		return "", Stop(ctx, tx, s.ID)
	}
	a, err := approval.Decide(ctx, tx, owner, core.ApprovalID(c.Target), c.Verb == core.CommandApprove, c.ForSession)
	switch {
	case err != nil && core.KindOf(err) != core.Internal:
		return texts.In(language, "prompt.undecided", core.Shown(err)), nil
	case a.Status == core.ApprovalApproved:
		return texts.In(language, "prompt.approved", notice.Code(a.ToolID)), err
	}
	return texts.In(language, "prompt.rejected", notice.Code(a.ToolID)), err
}

// Stop ends a session's present turn, on whichever replica it runs, and withdraws its approval.
func Stop(ctx context.Context, tx *storage.Tx, sessionID core.SessionID) error {
	s, err := tx.AnySession(ctx, sessionID)
	if err != nil || s.State == core.StateIdle {
		return err
	}
	s.Stopping = true
	if err := tx.SaveSession(ctx, s); err != nil {
		return err
	}
	pending, err := tx.SessionApprovals(ctx, s.ID)
	for _, a := range pending {
		err = errors.Join(err, approval.Withdraw(ctx, tx, a, core.ApprovalCanceled))
	}
	return err
}
