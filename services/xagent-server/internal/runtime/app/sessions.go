package app

import (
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
// An idempotency key, which may be empty, makes a repeat return the first session for 7 days.
func (a *App) CreateSession(ctx context.Context, u core.User, title, key string) (core.Session, error) {
	if err := checkKey(key); err != nil {
		return core.Session{}, err
	}
	s := turn.NewSession(u.ID, core.KindConsole, a.store.Clock.Now())
	s.Title = cleanTitle(title)
	err := a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
		if key != "" {
			earlier, err := a.claimSessionKey(ctx, tx, s, key)
			if err != nil {
				return err
			}
			if earlier.ID != "" {
				s = earlier
				return nil
			}
		}
		tx.AnnounceSessions(u.ID)
		return tx.SaveSession(ctx, s)
	})
	return s, err
}

// claimSessionKey returns the session that a key has opened before. If there is none, it gives the key to s.
func (a *App) claimSessionKey(ctx context.Context, tx *storage.Tx, s core.Session, key string) (core.Session, error) {
	postKey := storage.PostKey{UserID: s.UserID, Kind: sessionKey, Key: key}
	fingerprint := a.store.Sealer().Digest([]byte("session " + s.Title))
	receipt, found, err := tx.PostReceipt(ctx, postKey)
	if err != nil {
		return core.Session{}, err
	}
	if found {
		if receipt.Fingerprint != fingerprint {
			return core.Session{}, core.NewError(core.Conflict, "session.idempotency_key_reused")
		}
		earlier, err := tx.Session(ctx, s.UserID, receipt.SessionID)
		if !core.IsNotFound(err) {
			return earlier, err
		}
	}
	return core.Session{}, tx.SavePostReceipt(ctx, postKey, storage.PostReceipt{Fingerprint: fingerprint, SessionID: s.ID})
}

// Sessions lists the user's sessions, those of chats too, the most recently used first.
func (a *App) Sessions(ctx context.Context, u core.User, p Paging) (core.Page[core.Session], error) {
	return a.store.Sessions(ctx, u.ID, p.Cursor, p.size())
}

// FindSessions is Sessions for those that hold each word of a query, in the title or in any message.
func (a *App) FindSessions(ctx context.Context, u core.User, query string, p Paging) (core.Page[core.Session], error) {
	return a.store.FindSessions(ctx, u.ID, query, p.Cursor, p.size())
}

// Session finds one of them.
func (a *App) Session(ctx context.Context, u core.User, id core.SessionID) (core.Session, error) {
	return a.store.Session(ctx, u.ID, id)
}

func (a *App) changeSession(ctx context.Context, u core.User, id core.SessionID, change func(context.Context, *storage.Tx, core.Session) error) error {
	return a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.Session(ctx, u.ID, id)
		if err != nil {
			return err
		}
		return change(ctx, tx, s)
	})
}

// RenameSession sets a session's title.
func (a *App) RenameSession(ctx context.Context, u core.User, id core.SessionID, title string) error {
	return a.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Title = cleanTitle(title); s.Title == "" {
			return core.NewError(core.Invalid, "session.title_empty")
		}
		tx.AnnounceSessions(u.ID)
		return tx.SaveSession(ctx, s)
	})
}

// DeleteSession stops a session's turn, and removes its messages and files. Audit rows stay.
func (a *App) DeleteSession(ctx context.Context, u core.User, id core.SessionID) error {
	return a.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		return errors.Join(turn.Stop(ctx, tx, id), tx.DeleteSession(ctx, s))
	})
}

// StopSession ends the running turn, as /stop does. Messages that wait keep their turns.
func (a *App) StopSession(ctx context.Context, u core.User, id core.SessionID) error {
	return a.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, _ core.Session) error { return turn.Stop(ctx, tx, id) })
}

// StopTurn is StopSession for one turn. It does nothing once that has ended, so a late click spares the next one.
func (a *App) StopTurn(ctx context.Context, u core.User, id core.SessionID, number int64) error {
	return a.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Turn != number {
			return nil
		}
		return turn.Stop(ctx, tx, id)
	})
}

// Grants lists what a session may do without asking.
func (a *App) Grants(ctx context.Context, u core.User, sessionID core.SessionID) ([]core.Grant, error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return a.store.Grants(ctx, u.ID, sessionID)
}

// RevokeGrant makes a session ask again.
func (a *App) RevokeGrant(ctx context.Context, u core.User, id core.GrantID) error {
	return a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
		g, err := tx.Grant(ctx, u.ID, id)
		if err != nil {
			return err
		}
		return errors.Join(tx.DeleteGrant(ctx, g), tx.Audit(ctx, core.AuditEntry{UserID: u.ID, Username: u.Username, Action: "grant.revoke", Subject: g.ToolID, Connector: g.ConnectorID, Resource: g.Resource}))
	})
}

// SessionFiles lists a session's 200 newest files.
func (a *App) SessionFiles(ctx context.Context, u core.User, sessionID core.SessionID) ([]core.File, error) {
	if _, err := a.Session(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return a.store.SessionFiles(ctx, u.ID, sessionID, maxSessionFiles)
}
