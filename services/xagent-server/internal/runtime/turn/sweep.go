package turn

import (
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	sweepInterval = time.Second
	sweepBatch    = 500
)

// sweep takes up what a dead process left, and ends approvals whose time is up. Every replica sweeps.
func (r *Runner) sweep() error {
	if r.draining.Load() {
		return nil
	}
	for key, end := range r.dropped.Range {
		if err := end.(func() error)(); err != nil && !core.IsNotFound(err) {
			return err
		}
		r.dropped.Delete(key)
	}
	queued, err1 := r.Store.QueuedSessions(r.ctx, sweepBatch, sweepBatch)
	lapsed, err2 := r.Store.LapsedSessions(r.ctx, sweepBatch)
	calls, err3 := r.Store.LapsedCalls(r.ctx, sweepBatch)
	approvals, err4 := r.Store.ExpiredApprovals(r.ctx, sweepBatch)
	outboxes, err5 := r.Store.DueOutboxes(r.ctx, sweepBatch, sweepBatch)
	failures := []error{err1, err2, err3, err4, err5}
	for _, ref := range queued {
		r.start(ref)
	}
	for _, a := range approvals {
		failures = append(failures, approval.WithdrawIfPending(r.ctx, r.Store, a, core.ApprovalExpired))
	}
	for _, ref := range append(lapsed, outboxes...) {
		failures = append(failures, r.takeUpSession(ref))
	}
	for _, c := range calls {
		failures = append(failures, r.takeUpCall(c))
	}
	return errors.Join(append(failures, r.Store.ChainAudit(r.ctx))...)
}

func (r *Runner) takeUpSession(ref core.SessionRef) error {
	scope := storage.OnSession(ref.UserID, ref.ID).ForUpkeep()
	return r.Store.Write(r.ctx, scope, func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.AnySession(ctx, ref.ID)
		if err != nil {
			return err
		}
		if s.LeaseUntil > 0 && s.LeaseUntil < tx.Clock.Now() {
			tx.QueueSession(&s)
			return tx.SaveSession(ctx, s)
		}
		if !r.takeOutbox(tx, &s) {
			return nil
		}
		return tx.SetSender(ctx, s.ID, s.Sender, s.SenderUntil)
	})
}

func (r *Runner) takeUpCall(lapsed core.Call) error {
	return r.Store.Write(r.ctx, storage.OnCall(lapsed).ForUpkeep(), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.AnyCall(ctx, lapsed.ID)
		if err != nil || c.LeaseUntil != lapsed.LeaseUntil {
			return err
		}
		if err := tx.QueueCall(ctx, &c); err != nil {
			return err
		}
		return tx.SaveCall(ctx, c)
	})
}

// drop ends a lease at the first sweep that can write, so that a short outage does not cost the lease's whole time.
func (r *Runner) drop(scope storage.Scope, end storage.Change) {
	r.dropped.Store(&end, func() error { return r.Store.Write(r.ctx, scope, end) })
}

// resumeCall has the Executor go on with a direct call that was approved, or whose process died.
func (r *Runner) resumeCall(id core.CallID) {
	if _, err := r.Executor.Execute(r.ctx, call.Request{ID: id}); err != nil {
		r.warn("a call is left to the sweep", err, zap.String("call", string(id)))
	}
}

func (r *Runner) expire() {
	r.warn("cannot remove expired records", r.Store.Expire(r.ctx, r.FileRetention))
}
