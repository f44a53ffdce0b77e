package storage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var sessions = newTable("sessions", "session.not_found", 1, `id, user_id, title, kind, connection_id, connector_id, conversation, shared, last_seq,
	state, epoch, lease_until, turn, stopping, summary, summary_through, summary_at, sender, sender_until, inbound, created_at, updated_at`,
	func(_ *Store, s *core.Session) []any {
		return []any{&s.ID, &s.UserID, &s.Title, &s.Kind, &s.ConnectionID, &s.ConnectorID, &s.Conversation, &s.Shared, &s.LastSeq,
			&s.State, &s.Epoch, &s.LeaseUntil, &s.Turn, &s.Stopping, &s.Summary, &s.SummaryThrough, &s.SummaryAt, &s.Sender, &s.SenderUntil, &s.Inbound, &s.CreatedAt, &s.UpdatedAt}
	})

// Session finds one of a user's sessions.
func (r Reader) Session(ctx context.Context, userID core.UserID, id core.SessionID) (core.Session, error) {
	return sessions.get(ctx, r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// AnySession finds a session for the runtime, which acts for no user.
func (r Reader) AnySession(ctx context.Context, id core.SessionID) (core.Session, error) {
	return sessions.get(ctx, r, "WHERE id = $1", id)
}

// SessionOf finds the session of a conversation. An agent's has no connection.
func (r Reader) SessionOf(ctx context.Context, userID core.UserID, connectionID core.ConnectionID, conversation string) (core.Session, error) {
	return sessions.get(ctx, r, "WHERE kind <> 'console' AND user_id = $1 AND connection_id = $2 AND conversation = $3", userID, connectionID, conversation)
}

// Sessions lists a user's sessions, the most recently used first.
func (r Reader) Sessions(ctx context.Context, userID core.UserID, cursor string, size int) (core.Page[core.Session], error) {
	return r.FindSessions(ctx, userID, "", cursor, size)
}

// FindSessions is Sessions for those that hold each word of a query, in the title or in any message.
func (r Reader) FindSessions(ctx context.Context, userID core.UserID, query, cursor string, size int) (core.Page[core.Session], error) {
	before, id, err := parseCursor(cursor, math.MaxInt64)
	if err != nil {
		return core.Page[core.Session]{}, err
	}
	matches, args, err := r.sessionHolds(query, []any{userID, before, id, size + 1})
	if err != nil {
		return core.Page[core.Session]{}, err
	}
	all, err := sessions.list(ctx, r, "WHERE user_id = $1 AND (updated_at, id) < ($2, $3) AND "+matches+
		" ORDER BY updated_at DESC, id DESC LIMIT $4", args...)
	return page(all, size, func(s core.Session) string { return fmt.Sprint(s.UpdatedAt, ".", s.ID) }), err
}

// sessionHolds is search for a session, whose words may each be in another message.
func (r Reader) sessionHolds(query string, args []any) (string, []any, error) {
	if _, _, err := r.search(query, nil, "title"); err != nil {
		return "", nil, err // the query as a whole is past a limit
	}
	conditions := []string{"TRUE"}
	for word := range strings.FieldsSeq(query) {
		inTitle, withTitle, err := r.search(word, args, "title")
		if err != nil {
			return "", nil, err
		}
		inText, withText, err := r.search(word, withTitle, "m.text")
		if err != nil {
			return "", nil, err
		}
		args = withText
		inMessage := "EXISTS (SELECT 1 FROM messages m WHERE m.session_id = sessions.id AND " + inText + ")"
		conditions = append(conditions, "("+inTitle+" OR "+inMessage+")")
	}
	return strings.Join(conditions, " AND "), args, nil
}

// DirectChats lists the newest direct chat that only its owner has written in, for each of a user's connections.
func (r Reader) DirectChats(ctx context.Context, userID core.UserID) ([]core.Session, error) {
	return sessions.list(ctx, r, `WHERE id IN (SELECT (SELECT id FROM sessions s WHERE s.kind <> 'console' AND s.user_id = c.user_id AND s.connection_id = c.id
		AND s.kind = 'direct' AND NOT s.shared ORDER BY s.updated_at DESC LIMIT 1) FROM connections c WHERE c.user_id = $1)`, userID)
}

// BusySessions lists a user's sessions that are not idle.
func (r Reader) BusySessions(ctx context.Context, userID core.UserID) ([]core.Session, error) {
	return sessions.list(ctx, r, "WHERE user_id = $1 AND state <> 'idle'", userID)
}

// LapsedSessions lists sessions whose lease ended before a time.
func (r Reader) LapsedSessions(ctx context.Context, before int64, limit int) ([]core.Session, error) {
	return sessions.list(ctx, r, "WHERE lease_until > 0 AND lease_until < $1 ORDER BY lease_until LIMIT $2", before, limit)
}

// SaveSession adds or replaces a session.
func (tx *Tx) SaveSession(ctx context.Context, s core.Session) error {
	tx.publish(SessionTopic(s.ID), core.Event{Type: core.EventState, State: s.State})
	if s.Stopping {
		tx.publish(stopTopic(s.ID), changed)
	}
	return sessions.save(ctx, tx, &s)
}

// AnnounceSessions tells a user's open pages that the list of sessions has changed.
func (tx *Tx) AnnounceSessions(userID core.UserID) { tx.publish(UserTopic(userID), changed) }

// RenewSession extends a lease, if its epoch still holds.
func (tx *Tx) RenewSession(ctx context.Context, id core.SessionID, epoch int64) error {
	return tx.exec(ctx, "UPDATE sessions SET lease_until = $1 WHERE id = $2 AND epoch = $3 AND state = 'running'", tx.Clock.In(LeaseTime), id, epoch)
}

// SetSender gives a session's outbox to a sender until a time. With no sender, that is the time of the next attempt.
func (tx *Tx) SetSender(ctx context.Context, sessionID core.SessionID, sender string, until int64) error {
	return tx.exec(ctx, "UPDATE sessions SET sender = $1, sender_until = $2 WHERE id = $3", sender, until, sessionID)
}

// RenewSender extends a sender's hold on an outbox, if it still has it.
func (tx *Tx) RenewSender(ctx context.Context, sessionID core.SessionID, sender string) error {
	return tx.exec(ctx, "UPDATE sessions SET sender_until = $1 WHERE id = $2 AND sender = $3", tx.Clock.In(LeaseTime), sessionID, sender)
}

// FreeOutboxes ends every sender's hold, for a process that knows that it is the only one.
func (tx *Tx) FreeOutboxes(ctx context.Context) error {
	return tx.exec(ctx, "UPDATE sessions SET sender = '', sender_until = 0 WHERE id IN (SELECT session_id FROM messages WHERE delivery = 'pending')")
}

// DeleteSession removes a session with its messages, files, grants, approvals and finished calls. The audit log stays.
func (tx *Tx) DeleteSession(ctx context.Context, s core.Session) error {
	tx.publish(SessionTopic(s.ID), changed)
	tx.AnnounceSessions(s.UserID)
	return errors.Join(
		tx.exec(ctx, "DELETE FROM files WHERE session_id = $1", s.ID),
		tx.exec(ctx, "DELETE FROM approvals WHERE session_id = $1", s.ID),
		tx.exec(ctx, "DELETE FROM calls WHERE session_id <> '' AND session_id = $1 AND finished_at > 0", s.ID),
		// No turn will come back for a call that is under way, so the sweep must, if its process dies.
		tx.exec(ctx, "UPDATE calls SET lease_until = $1 WHERE session_id <> '' AND session_id = $2", tx.Clock.In(LeaseTime), s.ID),
		tx.exec(ctx, "DELETE FROM sessions WHERE id = $1", s.ID))
}
