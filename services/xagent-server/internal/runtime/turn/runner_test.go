package turn_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func TestWaitingMessagesAreAnsweredInOrder(t *testing.T) {
	r := newRig(t)
	id := r.post(ann, "", "one")
	r.post(ann, id, "two")
	r.post(ann, id, "three")
	echo := func(_ context.Context, req plan.Request) (plan.Step, *plan.Failure) {
		return plan.Step{Text: fmt.Sprint(req.History[len(req.History)-1].Text, " of ", len(req.History))}, nil
	}
	r.runner(echo, nil).Start(core.SessionRef{UserID: ann.ID, ID: id})
	r.wantSaid(id, "one of 1", "two of 3", "three of 5")
}

func TestACallIsCommittedBeforeItIsExecuted(t *testing.T) {
	r := newRig(t)
	r.runner(callOnce, func(ctx context.Context, req call.Request) (call.Outcome, error) {
		s, _ := r.store.AnySession(ctx, req.SessionID)
		planned, err := r.store.Message(ctx, req.SessionID, 2)
		if err != nil || planned.Calls[0].ID != req.ID || s.Epoch != req.Epoch || req.UserID != ann.ID {
			t.Errorf("%+v was asked while the store had %+v, %v", req, planned, err)
		}
		return succeed(ctx, req)
	})
	r.wantSaid(r.post(ann, "", "count"), `got {"n":1}`)
}

func TestAFailedStepIsRepeatedUnderTheSameCallID(t *testing.T) {
	r := newRig(t)
	asked := make(chan core.CallID, 10)
	r.runner(callOnce, func(ctx context.Context, req call.Request) (call.Outcome, error) {
		asked <- req.ID
		if len(asked) == 1 {
			return call.Outcome{}, errors.New("the Executor has died")
		}
		return succeed(ctx, req)
	})
	r.wantSaid(r.post(ann, "", "count"), `got {"n":1}`)
	if len(asked) != 2 {
		t.Fatalf("the Executor was asked %d times", len(asked))
	}
	if first, second := <-asked, <-asked; first != second {
		t.Errorf("the call %s was repeated as %s", first, second)
	}
}

func TestAStepThatKeepsFailingIsGivenUp(t *testing.T) {
	r := newRig(t)
	r.runner(callOnce, func(context.Context, call.Request) (call.Outcome, error) {
		r.clock.Advance(time.Minute)
		return call.Outcome{}, errors.New("the Executor is gone")
	})
	r.wantSaid(r.post(ann, "", "count"), texts.English("turn.kept_failing"))
}

func TestAProcessThatHasLostItsLeaseCommitsNothing(t *testing.T) {
	r := newRig(t)
	asked, answer := make(chan struct{}), make(chan struct{})
	stale := r.runner(func(context.Context, plan.Request) (plan.Step, *plan.Failure) {
		close(asked)
		<-answer
		return plan.Step{Text: "stale"}, nil
	}, nil)
	id := r.post(ann, "", "hello")
	<-asked

	r.runner(
		func(context.Context, plan.Request) (plan.Step, *plan.Failure) { return plan.Step{Text: "fresh"}, nil },
		nil,
	)
	s := r.await(id, core.StateRunning)
	r.must(r.store.Write(t.Context(), storage.OnSession(ann.ID, id), func(ctx context.Context, tx *storage.Tx) error {
		tx.QueueSession(&s)
		return tx.SaveSession(ctx, s)
	}))
	r.wantSaid(id, "fresh")
	close(answer)
	stale.Shutdown(t.Context())
	r.wantSaid(id, "fresh")
}

func TestShutdownHandsATurnOnWithoutALease(t *testing.T) {
	r := newRig(t)
	asked := make(chan struct{})
	leaving := r.runner(func(ctx context.Context, _ plan.Request) (plan.Step, *plan.Failure) {
		close(asked)
		<-ctx.Done()
		return plan.Step{}, &plan.Failure{Unreached: true, Retryable: true}
	}, nil)
	id := r.post(ann, "", "count")
	<-asked
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	leaving.Shutdown(ended)
	s := r.await(id, core.StateQueued)
	if s.LeaseUntil != 0 {
		t.Errorf("the session keeps a lease until %d", s.LeaseUntil)
	}
	r.runner(callOnce, succeed).Start(s.Ref())
	r.wantSaid(id, `got {"n":1}`)
}

func TestOneUsersSlowTurnsLeaveWorkersForOthers(t *testing.T) {
	r := newRig(t)
	var slowTurns atomic.Int32
	r.runner(func(ctx context.Context, req plan.Request) (plan.Step, *plan.Failure) {
		if req.History[0].Text == "slow" {
			slowTurns.Add(1)
			<-ctx.Done()
			return plan.Step{}, &plan.Failure{}
		}
		return plan.Step{Text: "at once"}, nil
	}, nil)
	for range 300 {
		r.post(ann, "", "slow")
	}
	share := int32(turn.Workers.Share)
	connectortest.Eventually(t, "a full share of slow turns", func() bool { return slowTurns.Load() >= share })
	r.wantSaid(r.post(bob, "", "quick"), "at once")
	if slowTurns.Load() != share {
		t.Errorf("one user has %d turns at once", slowTurns.Load())
	}
}

func TestATurnEndsAtItsLimitOfSteps(t *testing.T) {
	r := newRig(t)
	r.runner(func(context.Context, plan.Request) (plan.Step, *plan.Failure) {
		return plan.Step{Calls: []plan.Call{{ToolID: "count", Arguments: []byte(`{}`)}}}, nil
	}, succeed)
	r.wantSaid(r.post(ann, "", "count for ever"), texts.English("turn.too_many_steps", 5))
}
