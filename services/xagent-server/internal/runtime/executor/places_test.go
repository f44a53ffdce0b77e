package executor

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// fillShare gives each user one place and a queue of the given length, and has a read hold the user's place.
func (r *rig) fillShare(queue int) (wait func() core.Call) {
	r.places = fair.New[core.UserID](fair.Limits{Total: 2, Share: 1, Queue: queue})
	wait = r.start(r.Executor, r.direct("get", hold))
	<-r.held
	return wait
}

func TestACallBeyondTheShareIsBusyAndKeepsItsKeyFree(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	wait := r.fillShare(0)
	withKey := func() call.Request {
		req := r.direct("add", "")
		req.IdempotencyKey = "order 7"
		return req
	}
	r.expect(r.do(withKey()), core.CallError, protocol.CodeBusy)
	close(r.release)
	wait()
	r.expect(r.do(withKey()), core.CallOK, "")
	r.expectRuns(2)
	if held, _ := r.places.Load(); held != 0 {
		t.Errorf("%d places were not given back", held)
	}
}

func TestAnApprovedCallWaitsForAPlace(t *testing.T) {
	r := newRig(t)
	c := r.do(r.direct("add", ""))
	wait := r.fillShare(1)
	r.approve(c.ApprovalID, false)
	r.expect(r.do(call.Request{ID: c.ID}), core.CallRunning, "")
	r.awaitQueue()
	r.expectRuns(1)
	close(r.release)
	wait()
	r.expect(r.resumeToEnd(c.ID), core.CallOK, "")
}

func TestAStopEndsTheWaitForAPlace(t *testing.T) {
	r := newRig(t)
	defer close(r.release)
	r.fillShare(1)
	session := r.newSession()
	wait := r.start(r.Executor, r.inTurn(session, "get", ""))
	r.awaitQueue()
	r.stop(session)
	r.expect(wait(), core.CallError, protocol.CodeCanceled)
	r.expectRuns(1)
}

func (r *rig) awaitQueue() {
	connectortest.Eventually(r.t, "a call in the queue", func() bool {
		_, waiting := r.places.Load()
		return waiting == 1
	})
}
