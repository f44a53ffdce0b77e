package executor

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// A direct read gets its description with its answer. One with an idempotency key is recorded first,
// and so has a tool.describe of its own. Both must keep and answer the same.
func TestAReadKeepsTheSameWhicheverWayItIsDescribed(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		arguments, audited, answer string
		code                       protocol.Code
		runs                       int32
	}{
		{`{"note":"plain"}`, `{"note":"plain"}`, `{"note":"plain"}`, "", 1},
		{`{"note":"open-sesame"}`, `{"note":"[hidden secret]"}`, `{"note":"[hidden secret]"}`, "", 1},
		{`{"note":"plain","fail":true}`, `"note":"plain"`, "plain is wrong", protocol.CodeToolFailed, 1},
		{`{"note":"open-sesame","fail":true}`, protocol.Hidden, "[hidden secret] is", protocol.CodeToolFailed, 1},
		{`{"note":"riddle"}`, `{"note":"[not kept]"}`, "makes no sense", protocol.CodeToolFailed, 0},
		{`{"note":"open-sesame","hold":7}`, `"note":"[not kept]"`, "hold", protocol.CodeInvalidArguments, 0},
		{`{"note":"open-sesame-moving"}`, protocol.Hidden, "", protocol.CodeTargetChanged, 0},
	} {
		for _, key := range []string{"", c.arguments} {
			r.runs.Store(0)
			req := r.direct("peek", c.arguments)
			req.IdempotencyKey = key
			got := r.do(req)
			r.expectRuns(c.runs)
			answer, entry := string(got.Result)+got.ErrorMessage, r.audited()[0]
			answered := got.ErrorCode == c.code && strings.Contains(answer, c.answer)
			if !answered || !strings.Contains(entry.Detail, c.audited) {
				t.Errorf("%s, key %q: %s %s, audited as %s", c.arguments, key, got.ErrorCode, answer, entry.Detail)
			}
			stored := r.stored(got.ID)
			stored.IdempotencyKey = ""
			r.expectNoTrace(answer, entry, stored)
		}
	}
}

func TestAReadThatIsCutOffBeforeItsDescriptionKeepsNoArguments(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-r.held
		r.link.Cut()
		cancel()
	}()
	_, _ = r.Execute(ctx, r.direct("peek", `{"note":"open-sesame","hold":true}`))
	entry := r.audited()[0]
	if !strings.Contains(entry.Detail, `"note":"[not kept]"`) {
		t.Errorf("it is audited as %s", entry.Detail)
	}
	r.expectNoTrace(entry)
}

func TestALongErrorIsNotCutInsideAnUndescribedArgument(t *testing.T) {
	r := newRig(t)
	got := r.do(r.direct("peek", `{"note":"riddle`+strings.Repeat("x", maxErrorBytes)+`"}`))
	if want := protocol.Hidden + " makes no sense"; got.ErrorMessage != want {
		t.Errorf("the error is %.60q, want %q", got.ErrorMessage, want)
	}
}

// The stored Card may promise more than the connector does, for example just after a downgrade.
func TestAReadWhoseAckLacksItsDescriptionIsDescribedAfterwards(t *testing.T) {
	r := newRig(t)
	// The kit puts no description in the ack of a write, so the server is told that "unlock" is a read.
	r.write(func(ctx context.Context, tx *storage.Tx) error {
		record, err := tx.Connector(ctx, counterID)
		if err != nil {
			return err
		}
		for i, declared := range record.Card.Tools {
			if declared.ID == "unlock" {
				record.Card.Tools[i].Effect = protocol.EffectRead
				record.Card.Tools[i].DescribesInAck = true
			}
		}
		return tx.SaveConnector(ctx, record)
	})
	r.Executor = r.startExecutor(r.store)

	succeeded := r.do(r.direct("unlock", `{"note":"open-sesame"}`))
	r.expect(succeeded, core.CallOK, "")
	failed := r.do(r.direct("unlock", `{"note":"open-sesame","fail":true}`))
	r.expect(failed, core.CallError, protocol.CodeToolFailed)
	r.expectRuns(2)
	for _, entry := range r.audited() {
		if !strings.Contains(entry.Detail, protocol.Hidden) {
			t.Errorf("it is audited as %s", entry.Detail)
		}
	}
	r.expectNoTrace(succeeded, failed, r.audited(), r.stored(succeeded.ID), r.stored(failed.ID))
}

func (r *rig) expectNoTrace(kept ...any) {
	r.t.Helper()
	text, err := json.Marshal(kept)
	must(r.t, err)
	if strings.Contains(string(text), "sesame") || strings.Contains(string(text), "riddle") {
		r.t.Errorf("this is kept: %s", text)
	}
}
