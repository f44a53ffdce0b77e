package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// What a restore must end, since it may have been done after the backup was taken.

// UnfinishedCalls lists every user's calls that have no outcome.
func (r Reader) UnfinishedCalls(ctx context.Context) ([]core.Call, error) {
	return calls.list(ctx, r, "WHERE finished_at = 0 ORDER BY created_at, id")
}

// AllPendingApprovals lists every user's pending approvals.
func (r Reader) AllPendingApprovals(ctx context.Context) ([]core.Approval, error) {
	return approvals.list(ctx, r, "WHERE status = 'pending'")
}

// AllBusySessions lists every user's sessions that are not idle.
func (r Reader) AllBusySessions(ctx context.Context) ([]core.Session, error) {
	return sessions.list(ctx, r, "WHERE state <> 'idle'")
}

// FailUnsentReplies gives up every reply that is pending or held, and counts them.
func (tx *Tx) FailUnsentReplies(ctx context.Context, reason string) (int, error) {
	failed, err := column[int64](ctx, tx.Reader, `UPDATE messages SET delivery = 'failed', delivery_reason = $1
		WHERE delivery IN ('pending', 'held') RETURNING seq`, reason)
	return len(failed), err
}

// DeleteAllGrants removes every session's grants, and counts them.
func (tx *Tx) DeleteAllGrants(ctx context.Context) (int, error) {
	deleted, err := column[string](ctx, tx.Reader, "DELETE FROM grants RETURNING id")
	return len(deleted), err
}
