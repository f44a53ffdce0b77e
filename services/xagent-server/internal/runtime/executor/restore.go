package executor

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// FailRestored gives an outcome to a call that had none when a backup was taken.
// It may have been approved and run since, so it cannot be said not to have run.
func FailRestored(c *core.Call) {
	if c.Effect == protocol.EffectRead {
		c.Fail(core.CallError, protocol.CodeCanceled, texts.English("call.canceled_by_restore"))
		return
	}
	c.Fail(core.CallError, protocol.CodeOutcomeUnknown, texts.English("call.unknown_after_restore"))
}

// EndRestored withdraws a restored database's pending approvals and ends its unfinished calls, and counts both.
// A call that was sent is not asked for again either: its connector may have been restored too, and would run it anew.
func EndRestored(ctx context.Context, tx *storage.Tx) (approvals, calls int, err error) {
	pending, err := tx.AllPendingApprovals(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, approval := range pending {
		approval.Status = core.ApprovalCanceled
		if err := tx.SaveApproval(ctx, approval); err != nil {
			return 0, 0, err
		}
	}
	unfinished, err := tx.UnfinishedCalls(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, c := range unfinished {
		if c.Decision == "" { // it was waiting for one of the approvals above
			c.Decision = core.ApprovalCanceled
		}
		FailRestored(&c)
		if err := call.Finish(ctx, tx, &c); err != nil {
			return 0, 0, err
		}
	}
	return len(pending), len(unfinished), nil
}
