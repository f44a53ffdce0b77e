package app

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	maxTitleBytes   = 400
	maxSessionFiles = 200
)

func cleanTitle(title string) string {
	return core.Clip(strings.Join(strings.Fields(core.Trim(title)), " "), maxTitleBytes)
}

// CreateSession opens a session. Without a title it takes one from its first message.
func (a *App) CreateSession(ctx context.Context, u core.User, title string) (core.Session, error) {
	s := turn.NewSession(u.ID, core.KindConsole)
	s.Title = cleanTitle(title)
	return s, a.store.Write(ctx, func(tx *storage.Tx) error {
		tx.AnnounceSessions(u.ID)
		return tx.SaveSession(s)
	})
}

// Sessions lists the user's sessions, those of chats too, the most recently used first.
func (a *App) Sessions(ctx context.Context, u core.User, p Paging) (core.Page[core.Session], error) {
	return a.store.Read(ctx).Sessions(u.ID, p.Cursor, p.size())
}

// Session finds one of them.
func (a *App) Session(ctx context.Context, u core.User, id string) (core.Session, error) {
	return a.store.Read(ctx).Session(u.ID, id)
}

func (a *App) changeSession(ctx context.Context, u core.User, id string, change func(*storage.Tx, core.Session) error) error {
	return a.store.Write(ctx, func(tx *storage.Tx) error {
		s, err := tx.Session(u.ID, id)
		if err != nil {
			return err
		}
		return change(tx, s)
	})
}

// RenameSession sets a session's title.
func (a *App) RenameSession(ctx context.Context, u core.User, id, title string) error {
	return a.changeSession(ctx, u, id, func(tx *storage.Tx, s core.Session) error {
		if s.Title = cleanTitle(title); s.Title == "" {
			return core.Errorf(core.Invalid, "a title cannot be empty")
		}
		tx.AnnounceSessions(u.ID)
		return tx.SaveSession(s)
	})
}

// DeleteSession stops a session's turn, and removes its messages and files. Audit rows stay.
func (a *App) DeleteSession(ctx context.Context, u core.User, id string) error {
	return a.changeSession(ctx, u, id, func(tx *storage.Tx, s core.Session) error {
		return errors.Join(turn.Stop(tx, id), tx.DeleteSession(s))
	})
}

// StopSession ends the running turn, as /stop does. Messages that wait keep their turns.
func (a *App) StopSession(ctx context.Context, u core.User, id string) error {
	return a.changeSession(ctx, u, id, func(tx *storage.Tx, _ core.Session) error { return turn.Stop(tx, id) })
}

// Messages returns a session's newest messages, oldest first. Next leads to older ones.
func (a *App) Messages(ctx context.Context, u core.User, sessionID string, p Paging) (core.Page[core.Message], error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return core.Page[core.Message]{}, err
	}
	return a.store.Read(ctx).Messages(sessionID, p.Cursor, p.size())
}

// MessagesAfter returns up to size messages that follow seq, oldest first.
func (a *App) MessagesAfter(ctx context.Context, u core.User, sessionID string, seq int64, size int) ([]core.Message, error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).MessagesAfter(sessionID, seq, Paging{Size: size}.size())
}

// Post stores a message or command that a person typed, with files from SaveFile, and returns before the
// answer. It is answered only here, even in a chat's session. The caller has checked for a full token.
func (a *App) Post(ctx context.Context, u core.User, sessionID, text string, fileIDs []string) (m core.Message, err error) {
	if len(fileIDs) > turn.MaxMessageFiles {
		return m, core.Errorf(core.Invalid, "a message has at most %d files", turn.MaxMessageFiles)
	}
	m = core.Message{Text: text, Detail: core.Detail{Origin: core.OriginConsole}}
	err = a.changeSession(ctx, u, sessionID, func(tx *storage.Tx, s core.Session) error {
		for _, id := range fileIDs {
			f, err := tx.AdoptFile(s, core.Trim(id))
			if err != nil {
				return err
			}
			m.Files = append(m.Files, f)
		}
		return a.parts.Turns.Accept(tx, u, s, &m)
	})
	return m, err
}

// Resend puts a failed reply back in its chat's outbox.
func (a *App) Resend(ctx context.Context, u core.User, sessionID string, seq int64) error {
	return a.changeSession(ctx, u, sessionID, func(tx *storage.Tx, s core.Session) error { return a.parts.Turns.Resend(tx, s, seq) })
}

// Grants lists what a session may do without asking.
func (a *App) Grants(ctx context.Context, u core.User, sessionID string) ([]core.Grant, error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).Grants(u.ID, sessionID)
}

// RevokeGrant makes a session ask again.
func (a *App) RevokeGrant(ctx context.Context, u core.User, id string) error {
	return a.store.Write(ctx, func(tx *storage.Tx) error {
		g, err := tx.Grant(u.ID, id)
		if err != nil {
			return err
		}
		return errors.Join(tx.DeleteGrant(g), tx.Audit(core.AuditEntry{UserID: u.ID, Username: u.Username, Action: "grant.revoke", Subject: g.ToolID, Connector: g.ConnectorID, Resource: g.Resource}))
	})
}

// SessionFiles lists a session's 200 newest files.
func (a *App) SessionFiles(ctx context.Context, u core.User, sessionID string) ([]core.File, error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).SessionFiles(u.ID, sessionID, maxSessionFiles)
}

// Answer is the end of an agent_ask.
type Answer struct {
	SessionID string
	Text      string
	// Failed means that Text says why the turn could not finish.
	Failed bool
	// ApprovalID is set if the turn waits for a person on this server. It goes on once that person decides.
	ApprovalID string
}

// Ask runs a turn for another agent, and waits for its end or for an approval. The text is never a command.
// Asks with the same conversation share a session. Via lists the servers passed so far: one that has
// this server in it is refused as a loop. If ctx ends first, the turn is stopped.
func (a *App) Ask(ctx context.Context, u core.User, conversation, text string, via []string) (Answer, error) {
	if err := turn.CheckRoute(via, a.ServerID()); err != nil {
		return Answer{}, err
	}
	m := core.Message{Text: text, Detail: core.Detail{Origin: core.OriginAgent, Via: via}}
	err := a.store.Write(ctx, func(tx *storage.Tx) error {
		conversation = core.Clip(conversation, maxKeyBytes)
		s, err := tx.SessionOf(u.ID, "", conversation)
		if core.IsNotFound(err) {
			s = turn.NewSession(u.ID, core.KindAgent)
			s.Conversation = conversation
			err = tx.SaveSession(s)
		}
		if err != nil {
			return err
		}
		return a.parts.Turns.Accept(tx, u, s, &m)
	})
	if err != nil {
		return Answer{}, err
	}
	answer, ended := Answer{SessionID: m.SessionID}, false
	err = a.await(ctx, storage.SessionTopic(m.SessionID), func() (bool, error) {
		ended, err = a.readAnswer(ctx, m, &answer)
		return ended, err
	})
	if !ended && ctx.Err() != nil {
		return answer, cmp.Or(a.changeSession(context.WithoutCancel(ctx), u, m.SessionID, func(tx *storage.Tx, s core.Session) error {
			if m.Queued = false; s.Turn != m.Seq {
				return tx.UpdateMessage(m)
			}
			return turn.Stop(tx, s.ID)
		}), ctx.Err())
	}
	return answer, err
}

func (a *App) readAnswer(ctx context.Context, asked core.Message, answer *Answer) (ended bool, err error) {
	r := a.store.Read(ctx)
	// The message is read before the session: if it had begun and is not the session's turn, it is over.
	question, err := r.Message(asked.SessionID, asked.Seq)
	if err != nil {
		return false, err
	}
	s, err := r.AnySession(asked.SessionID)
	if err != nil {
		return false, err
	}
	if s.State == core.StateWaiting {
		pending, err := r.SessionApprovals(s.ID)
		if err != nil || len(pending) == 0 {
			return false, err
		}
		answer.ApprovalID = pending[0].ID
		return true, nil
	}
	if question.Queued || s.Turn == asked.Seq {
		return false, nil
	}
	messages, err := r.TurnMessages(s.ID, asked.Seq)
	if err != nil || len(messages) == 0 {
		return false, err
	}
	if last := messages[len(messages)-1]; last.Role == core.FromAssistant {
		answer.Text, answer.Failed = last.Text, last.Failed
	} else {
		answer.Text, answer.Failed = "the turn was stopped", true
	}
	return true, nil
}
