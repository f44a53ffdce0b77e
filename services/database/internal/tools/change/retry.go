package change

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	maxAttempts = 5
	// exclusiveAttempt is the only one that keeps all other writers from its tables, for at most exclusiveTime.
	exclusiveAttempt = 3
	exclusiveTime    = 2 * time.Second
)

// runPastRaces starts anew when a statement has not done what its plan says. Only PostgreSQL lets other writers
// come between the two. Elsewhere it is the clock that has moved, and one more attempt is enough.
func (a attempt) runPastRaces(ctx context.Context) (Result, error) {
	for next := 2; ; next++ {
		result, took, err := a.runInTime(ctx)
		if !errors.Is(err, errTryAgain) {
			return result, err
		}
		quick := took < exclusiveTime/2
		// A slow call that may go on without its undo does so, before it runs out of time.
		a.last = next == maxAttempts || a.Engine != sqltext.PostgreSQL || !quick && !a.bound()
		a.exclusive = next == exclusiveAttempt && quick
	}
}

func (a attempt) runInTime(ctx context.Context) (Result, time.Duration, error) {
	if !a.exclusive {
		return a.runPastDeadlocks(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, exclusiveTime)
	defer cancel()
	result, took, err := a.runPastDeadlocks(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return result, took, errTryAgain
	}
	return result, took, err
}

// maxDeadlocks is how often a call starts anew after one.
const maxDeadlocks = 10

// runPastDeadlocks makes up for the locks that a plan adds. On MySQL, two upserts of new keys both lock the gap
// in which they find no row, and then wait for each other. On PostgreSQL, two plans can lock rows in different orders.
// It also returns how long the last run took, which leaves out the waits for deadlocks to be found.
func (a attempt) runPastDeadlocks(ctx context.Context) (Result, time.Duration, error) {
	for deadlocks := 0; ; deadlocks++ {
		fresh := a
		started := time.Now()
		result, err := fresh.run(ctx)
		if !fresh.repeatable || deadlocks == maxDeadlocks {
			return result, time.Since(started), err
		}
	}
}

// mayRepeat reports a deadlock after which the call can start anew.
func (a *attempt) mayRepeat(err error) bool {
	e, worded := errors.AsType[*driver.Error](err)
	return worded && e.Deadlock && a.rollsBackWhole()
}

// rollsBackWhole is false where a trigger or a function may have written to a table that has no rollback.
func (a *attempt) rollsBackWhole() bool {
	return !a.uncounted && !slices.ContainsFunc(a.plans, func(p *plan) bool { return p.sideEffects })
}
