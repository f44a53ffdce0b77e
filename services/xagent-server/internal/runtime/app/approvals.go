package app

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	recentTime = time.Hour
	maxRecent  = 10
)

// Approvals lists the pending approvals that the user asked for or may decide, oldest first.
func (a *App) Approvals(ctx context.Context, u core.User, p Paging) (core.Page[core.Approval], error) {
	return a.store.PendingApprovals(ctx, u, p.Cursor, p.size())
}

// CountApprovals counts them.
func (a *App) CountApprovals(ctx context.Context, u core.User) (int, error) {
	return a.store.CountApprovals(ctx, u)
}

// Approval finds an approval, pending or decided. An approved one has its Outcome.
func (a *App) Approval(ctx context.Context, u core.User, id core.ApprovalID) (core.Approval, error) {
	approval, err := a.store.Approval(ctx, u, id)
	if err != nil {
		return approval, err
	}
	return withOutcome(ctx, a.store.Reader, approval)
}

// RecentlyApproved lists what the user has approved in the last hour, the latest first, each with its Outcome.
func (a *App) RecentlyApproved(ctx context.Context, u core.User) ([]core.Approval, error) {
	recent, err := a.store.ApprovedBy(ctx, u.ID, a.store.Clock.In(-recentTime), maxRecent)
	if err != nil {
		return nil, err
	}
	for i, approval := range recent {
		recent[i], err = withOutcome(ctx, a.store.Reader, approval)
		if err != nil {
			return nil, err
		}
	}
	return recent, nil
}

func withOutcome(ctx context.Context, r storage.Reader, approval core.Approval) (core.Approval, error) {
	if approval.Status != core.ApprovalApproved {
		return approval, nil
	}
	call, err := r.AnyCall(ctx, approval.CallID)
	if core.IsNotFound(err) {
		return approval, nil
	}
	call.Sealed = nil
	approval.Outcome = &call
	return approval, err
}

// Decide approves or rejects. The caller has made sure that a person is asking: the console, or a full token.
// The first decision wins, and a later one is core.Conflict. ForSession also grants the tool and resource to the session.
func (a *App) Decide(ctx context.Context, u core.User, id core.ApprovalID, approve, forSession bool) (approval core.Approval, err error) {
	err = a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) (err error) {
		approval, err = executor.Decide(ctx, tx, u, id, approve, forSession)
		return err
	})
	return approval, err
}
