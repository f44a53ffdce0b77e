package executor

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func TestAReadRunsOnTheOnlyResourceAndIsAudited(t *testing.T) {
	r := newRig(t)
	c := r.do(r.direct("get", ` { "note" : "hi" } `))
	r.expect(c, core.CallOK, "")
	if c.Resource != "left" || c.ConnectorID != counterID || string(c.Result) != `{"note":"hi"}` {
		t.Errorf("got %+v", c)
	}
	r.expectAudit("allowed")
	if entry := r.audited()[0]; entry.Detail != `{"note":"hi"}` || entry.Username != "ann" || entry.Outcome != "ok" {
		t.Errorf("the audit row is %+v", entry)
	}
}

func TestACallThatCannotRunIsRefusedAndNobodyIsAsked(t *testing.T) {
	r := newRig(t)
	tooDeep := `{"note":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + `}`
	tooLarge := `{"note":"` + strings.Repeat("x", maxArgumentBytes) + `"}`
	for _, refused := range []struct {
		toolID, arguments string
		code              protocol.Code
		says              string
	}{
		{"subtract", `{}`, protocol.CodeToolNotFound, "no tool"},
		{fleet.FileRead, `{"file_ref":"file_1"}`, protocol.CodeToolNotFound, "no tool"}, // outside a session
		{"add", `[1]`, protocol.CodeInvalidArguments, "one JSON object"},
		{"add", `{"note":"a"`, protocol.CodeInvalidArguments, "one JSON object"},
		{"add", `{"note":"a","note":"b"}`, protocol.CodeInvalidArguments, "each name once"},
		{"add", tooDeep, protocol.CodeInvalidArguments, "levels deep"},
		{"add", tooLarge, protocol.CodeInvalidArguments, "larger than"},
		{"add", `{"note":5}`, protocol.CodeInvalidArguments, "note"},
		{"add", `{"note":"` + protocol.Hidden + `"}`, protocol.CodeInvalidArguments, errPlaceholder.Message},
		{"add", `{"resource_key":7}`, protocol.CodeInvalidArguments, "must be a string"},
		{"add", `{"resource_key":"right"}`, protocol.CodeResourceNotFound, "the bound ones are: left"},
	} {
		c := r.do(r.direct(refused.toolID, refused.arguments))
		explained := strings.Contains(c.ErrorMessage, refused.says)
		if c.Status != core.CallError || c.ErrorCode != refused.code || !explained {
			t.Errorf("%s %.40s is %s %s: %s", refused.toolID, refused.arguments, c.Status, c.ErrorCode, c.ErrorMessage)
		}
	}
	r.expectRuns(0)
}

func TestADeniedCallDoesNotRun(t *testing.T) {
	r := newRig(t)
	r.setPolicy(core.Deny)
	r.expect(r.do(r.direct("get", "")), core.CallDenied, core.CodeDenied)
	r.expect(r.do(r.direct("add", `{"note":5}`)), core.CallDenied, core.CodeDenied)
	r.expectRuns(0)
	r.expectAudit("denied", "denied")
}

func TestAWriteRunsOnlyAfterItsApproval(t *testing.T) {
	r := newRig(t)
	c := r.do(r.direct("add", ""))
	r.expect(c, core.CallWaiting, "")
	asked, err := r.store.AnyApproval(t.Context(), c.ApprovalID)
	must(t, err)
	if asked.CallID != c.ID || asked.ResourceLabel != "Left counter" || asked.Grantable {
		t.Errorf("the approval is %+v", asked)
	}
	r.expect(r.do(call.Request{ID: c.ID}), core.CallWaiting, "")
	r.expectRuns(0)

	r.approve(c.ApprovalID, false)
	r.expect(r.resumeToEnd(c.ID), core.CallOK, "")
	r.expect(r.do(call.Request{ID: c.ID}), core.CallOK, "")
	r.expectRuns(1)
	r.expectAudit(core.ApprovalApproved)
}

func TestPolicyHasAnotherSayAfterAnApproval(t *testing.T) {
	r := newRig(t)
	c := r.do(r.direct("add", ""))
	r.approve(c.ApprovalID, false)
	r.setPolicy(core.Deny)
	ended := r.resumeToEnd(c.ID)
	r.expect(ended, core.CallDenied, core.CodeDenied)
	if ended.DecidedBy != core.DecidedByPolicy {
		t.Errorf("it was decided by %q", ended.DecidedBy)
	}
	r.expectRuns(0)
}

func TestASecretIsKeptOnlySealedAndOnlyUntilTheCallEnds(t *testing.T) {
	r := newRig(t)
	const pin = "open-sesame"
	c := r.do(r.direct("unlock", `{"note":"`+pin+`"}`))
	asked, err := r.store.AnyApproval(t.Context(), c.ApprovalID)
	must(t, err)
	if !strings.Contains(string(r.stored(c.ID).Sealed.Arguments), pin) {
		t.Error("the waiting call has lost its real arguments")
	}
	r.approve(c.ApprovalID, false)
	ended := r.resumeToEnd(c.ID)
	r.expect(ended, core.CallOK, "")
	r.expect(r.do(r.direct("unlock", `{"note":"`+pin+`","hold":7}`)), core.CallError, protocol.CodeInvalidArguments)

	kept, err := json.Marshal([]any{asked, ended, r.audited()})
	must(t, err)
	if strings.Contains(string(kept), pin) || !strings.Contains(string(ended.Result), protocol.Hidden) {
		t.Errorf("this is kept: %s", kept)
	}
}

func TestTheServersOwnToolsAreUnderTheSamePolicy(t *testing.T) {
	r := newRig(t)
	session := r.newSession()
	upload, err := r.store.Upload(t.Context(), r.user.ID, "note.txt", "text/plain", strings.NewReader("hello"))
	must(t, err)
	defer upload.Close()
	upload.SessionID = session.ID
	r.write(func(ctx context.Context, tx *storage.Tx) error { return tx.AddFile(ctx, upload) })
	arguments := `{"file_ref":"` + string(upload.ID) + `"}`

	r.expect(r.do(r.inTurn(r.newSession(), fleet.FileRead, arguments)), core.CallError, protocol.CodeInvalidArguments)
	r.setPolicy(core.Ask)
	req := r.inTurn(session, fleet.FileRead, arguments)
	r.approve(r.do(req).ApprovalID, false)
	if c := r.do(req); !strings.Contains(string(c.Result), `"text":"hello"`) {
		t.Errorf("the file was read as %s: %s", c.Result, c.ErrorMessage)
	}
	r.setPolicy(core.Deny)
	r.expect(r.do(r.inTurn(session, fleet.FileRead, arguments)), core.CallDenied, core.CodeDenied)
}
