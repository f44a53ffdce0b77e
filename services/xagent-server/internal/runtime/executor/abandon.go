package executor

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Abandon ends a call that no Executor can be asked about, and returns it with its outcome.
// A call that was never recorded is returned as canceled.
func Abandon(ctx context.Context, tx *storage.Tx, callID core.CallID) (core.Call, error) {
	c, err := tx.AnyCall(ctx, callID)
	w := &work{Call: c}
	switch {
	case core.IsNotFound(err):
		fail(w, call.ErrCanceled, false)
		return w.Call, nil
	case err != nil || c.Status.Final():
		return c, err
	case c.Status == core.CallWaiting:
		a, err := tx.AnyApproval(ctx, c.ApprovalID)
		if err != nil {
			return c, err
		}
		if err := approval.Withdraw(ctx, tx, a, core.ApprovalCanceled); err != nil {
			return c, err
		}
		return tx.AnyCall(ctx, callID)
	}
	fail(w, call.ErrCanceled, c.SentAt > 0)
	err = call.Finish(ctx, tx, &w.Call)
	return w.Call, err
}
