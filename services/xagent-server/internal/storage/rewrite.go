package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// RewriteMessage stores a message's text and detail anew, which is how a secret is taken out of it.
func (tx *Tx) RewriteMessage(ctx context.Context, m core.Message) error {
	tx.publish(SessionTopic(m.SessionID), core.Event{Type: core.EventMessage, MessageID: m.ID, Seq: m.Seq})
	return tx.exec(ctx, "UPDATE messages SET text = $1, detail = $2 WHERE session_id = $3 AND seq = $4",
		m.Text, asJSON{&m.Detail}, m.SessionID, m.Seq)
}

// ScrubAfterCommit clears the database's own files of the old text of what this transaction rewrites.
func (tx *Tx) ScrubAfterCommit() { tx.AfterCommit(tx.store.Scrub) }
