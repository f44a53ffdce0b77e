package app

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Approvals lists the pending approvals that the user asked for or may decide, oldest first.
func (a *App) Approvals(ctx context.Context, u core.User, p Paging) (core.Page[core.Approval], error) {
	return a.store.Read(ctx).PendingApprovals(u, p.Cursor, p.size())
}

// CountApprovals counts them.
func (a *App) CountApprovals(ctx context.Context, u core.User) (int, error) {
	return a.store.Read(ctx).CountApprovals(u)
}

// Approval finds an approval, pending or decided.
func (a *App) Approval(ctx context.Context, u core.User, id string) (core.Approval, error) {
	return a.store.Read(ctx).Approval(u, id)
}

// Decide approves or rejects. The caller has made sure that a person is asking: the console, or a full token.
// The first decision wins, and a later one is core.Conflict. ForSession also grants the tool and resource to the session.
func (a *App) Decide(ctx context.Context, u core.User, id string, approve, forSession bool) (approval core.Approval, err error) {
	err = a.store.Write(ctx, func(tx *storage.Tx) (err error) {
		approval, err = executor.Decide(tx, u, id, approve, forSession)
		return err
	})
	return approval, err
}
