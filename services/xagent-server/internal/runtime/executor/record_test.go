package executor

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func TestAnIdempotencyKeyNamesOneCall(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	withKey := func(arguments string) call.Request {
		req := r.direct("add", arguments)
		req.IdempotencyKey = "order 7"
		return req
	}
	first := r.do(withKey(`{"note":"a","hold":false}`))
	repeat := r.do(withKey(`{"hold": false, "note": "a"}`))
	r.expect(repeat, core.CallOK, "")
	if repeat.ID != first.ID {
		t.Errorf("the repeat is %s, not %s", repeat.ID, first.ID)
	}
	_, err := r.Execute(t.Context(), withKey(`{"note":"b"}`))
	if !core.HasCode(err, "call.idempotency_key_reused") {
		t.Errorf("other arguments under the key gave %v", err)
	}
	r.expectRuns(1)
}

func TestATurnThatHasLostItsLeaseRecordsNothing(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	session := r.newSession()
	req := r.inTurn(session, "add", "")
	session.Epoch++
	r.saveSession(session)
	if _, err := r.Execute(t.Context(), req); !core.HasCode(err, "session.lease_lost") {
		t.Errorf("got %v", err)
	}
	if _, err := r.store.AnyCall(t.Context(), req.ID); !core.IsNotFound(err) {
		t.Errorf("looking for the call gave %v", err)
	}
	r.expectRuns(0)
}

// race makes 16 calls at once, over two replicas, and returns the one call that they all must have become.
func (r *rig) race(replicas [2]*Executor, request func() call.Request) core.Call {
	r.t.Helper()
	var waits []func() core.Call
	for i := range 16 {
		waits = append(waits, r.start(replicas[i%2], request()))
	}
	first := waits[0]()
	for _, wait := range waits[1:] {
		c := wait()
		r.expect(c, first.Status, first.ErrorCode)
		if c.ID != first.ID || c.ApprovalID != first.ApprovalID {
			r.t.Fatalf("the calls %s and %s were both made", first.ID, c.ID)
		}
	}
	return first
}

// rounds is how often a race is run, since one round may happen not to overlap.
const rounds = 8

func TestReplicasMakeOneCallForOneIdempotencyKey(t *testing.T) {
	r := newRigOnPostgres(t)
	r.setPolicy(core.Allow)
	replicas := [2]*Executor{r.Executor, r.startExecutor(r.openStore())}
	for round := range rounds {
		c := r.race(replicas, func() call.Request {
			req := r.direct("add", "")
			req.IdempotencyKey = fmt.Sprint("key ", round)
			return req
		})
		r.expect(c, core.CallOK, "")
	}
	r.expectRuns(rounds)
	r.expectAudit(slices.Repeat([]string{"allowed"}, rounds)...)
}

func TestReplicasAskOnceForIdenticalCallsFromMCP(t *testing.T) {
	r := newRigOnPostgres(t)
	replicas := [2]*Executor{r.Executor, r.startExecutor(r.openStore())}
	for round := range rounds {
		c := r.race(replicas, func() call.Request {
			req := r.direct("add", fmt.Sprintf(`{"note":"round %d"}`, round))
			req.Source = core.SourceMCP
			return req
		})
		r.expect(c, core.CallWaiting, "")
	}
	pending, err := r.store.CountApprovalsAskedBy(t.Context(), r.user.ID)
	must(t, err)
	if pending != rounds {
		t.Errorf("%d approvals wait, want %d", pending, rounds)
	}
}

func TestACallWhoseUserWasDisabledAfterItsAdmissionAsksNobody(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Ask)
	w := newWork(r.direct("add", ""), r.store.Clock.Now())
	defer w.release()
	must(t, r.admit(t.Context(), w))
	r.expect(w.Call, core.CallWaiting, "")

	r.user.Disabled = true
	r.write(func(ctx context.Context, tx *storage.Tx) error { return tx.SaveUser(ctx, r.user) })
	must(t, r.record(t.Context(), w, 0))

	r.expect(r.stored(w.ID), core.CallDenied, core.CodeDenied)
	r.expectAudit("denied")
	pending, err := r.store.CountApprovalsAskedBy(t.Context(), r.user.ID)
	must(t, err)
	if pending != 0 {
		t.Errorf("%d approvals are pending", pending)
	}
}
