package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// MoveChats gives a user's chat sessions, and the receipts of their messages, another connection id.
// A conversation that already has a session under that id is left where it is.
func (tx *Tx) MoveChats(ctx context.Context, userID core.UserID, from, to core.ConnectionID) error {
	if err := tx.require(OnUser(userID)); err != nil {
		return err
	}
	tx.AnnounceSessions(userID)
	err := tx.exec(ctx, `UPDATE sessions SET connection_id = $3
		WHERE kind <> 'console' AND user_id = $1 AND connection_id = $2 AND conversation NOT IN (
			SELECT conversation FROM sessions WHERE kind <> 'console' AND user_id = $1 AND connection_id = $3)`,
		userID, from, to)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE receipts SET connection_id = $2 WHERE connection_id = $1
		AND (conversation, message_id) NOT IN (SELECT conversation, message_id FROM receipts WHERE connection_id = $2)`,
		from, to)
}

// StrandedChats lists the sessions that have pending or held replies, and no connection to send them on:
// one user's, or everyone's for an empty id.
func (r Reader) StrandedChats(ctx context.Context, owner core.UserID) ([]core.SessionRef, error) {
	return r.sessionRefs(ctx, `SELECT user_id, id FROM sessions
		WHERE ($1 = '' OR user_id = $1) AND connection_id NOT IN (SELECT id FROM connections) AND id IN (
			SELECT session_id FROM messages WHERE delivery = 'pending'
			UNION SELECT session_id FROM messages WHERE delivery = 'held')`, owner)
}

// FailUnsent gives up a session's pending and held replies.
func (tx *Tx) FailUnsent(ctx context.Context, sessionID core.SessionID, reason string) error {
	if err := tx.require(tx.sessionScope(sessionID)); err != nil {
		return err
	}
	tx.publish(SessionTopic(sessionID), changed)
	return tx.exec(ctx, `UPDATE messages SET delivery = 'failed', delivery_reason = $1
		WHERE session_id = $2 AND delivery IN ('pending', 'held')`, reason, sessionID)
}
