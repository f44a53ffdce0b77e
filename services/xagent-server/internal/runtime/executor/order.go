package executor

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

var errEarlierFailed = core.WireError(core.CodeEarlierFailed, "call.earlier_failed")

// goOn takes a stored call of a turn further.
func (e *Executor) goOn(ctx context.Context, stored core.Call, req call.Request) (call.Outcome, error) {
	w := &work{Call: stored, vision: req.Vision, order: req.Order}
	if w.ApprovalID != "" && w.followsFailure() {
		if err := e.takeBack(ctx, w); err != nil {
			return call.Outcome{}, err
		}
	}
	if req.Order.Ahead {
		return w.outcome(), nil
	}
	return e.runAndWait(ctx, w)
}

// takeBack withdraws the approval of a call that an earlier failure has stopped, and reads the call again.
func (e *Executor) takeBack(ctx context.Context, w *work) error {
	return e.store.Write(ctx, storage.OnCall(w.Call), func(ctx context.Context, tx *storage.Tx) (err error) {
		if err := approval.TakeBack(ctx, tx, w.ApprovalID, errEarlierFailed); err != nil {
			return err
		}
		w.Call, err = tx.AnyCall(ctx, w.ID)
		return err
	})
}

func (w *work) followsFailure() bool {
	return w.hasEffect() && call.TargetOf(w.Call).Among(w.order.Failed)
}

// followsDeferred reports whether a call is left for later whatever it does, so that it need not be described now.
func (w *work) followsDeferred() bool {
	return call.TargetOf(w.Call).Among(w.order.Deferred) && !w.followsFailure()
}

// fallInLine fits a call that has just been admitted in with the earlier calls of its answer.
// It reports whether the call goes on now. If not, nothing of it is stored, and it is admitted anew in its turn.
func (e *Executor) fallInLine(ctx context.Context, w *work) (goesOn bool, err error) {
	order := w.order
	endedAnyway := w.Status == core.CallDenied || w.ErrorCode == protocol.CodeCanceled
	if w.followsFailure() && !endedAnyway {
		w.ApprovalID = ""
		w.Decision = core.ApprovalCanceled
		w.fail(errEarlierFailed)
		return true, nil
	}
	if w.Status != core.CallWaiting {
		return !order.Ahead, nil
	}
	w.approval.Together = string(order.Answer)
	w.approval.Position = order.Position
	w.approval.CreatedAt += int64(max(order.Position-1, 0)) // a list by age keeps the order, also within a millisecond
	w.approval.Follows = call.TargetOf(w.Call).Among(order.Changing)
	if !w.approval.Follows {
		return true, nil
	}
	overlaps, err := e.overlapsEarlier(ctx, w)
	return !overlaps, err
}

// leftForLater is the outcome of a call that was not asked ahead. A refusal is not passed on,
// because an earlier call may yet remove its cause.
func (w *work) leftForLater() call.Outcome {
	c := core.Call{
		ID:          w.ID,
		ConnectorID: w.ConnectorID,
		Resource:    core.Storable(w.Resource),
		Effect:      w.Effect,
		Status:      core.CallRunning,
	}
	return call.Outcome{Call: c, Deferred: w.Status != core.CallRunning || w.followsDeferred()}
}
