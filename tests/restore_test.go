package tests

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func restoreInsert(text string) harness.Object {
	return harness.Object{"sql": "INSERT INTO notes VALUES ('" + text + "')"}
}

// restoreWriter is a model that answers "pay" with two writes at once, and anything else with a word.
func restoreWriter(req model.Request) model.Reply {
	if !strings.Contains(req.LastUser(), "pay") || len(req.Results()) > 0 {
		return model.Say("done")
	}
	first := model.Use("db_execute_sql", restoreInsert("first"))
	second := model.Use("db_execute_sql", restoreInsert("second"))
	return model.Reply{Calls: slices.Concat(first.Calls, second.Calls)}
}

func TestRestoreLeavesNothingThatCouldWriteAgain(t *testing.T) {
	t.Parallel()
	db := harness.StartDatabase(t, "CREATE TABLE notes (text text PRIMARY KEY)")
	llm := model.Start(t, restoreWriter)
	s := harness.StartServer(t, harness.ServerOptions{Model: llm})
	db.Connect(s)
	session := s.Admin.NewSession()
	s.Admin.Post(session, "pay both")
	inTurn := s.Admin.AwaitApproval()
	s.Admin.AwaitState(session, "waiting_approval")
	s.Admin.Post(session, "the queued request")
	direct := s.Admin.Call("db_execute_sql", restoreInsert("direct"), "Idempotency-Key", "order-1")
	backupRuns(t, s.Process, "backup", "xagent.backup")

	s.Admin.Decide(direct.ApprovalID, "approve")
	s.Admin.AwaitCall(direct.ID)
	s.Admin.Decide(inTurn.ID, "approve")
	s.Admin.Decide(s.Admin.AwaitApproval().ID, "approve")
	s.Admin.AwaitState(session, "idle")

	s.Stop()
	out := backupRuns(t, s.Process, "restore", "--replace", "xagent.backup")
	shipHas(t, "the restore's output", out, "Approvals withdrawn: 3", "Turns stopped: 1")
	s.Start()
	if pending := harness.List[harness.Approval](s.Admin, "/approvals"); len(pending) > 0 {
		t.Fatalf("these approvals are still pending: %+v", pending)
	}
	for _, id := range []string{inTurn.ID, direct.ApprovalID} {
		status := s.Admin.Status("POST", "/approvals/"+id+"/decision", harness.Object{"decision": "approve"})
		if status != 409 {
			t.Errorf("approving a withdrawn call gave %d", status)
		}
	}
	retried := s.Admin.Call("db_execute_sql", restoreInsert("direct"), "Idempotency-Key", "order-1")
	if retried.ID != direct.ID || retried.Error.Code != "outcome_unknown" {
		t.Errorf("a retry under the same key gave %+v", retried)
	}

	if last := s.Admin.AwaitState(session, "idle"); !last.Failed || !strings.Contains(last.Text, "restored") {
		t.Errorf("the session ends with %+v", last)
	}
	s.Admin.Ask(session, "are you there?")
	requests := llm.Requests()
	unknown := 0
	for _, m := range requests[len(requests)-1].Messages {
		if strings.Contains(m.Text, "the queued request") {
			t.Error("the model is given a request that it may have answered already")
		}
		for _, result := range m.Results {
			unknown += strings.Count(result.Text, "may or may not")
		}
	}
	if unknown != 2 {
		t.Errorf("the model is told of %d writes that may have run, want 2", unknown)
	}
	count := s.Admin.Call("db_query", harness.Object{"sql": "SELECT count(*)::int FROM notes"})
	if !bytes.Contains(count.Result, []byte("[[3]]")) {
		t.Errorf("want 3 rows, got %+v %s", count, count.Result)
	}
	if rows := harness.List[struct{}](s.Admin, "/audit?outcome=outcome_unknown"); len(rows) != 3 {
		t.Errorf("%d of the 3 ended calls are in the audit log", len(rows))
	}
	backupRuns(t, s.Process, "audit", "verify")

	shipHas(t, "the error of the call", retried.Error.Message, "db_undo with the undo_id "+direct.ID)
	var undo harness.Call
	s.Admin.Must("POST", "/calls/"+direct.ID+"/undo", nil, &undo)
	s.Admin.Decide(undo.ApprovalID, "approve")
	shipHas(t, "the undo's result", string(s.Admin.AwaitCall(undo.ID).Result), `"rows_affected":1`)
}
