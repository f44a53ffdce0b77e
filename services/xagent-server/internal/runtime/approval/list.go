package approval

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// RecentlyApproved looks this far back, and lists this many.
const (
	recentTime = time.Hour
	maxRecent  = 10
)

// List lists the pending approvals that the user asked for or may decide, oldest first.
func (svc *Service) List(ctx context.Context, u core.User, p core.Paging) (core.Page[core.Approval], error) {
	page, err := svc.store.PendingApprovals(ctx, u, p.Cursor, p.Limit())
	if err != nil {
		return page, err
	}
	return page, showAll(ctx, svc.store.Reader, u, page.Items)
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
	return ShownTo(ctx, svc.store.Reader, u, approval)
}

// RecentlyApproved lists what the user has approved in the last hour, the latest first, each with its Outcome.
func (svc *Service) RecentlyApproved(ctx context.Context, u core.User) ([]core.Approval, error) {
	recent, err := svc.store.ApprovedBy(ctx, u.ID, svc.store.Clock.In(-recentTime), maxRecent)
	if err != nil {
		return nil, err
	}
	return recent, showAll(ctx, svc.store.Reader, u, recent)
}
