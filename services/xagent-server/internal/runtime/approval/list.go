package approval

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// RecentlyApproved looks this far back, and lists this many.
const (
	recentTime = time.Hour
	maxRecent  = 10
)

// List lists the pending approvals that the user asked for or may decide, oldest first.
func (svc *Service) List(ctx context.Context, u core.User, p core.Paging) (core.Page[core.Approval], error) {
	return svc.store.PendingApprovals(ctx, u, p.Cursor, p.Limit())
}

// Count counts the approvals that List has.
func (svc *Service) Count(ctx context.Context, u core.User) (int, error) {
	return svc.store.CountApprovals(ctx, u)
}

// Get finds an approval, pending or decided. An approved one has its Outcome.
func (svc *Service) Get(ctx context.Context, u core.User, id core.ApprovalID) (core.Approval, error) {
	approval, err := svc.store.Approval(ctx, u, id)
	if err != nil {
		return approval, err
	}
	return withOutcome(ctx, svc.store.Reader, approval)
}

// RecentlyApproved lists what the user has approved in the last hour, the latest first, each with its Outcome.
func (svc *Service) RecentlyApproved(ctx context.Context, u core.User) ([]core.Approval, error) {
	recent, err := svc.store.ApprovedBy(ctx, u.ID, svc.store.Clock.In(-recentTime), maxRecent)
	if err != nil {
		return nil, err
	}
	for i, approval := range recent {
		recent[i], err = withOutcome(ctx, svc.store.Reader, approval)
		if err != nil {
			return nil, err
		}
	}
	return recent, nil
}

// withOutcome adds the call of an approval that was given, unless that has expired since.
func withOutcome(ctx context.Context, r storage.Reader, approval core.Approval) (core.Approval, error) {
	if approval.Status != core.ApprovalApproved {
		return approval, nil
	}
	outcome, err := r.AnyCall(ctx, approval.CallID)
	if core.IsNotFound(err) {
		return approval, nil
	}
	if err != nil {
		return approval, err
	}
	outcome.Sealed = nil
	approval.Outcome = &outcome
	return approval, nil
}
