package upkeep

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/outbox"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"golang.org/x/sync/errgroup"
)

const (
	// sweepBatch bounds the rows of one kind in one sweep.
	sweepBatch = 500
	// sweepWidth is how many of them are worked on at once, so that one which waits for a lock holds up no other.
	sweepWidth = 4
)

// each does something for every row. A row that has gone meanwhile is no failure. It returns the first one.
func each[Row any](rows []Row, do func(Row) error) error {
	var group errgroup.Group
	group.SetLimit(sweepWidth)
	for _, row := range rows {
		group.Go(func() error {
			if err := do(row); !core.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// sweepTurns starts the sessions that wait for a worker, and queues those whose lease has lapsed.
func (u *Upkeep) sweepTurns(ctx context.Context) error {
	queued, err := u.Store.QueuedSessions(ctx, turn.Workers.Queue, sweepBatch)
	if err != nil {
		return err
	}
	for _, ref := range queued {
		u.Turns.Start(ref)
	}
	lapsed, err := u.Store.LapsedSessions(ctx, sweepBatch)
	if err != nil {
		return err
	}
	return each(lapsed, func(ref core.SessionRef) error { return u.requeueSession(ctx, ref) })
}

func (u *Upkeep) requeueSession(ctx context.Context, ref core.SessionRef) error {
	scope := storage.OnSession(ref.UserID, ref.ID).ForUpkeep()
	return u.Store.Write(ctx, scope, func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.AnySession(ctx, ref.ID)
		if err != nil || !hasLapsed(s.LeaseUntil, tx.Clock) {
			return err
		}
		tx.QueueSession(&s)
		return tx.SaveSession(ctx, s)
	})
}

func hasLapsed(leaseUntil int64, clock core.Clock) bool {
	return leaseUntil > 0 && leaseUntil < clock.Now()
}

func (u *Upkeep) sweepOutboxes(ctx context.Context) error {
	due, err := u.Store.DueOutboxes(ctx, outbox.Senders.Share, sweepBatch)
	if err != nil {
		return err
	}
	return each(due, func(ref core.SessionRef) error { return u.Outbox.TakeUp(ctx, ref) })
}

// sweepCalls queues a job for each direct call whose lease has lapsed.
func (u *Upkeep) sweepCalls(ctx context.Context) error {
	lapsed, err := u.Store.LapsedCalls(ctx, sweepBatch)
	if err != nil {
		return err
	}
	return each(lapsed, func(c core.Call) error { return u.requeueCall(ctx, c) })
}

func (u *Upkeep) requeueCall(ctx context.Context, listed core.Call) error {
	return u.Store.Write(ctx, storage.OnCall(listed).ForUpkeep(), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.AnyCall(ctx, listed.ID)
		if err != nil || !hasLapsed(c.LeaseUntil, tx.Clock) {
			return err
		}
		if err := tx.QueueCall(ctx, &c); err != nil {
			return err
		}
		return tx.SaveCall(ctx, c)
	})
}

func (u *Upkeep) sweepApprovals(ctx context.Context) error {
	expired, err := u.Store.ExpiredApprovals(ctx, sweepBatch)
	if err != nil {
		return err
	}
	return each(expired, func(a core.Approval) error {
		return approval.WithdrawIfPending(ctx, u.Store, a, core.ApprovalExpired)
	})
}
