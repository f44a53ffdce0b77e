package executor

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const hold = `{"hold":true}`

// crashDuringWrite leaves a write running at the connector, and gives the rig a new process.
// Before that starts, meanwhile may change what it finds.
func (r *rig) crashDuringWrite(meanwhile func()) core.CallID {
	r.setPolicy(core.Allow)
	wait := r.start(r.Executor, r.direct("add", hold))
	id := <-r.held
	leave(r.Executor)
	r.expect(wait(), core.CallRunning, "")
	close(r.release)
	meanwhile()
	r.Executor = r.startExecutor(r.store)
	return id
}

func TestAnEffectIsRecordedBeforeItIsSent(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	wait := r.start(r.Executor, r.direct("add", hold))
	running := r.stored(<-r.held)
	if running.SentAt == 0 || running.ChannelID == "" || running.InstanceID == "" || running.LeaseUntil == 0 {
		t.Errorf("while the call runs, its record is %+v", running)
	}
	close(r.release)
	r.expect(wait(), core.CallOK, "")
}

func TestAfterACrashTheConnectorAnswersFromItsRecord(t *testing.T) {
	r := newRig(t)
	id := r.crashDuringWrite(func() {})
	r.expect(r.resumeToEnd(id), core.CallOK, "")
	r.expectRuns(1)
	r.expectAudit("allowed")
}

// In each case the connector would answer a repeat with ok, so outcome_unknown shows that none was sent.
func TestAnEffectIsNotSentAgainWhereItMightRunTwice(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(*rig){
		"the connector may have forgotten it": func(r *rig) { r.clock.Advance(repeatWindow) },
		"the Card promises no record":         (*rig).withdrawIdempotence,
		"it went to another state":            (*rig).markSentElsewhere,
		"policy denies it by now":             func(r *rig) { r.setPolicy(core.Deny) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			id := r.crashDuringWrite(func() { meanwhile(r) })
			r.expect(r.resumeToEnd(id), core.CallError, protocol.CodeOutcomeUnknown)
			r.expectRuns(1)
		})
	}
}

func (r *rig) withdrawIdempotence() {
	connectors, err := r.store.Connectors(r.t.Context())
	must(r.t, err)
	connectors[0].Card.Supports.IdempotentCalls = false
	r.write(func(ctx context.Context, tx *storage.Tx) error { return tx.SaveConnector(ctx, connectors[0]) })
}

func (r *rig) markSentElsewhere() {
	r.write(func(ctx context.Context, tx *storage.Tx) error {
		unfinished, err := tx.UnfinishedCalls(ctx)
		if err != nil {
			return err
		}
		unfinished[0].InstanceID = "an earlier state of the connector"
		return tx.SaveCall(ctx, unfinished[0])
	})
}

func TestAWriteWhoseLinkDropsIsAskedForAgain(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	wait := r.start(r.Executor, r.direct("add", hold))
	<-r.held
	r.link.Cut()
	close(r.release)
	r.link.Mend()
	r.expect(wait(), core.CallOK, "")
	r.expectRuns(1)
}

func TestTheWaitForALostConnectorEnds(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	defer close(r.release)
	r.start(r.Executor, r.direct("add", hold))
	id := <-r.held
	r.link.Cut()
	connectortest.Eventually(t, "the call's end", func() bool {
		r.clock.Advance(longPatience)
		return r.stored(id).Status.Final()
	})
	r.expect(r.stored(id), core.CallError, protocol.CodeOutcomeUnknown)
}

func TestACallThatAnotherProcessHasSentIsNotSaidNotToHaveRun(t *testing.T) {
	r := newRig(t)
	id := r.crashDuringWrite(func() {})
	// This process read the call before the other one sent it, and then found no link.
	late := &work{Call: r.stored(id)}
	late.SentAt = 0
	late.giveUp(core.WireError(core.CodeConnectorOffline, "call.connector_offline"))
	must(t, r.finish(t.Context(), late))
	r.expect(r.stored(id), core.CallError, protocol.CodeOutcomeUnknown)
}

func TestAStopCancelsACallAtItsConnector(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Allow)
	for _, toolID := range []string{"get", "add"} {
		session := r.newSession()
		wait := r.start(r.Executor, r.inTurn(session, toolID, hold))
		<-r.held
		r.stop(session)
		c := wait()
		r.expect(c, core.CallError, protocol.CodeCanceled)
		if c.ErrorMessage != "canceled at the connector" {
			t.Errorf("%s ended with: %s", toolID, c.ErrorMessage)
		}
	}
}

func TestAStoppedTurnStartsNoCall(t *testing.T) {
	r := newRig(t)
	session := r.newSession()
	approved := r.inTurn(session, "add", "")
	r.approve(r.do(approved).ApprovalID, false)
	r.stop(session)
	r.expect(r.do(approved), core.CallError, protocol.CodeCanceled)
	r.expect(r.do(r.inTurn(session, "get", "")), core.CallError, protocol.CodeCanceled)
	r.expect(r.do(r.inTurn(session, "add", "")), core.CallError, protocol.CodeCanceled)
	r.expectRuns(0)
}

func TestAbandonSaysOnlyWhatIsKnown(t *testing.T) {
	r := newRig(t)
	waiting := r.do(r.direct("add", ""))
	unsent := r.do(r.direct("add", ""))
	r.approve(unsent.ApprovalID, false)
	sent := r.crashDuringWrite(func() {})
	abandon := func(id core.CallID) (c core.Call) {
		r.write(func(ctx context.Context, tx *storage.Tx) (err error) {
			c, err = Abandon(ctx, tx, id)
			return err
		})
		return c
	}
	r.expect(abandon("never recorded"), core.CallError, protocol.CodeCanceled)
	r.expect(abandon(waiting.ID), core.CallDenied, protocol.CodeCanceled)
	r.expect(abandon(unsent.ID), core.CallError, protocol.CodeCanceled)
	r.expect(abandon(sent), core.CallError, protocol.CodeOutcomeUnknown)
	r.expect(r.stored(sent), core.CallError, protocol.CodeOutcomeUnknown)
}
