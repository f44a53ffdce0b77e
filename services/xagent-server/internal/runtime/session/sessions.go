package session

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

// Create opens a session. Without a title it takes one from its first message.
// An idempotency key, which may be empty, makes a repeat return the first session for 7 days.
func (svc *Service) Create(ctx context.Context, u core.User, title, key string) (core.Session, error) {
	if err := core.CheckIdempotencyKey(key); err != nil {
		return core.Session{}, err
	}
	s := turn.NewSession(u.ID, core.KindConsole, svc.store.Clock.Now())
	s.Title = cleanTitle(title)
	err := svc.store.Write(ctx, storage.OnSession(u.ID, s.ID).And(storage.OnKey(u.ID, "session/"+cmp.Or(key, string(s.ID)))), func(ctx context.Context, tx *storage.Tx) error {
		if key != "" {
			earlier, err := svc.claimSessionKey(ctx, tx, s, key)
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
func (svc *Service) claimSessionKey(ctx context.Context, tx *storage.Tx, s core.Session, key string) (core.Session, error) {
	postKey := storage.PostKey{UserID: s.UserID, Kind: sessionKey, Key: key}
	fingerprint := svc.store.Sealer().Digest([]byte("session " + s.Title))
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

// List lists the user's sessions, those of chats too, the most recently used first.
func (svc *Service) List(ctx context.Context, u core.User, p core.Paging) (core.Page[core.Session], error) {
	return svc.store.Sessions(ctx, u.ID, p.Cursor, p.Limit())
}

// Find is Sessions for those that hold each word of a query, in the title or in any message.
func (svc *Service) Find(ctx context.Context, u core.User, query string, p core.Paging) (core.Page[core.Session], error) {
	return svc.store.FindSessions(ctx, u.ID, query, p.Cursor, p.Limit())
}

// Get finds one of them.
func (svc *Service) Get(ctx context.Context, u core.User, id core.SessionID) (core.Session, error) {
	return svc.store.Session(ctx, u.ID, id)
}

func (svc *Service) changeSession(ctx context.Context, u core.User, id core.SessionID, change func(context.Context, *storage.Tx, core.Session) error) error {
	return svc.store.Write(ctx, storage.OnSession(u.ID, id), func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.Session(ctx, u.ID, id)
		if err != nil {
			return err
		}
		return change(ctx, tx, s)
	})
}

// Rename sets a session's title.
func (svc *Service) Rename(ctx context.Context, u core.User, id core.SessionID, title string) error {
	return svc.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Title = cleanTitle(title); s.Title == "" {
			return core.NewError(core.Invalid, "session.title_empty")
		}
		tx.AnnounceSessions(u.ID)
		return tx.SaveSession(ctx, s)
	})
}

// Delete stops a session's turn, and removes its messages and files. Audit rows stay.
func (svc *Service) Delete(ctx context.Context, u core.User, id core.SessionID) error {
	err := svc.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		return errors.Join(turn.Stop(ctx, tx, id), tx.DeleteSession(ctx, s))
	})
	if err != nil {
		return err
	}
	return svc.store.RemoveUnusedContents(context.WithoutCancel(ctx), u.ID)
}

// Stop ends the running turn, as /stop does. Messages that wait keep their turns.
func (svc *Service) Stop(ctx context.Context, u core.User, id core.SessionID) error {
	return svc.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, _ core.Session) error { return turn.Stop(ctx, tx, id) })
}

// StopTurn is StopSession for one turn. It does nothing once that has ended, so a late click spares the next one.
func (svc *Service) StopTurn(ctx context.Context, u core.User, id core.SessionID, number int64) error {
	return svc.changeSession(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Turn != number {
			return nil
		}
		return turn.Stop(ctx, tx, id)
	})
}

// Grants lists what a session may do without asking.
func (svc *Service) Grants(ctx context.Context, u core.User, sessionID core.SessionID) ([]core.Grant, error) {
	if _, err := svc.Get(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return svc.store.Grants(ctx, u.ID, sessionID)
}

// RevokeGrant makes a session ask again.
func (svc *Service) RevokeGrant(ctx context.Context, u core.User, id core.GrantID) error {
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		g, err := tx.Grant(ctx, u.ID, id)
		if err != nil {
			return err
		}
		return errors.Join(tx.DeleteGrant(ctx, g), tx.Audit(ctx, core.AuditEntry{UserID: u.ID, Username: u.Username, Action: "grant.revoke", Subject: g.ToolID, Connector: g.ConnectorID, Resource: g.Resource}))
	})
}

// Files lists a session's 200 newest files.
func (svc *Service) Files(ctx context.Context, u core.User, sessionID core.SessionID) ([]core.File, error) {
	if _, err := svc.Get(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return svc.store.SessionFiles(ctx, core.SessionRef{UserID: u.ID, ID: sessionID}, maxSessionFiles)
}
