package executor

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Abandon ends a call that no Executor can be asked about, and returns it with its outcome.
// A call that was never recorded is returned as canceled. The transaction covers the call's session.
func Abandon(ctx context.Context, tx *storage.Tx, id core.CallID) (core.Call, error) {
	c, err := tx.AnyCall(ctx, id)
	switch {
	case core.IsNotFound(err):
		c.Fail(core.CallError, call.ErrCanceled.Code, call.ErrCanceled.Message)
		return c, nil
	case err != nil:
		return core.Call{}, err
	case c.Status.Final():
		return c, nil
	case c.Status == core.CallWaiting:
		return abandonWaiting(ctx, tx, c)
	}
	w := &work{Call: c, mayHaveRun: c.SentAt > 0}
	w.giveUp(call.ErrCanceled)
	if err := call.Finish(ctx, tx, &w.Call); err != nil {
		return core.Call{}, err
	}
	return w.Call, nil
}

func abandonWaiting(ctx context.Context, tx *storage.Tx, c core.Call) (core.Call, error) {
	a, err := tx.AnyApproval(ctx, c.ApprovalID)
	if err != nil {
		return core.Call{}, err
	}
	if err := approval.Withdraw(ctx, tx, a, core.ApprovalCanceled); err != nil {
		return core.Call{}, err
	}
	return tx.AnyCall(ctx, c.ID)
}
