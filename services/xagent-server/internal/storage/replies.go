package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// NextPending finds the oldest reply that waits to be sent.
func (r Reader) NextPending(ctx context.Context, sessionID core.SessionID) (core.Message, error) {
	return messages.get(ctx, r, "WHERE delivery = 'pending' AND session_id = $1 ORDER BY seq LIMIT 1", sessionID)
}

// FirstHeld finds the oldest reply that is held.
func (r Reader) FirstHeld(ctx context.Context, sessionID core.SessionID) (core.Message, error) {
	return messages.get(ctx, r, "WHERE delivery = 'held' AND session_id = $1 ORDER BY seq LIMIT 1", sessionID)
}

// HoldPending holds all of a session's pending replies, so that none overtakes the first.
func (tx *Tx) HoldPending(ctx context.Context, s core.Session, reason string) error {
	if err := tx.require(OnSession(s.UserID, s.ID)); err != nil {
		return err
	}
	tx.publish(SessionTopic(s.ID), changed)
	tx.publish(UserTopic(s.UserID), changed)
	const query = `UPDATE messages SET delivery = 'held', delivery_reason = $1
		WHERE delivery = 'pending' AND session_id = $2`
	return tx.exec(ctx, query, reason, s.ID)
}

// ReleaseHeld makes a session's held replies pending again.
func (tx *Tx) ReleaseHeld(ctx context.Context, s core.Session, deliverBy int64) error {
	if err := tx.require(OnSession(s.UserID, s.ID)); err != nil {
		return err
	}
	tx.publish(SessionTopic(s.ID), changed)
	tx.publish(UserTopic(s.UserID), changed)
	const query = `UPDATE messages SET delivery = 'pending', delivery_reason = '', deliver_by = $1
		WHERE delivery = 'held' AND session_id = $2`
	return tx.exec(ctx, query, deliverBy, s.ID)
}

// Held is the held replies of one session.
type Held struct {
	ConnectionID core.ConnectionID
	SessionID    core.SessionID
	Count        int
	Reason       string
}

// HeldReplies lists a user's sessions that have held replies.
func (r Reader) HeldReplies(ctx context.Context, userID core.UserID) ([]Held, error) {
	// CROSS JOIN makes SQLite start from the few held replies, and not from the user's many sessions.
	const query = `SELECT s.connection_id, s.id, held.replies, held.reason FROM (
		SELECT session_id, COUNT(*) AS replies, MAX(delivery_reason) AS reason
		FROM messages WHERE delivery = 'held' GROUP BY session_id
	) held CROSS JOIN sessions s WHERE s.id = held.session_id AND s.user_id = $1`
	places := func(h *Held) []any { return []any{&h.ConnectionID, &h.SessionID, &h.Count, &h.Reason} }
	return scanAll(ctx, r, places, query, userID)
}
