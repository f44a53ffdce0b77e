package turn

import (
	"context"
	"errors"
	"time"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/rpc"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	sweepInterval  = time.Second
	sweepBatch     = 500
	expireInterval = time.Minute
)

// sweep takes up what a dead process left, and ends approvals whose time is up. Every replica sweeps.
func (r *Runner) sweep() error {
	if r.draining.Load() {
		return nil
	}
	for key, end := range r.dropped.Range {
		if err := r.Store.Write(r.ctx, end.(func(context.Context, *storage.Tx) error)); err != nil && !core.IsNotFound(err) {
			r.warn("cannot end a lease", err)
			break
		}
		r.dropped.Delete(key)
	}
	sessions, err1 := r.Store.LapsedSessions(r.ctx, r.Store.Clock.Now(), 1)
	calls, err2 := r.Store.LapsedCalls(r.ctx, r.Store.Clock.Now(), 1)
	approvals, err3 := r.Store.ExpiredApprovals(r.ctx, 1)
	outboxes, err4 := r.Store.DueOutboxes(r.ctx, sweepBatch)
	if err := errors.Join(err1, err2, err3, err4); err != nil || len(sessions)+len(calls)+len(approvals)+len(outboxes) == 0 {
		return err
	}
	return r.Store.Write(r.ctx, func(ctx context.Context, tx *storage.Tx) error {
		expired, err := tx.ExpiredApprovals(ctx, sweepBatch)
		for _, a := range expired {
			err = errors.Join(err, executor.Withdraw(ctx, tx, a, core.ApprovalExpired))
		}
		for _, id := range outboxes {
			if s, readErr := tx.AnySession(ctx, id); readErr == nil && r.takeOutbox(tx, &s) {
				err = errors.Join(err, tx.SetSender(ctx, s.ID, s.Sender, s.SenderUntil))
			}
		}
		return errors.Join(err, requeue(ctx, tx, tx.Clock.Now(), sweepBatch))
	})
}

// drop ends a lease at the first sweep that can write, so that a short outage of the store does not cost the lease's whole time.
func (r *Runner) drop(end func(context.Context, *storage.Tx) error) { r.dropped.Store(&end, end) }

// requeue queues a job for each session and direct call whose lease ended before a time.
func requeue(ctx context.Context, tx *storage.Tx, before int64, limit int) error {
	sessions, err := tx.LapsedSessions(ctx, before, limit)
	for _, s := range sessions {
		if err = errors.Join(err, tx.QueueSession(ctx, &s)); err == nil {
			err = tx.SaveSession(ctx, s)
		}
	}
	calls, callsErr := tx.LapsedCalls(ctx, before, limit)
	for _, c := range calls {
		if err = errors.Join(err, tx.QueueCall(ctx, &c)); err == nil {
			err = tx.SaveCall(ctx, c)
		}
	}
	return errors.Join(err, callsErr)
}

// resumeCall has the Executor go on with a direct call that was approved, or whose process died.
func (r *Runner) resumeCall(id core.CallID) {
	if _, err := r.Executor.Execute(r.ctx, &xagentv1.ExecuteRequest{CallId: string(id)}); err != nil {
		r.warn("a call is left to the sweep", rpc.FromStatus(err), zap.String("call", string(id)))
	}
}

func (r *Runner) expire() (err error) {
	for more := true; more && err == nil; {
		err = r.Store.Write(r.ctx, func(ctx context.Context, tx *storage.Tx) (err error) {
			more, err = tx.Expire(ctx, r.FileRetention)
			return err
		})
	}
	return err
}
