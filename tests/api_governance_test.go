package tests

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestAdminRulesAreAFloor(t *testing.T) {
	r := startAPIRig(t)
	bob := r.AddUser("bob", "user")
	r.bind(bob, "red")
	r.bind(r.ann, "blue")
	apiEqual(t, "a read by default", r.read(r.ann).Status, "ok")
	apiEqual(t, "an export by default",
		r.ann.Call("db_export", json.RawMessage(readCounter)).Status, "waiting_approval")

	deny := apiCreate(r.Admin, "/rules",
		harness.Object{"tool": "DB_*", "resource": "red", "user": "ann", "action": " Deny"})
	apiCreate(r.Admin, "/rules", harness.Object{"effect": "WRITE", "action": "allow"})
	apiEqual(t, "ann on red", r.read(r.ann).Error.Code, "denied_by_policy")
	apiEqual(t, "ann on blue",
		r.ann.Call("db_query", harness.Object{"resource_key": "blue", "sql": "SELECT 1"}).Status, "ok")
	apiEqual(t, "bob's write", r.raise(bob).Status, "ok")

	// A user can neither loosen the floor nor touch it.
	apiWant(r.ann, "POST", "/rules", harness.Object{"personal": true, "action": "allow"}, 422, "only tighten")
	apiWant(r.ann, "PUT", "/rules/"+deny, harness.Object{"action": "allow"}, 403)
	apiWant(r.ann, "DELETE", "/rules/"+deny, nil, 403)
	own := apiCreate(r.ann, "/rules", harness.Object{"personal": true, "action": "ask"})
	apiEqual(t, "under her own ask", r.raise(r.ann).Status, "denied")
	apiWant(r.ann, "POST", "/rules/test", harness.Object{"tool_id": "db_query", "resource_key": "red"},
		200, `"action":"deny"`, `"ground":"admin_rule"`, deny)
	apiWant(r.Admin, "POST", "/rules/test", harness.Object{
		"tool_id":      "db_query",
		"resource_key": "blue",
		"username":     "Ann",
	}, 200, `"action":"ask"`, `"ground":"personal_rule"`)

	// The first match counts, so moving the denial down lets the allow through, which her own rule tightens.
	apiWant(r.Admin, "PUT", "/rules/"+deny,
		harness.Object{"tool": "db_*", "user": "ann", "action": "deny", "position": 2}, 200, `"position":2`)
	apiEqual(t, "her write", r.raise(r.ann).Status, "waiting_approval")
	apiEqual(t, "bob's write", r.raise(bob).Status, "ok")
	r.ann.Must("DELETE", "/rules/"+own, nil, nil)
	apiEqual(t, "her write", r.raise(r.ann).Status, "ok")
	r.wantCounter(3)

	apiWant(r.Admin, "POST", "/rules", harness.Object{"tools": "db_query", "action": "allow"}, 422, "body.tools")
}

func TestRulesChooseTheApprover(t *testing.T) {
	r := startAPIRig(t)
	bob := r.AddUser("bob", "user")
	r.bind(r.Admin, "red")
	decide := func(c *harness.Client, call harness.Call, status int) {
		t.Helper()
		apiWant(c, "POST", "/approvals/"+call.ApprovalID+"/decision", harness.Object{"decision": "Approve"}, status)
	}

	rule := apiCreate(r.Admin, "/rules", harness.Object{"effect": "write", "action": "ask", "approver": "admin"})
	call := r.raise(r.ann)
	apiWant(r.ann, "GET", "/approvals", nil, 200, `"may_approve":false`, `"approver":"admin"`)
	apiWant(bob, "GET", "/approvals", nil, 200, `"items":[]`)
	decide(r.ann, call, 403)
	decide(bob, call, 404)
	r.wantCounter(0)
	decide(r.Admin, call, 200)
	decide(r.Admin, call, 409)
	apiEqual(t, "after the admin's yes", r.ann.AwaitCall(call.ID).Status, "ok")

	r.Admin.Must("PUT", "/rules/"+rule, harness.Object{"effect": "write", "action": "ask", "approver": "second"}, nil)
	r.bind(bob, "red")
	call = r.raise(r.Admin)
	decide(r.Admin, call, 403)
	apiEqual(t, "what bob is shown", string(bob.AwaitApproval().Arguments), raiseCounter)
	decide(bob, call, 200)
	apiEqual(t, "after the second person's yes", r.Admin.AwaitCall(call.ID).Status, "ok")
	apiWant(bob, "GET", "/calls/"+call.ID, nil, 404)
	apiWant(r.Admin, "GET", "/audit?action=tool.call&username=admin", nil, 200, `"decided_by":"bob"`)

	// Whoever asked can always take it back.
	call = r.raise(r.ann)
	r.ann.Decide(call.ApprovalID, "reject")
	apiEqual(t, "after her no", r.ann.AwaitCall(call.ID).Error.Code, "approval_rejected")
	r.wantCounter(2)
}

func TestGrantsSparePromptsUntilRevoked(t *testing.T) {
	r := startAPIRig(t)
	r.bind(r.ann, "blue")
	const order = "use db_execute_sql " + raiseCounter
	// asks sends a message that must lead to an approval, decides that, and waits for the end of the turn.
	asks := func(session, text string, decision harness.Object) {
		t.Helper()
		r.ann.Post(session, text)
		r.ann.Must("POST", "/approvals/"+r.ann.AwaitApproval().ID+"/decision", decision, nil)
		r.ann.AwaitState(session, "idle")
	}
	session := r.ann.NewSession()
	always := harness.Object{"decision": "approve", "for_session": true}
	no := harness.Object{"decision": "reject"}
	asks(session, order, always)
	apiHolds(t, r.ann.Ask(session, order).Text, `"rows_affected":1`)
	r.wantCounter(2)
	apiWant(r.ann, "GET", "/audit?decision=granted", nil, 200, `"subject":"db_execute_sql"`)
	asks(session, strings.Replace(order, "red", "blue", 1), no)
	asks(r.ann.NewSession(), order, no)

	grants := harness.List[struct{ ID string }](r.ann, "/sessions/"+session+"/grants")
	apiEqual(t, "grants", len(grants), 1)
	r.ann.Must("DELETE", "/grants/"+grants[0].ID, nil, nil)
	asks(session, order, always)

	// An admin's rule overrides the grant that is there, and forbids another.
	apiCreate(r.Admin, "/rules", harness.Object{"effect": "write", "action": "ask", "no_grant": true})
	r.ann.Post(session, order)
	apiWant(r.ann, "POST", "/approvals/"+r.ann.AwaitApproval().ID+"/decision", always, 403, "only once")
	r.wantCounter(3)
}

func TestPolicyIsCheckedAgainAfterApproval(t *testing.T) {
	r := startAPIRig(t)
	for _, rule := range []harness.Object{{"action": "deny"}, {"action": "ask", "approver": "admin"}} {
		call := r.raise(r.ann)
		id := apiCreate(r.Admin, "/rules", rule)
		r.ann.Decide(call.ApprovalID, "approve")
		apiEqual(t, fmt.Sprint("after the rule ", rule), r.ann.AwaitCall(call.ID).Error.Code, "denied_by_policy")
		r.Admin.Must("DELETE", "/rules/"+id, nil, nil)
	}
	r.wantCounter(0)
}

func TestDisablingEndsLoginsTokensAndTurns(t *testing.T) {
	r := startAPIRig(t)
	var ann, admin struct{ ID string }
	r.ann.Must("GET", "/me", nil, &ann)
	r.Admin.Must("GET", "/me", nil, &admin)
	tools, _ := apiToken(r.ann, "tools")
	call, session := r.raise(tools), r.ann.NewSession()
	events := apiOpen(r.ann, "GET", "/api/v1/sessions/"+session+"/events", "")
	r.ann.Post(session, "stall")
	events.eventsUntil(t, "echo: stall")

	apiWant(r.Admin, "PATCH", "/users/"+ann.ID, harness.Object{"disabled": true}, 200, `"disabled":true`)
	apiWant(r.ann, "GET", "/me", nil, 401)
	apiWant(tools, "GET", "/tools", nil, 401)
	apiWant(tools, "POST", "/login", harness.Object{"username": "ann", "password": harness.Password}, 401)
	events.eventsUntil(t, `"status":401`)
	harness.Eventually(t, "the model request to end", func() bool {
		return r.model.Requests()[0].Context().Err() != nil
	})

	r.Admin.Must("PATCH", "/users/"+ann.ID, harness.Object{"disabled": false}, nil)
	apiWant(tools, "GET", "/tools", nil, 401)
	again := r.Login("ann")
	again.AwaitState(session, "idle")
	apiEqual(t, "the call that waited", again.AwaitCall(call.ID).Status, "denied")
	r.wantCounter(0)

	r.Admin.Must("POST", "/users/"+ann.ID+"/password", harness.Object{"password": "another password"}, nil)
	apiWant(again, "GET", "/me", nil, 401)
	apiWant(again, "POST", "/login",
		harness.Object{"username": " Ann ", "password": "another password"}, 200, `"token"`)
	apiWant(r.Admin, "PATCH", "/users/"+admin.ID, harness.Object{"disabled": true}, 409, "needs one admin")
}

func TestUsageIsSummedByUserAndModel(t *testing.T) {
	r := startAPIRig(t)
	r.ann.Ask(r.ann.NewSession(), "one")
	r.ann.Ask(r.ann.NewSession(), "two")
	second := apiCreate(r.Admin, "/models", harness.Object{
		"provider": "Anthropic",
		"name":     "second",
		"base_url": r.model.AnthropicURL(),
		"api_key":  model.Key,
	})
	apiWant(r.Admin, "PATCH", "/models/"+second, harness.Object{"default": true},
		200, `"default":true`, `"has_api_key":true`)
	r.Admin.Ask(r.Admin.NewSession(), "three")

	const anns = `"username":"ann","model":"fake-model","requests":2,"input_tokens":200,"output_tokens":14`
	apiWant(r.Admin, "GET", "/usage", nil, 200, anns,
		`"username":"admin","model":"second","requests":1,"input_tokens":100,"output_tokens":7`)
	if own := apiWant(r.ann, "GET", "/usage", nil, 200, anns); strings.Contains(own, "admin") {
		t.Errorf("ann sees %s", own)
	}
	apiWant(r.Admin, "GET", "/usage?since="+time.Now().AddDate(0, 0, 2).Format(time.DateOnly), nil, 200, `"items":[]`)

	apiWant(r.Admin, "POST", "/models/"+second+"/test", nil, 200, `"ok":true`)
	apiWant(r.Admin, "PATCH", "/models/"+second, harness.Object{"base_url": r.model.OpenAIURL()}, 422, "key again")
	r.Admin.Must("PATCH", "/models/"+second, harness.Object{"name": model.Unknown}, nil)
	apiWant(r.Admin, "POST", "/models/"+second+"/test", nil, 200, `"ok":false`)
}

func TestAuditFiltersAndExports(t *testing.T) {
	r := startAPIRig(t)
	r.read(r.ann)
	r.ann.Call("db_query", harness.Object{"sql": "SELECT nothing"})
	approved, rejected := r.raise(r.ann), r.raise(r.ann)
	r.ann.Decide(approved.ApprovalID, "approve")
	r.ann.AwaitCall(approved.ID)
	r.ann.Decide(rejected.ApprovalID, "reject")
	r.ann.Must("POST", "/tokens", harness.Object{"name": "=1+1", "scope": "tools"}, nil)

	type row struct {
		Seq, At           int64
		Username, Subject string
	}
	all := harness.List[row](r.Admin, "/audit")
	latest := slices.MaxFunc(all, func(a, b row) int { return int(a.At - b.At) }).At
	day := time.UnixMilli(latest).UTC().Format(time.DateOnly)
	for query, want := range map[string]int{
		"action=tool.call": 4, "action=Tool.Call&outcome=ok": 2,
		"subject=db_query": 2, "action=tool.call&decision=rejected": 1,
		"action=tool.call&resource_key=red": 4, "resource_key=blue": 0,
		"username=Admin&action=connector.add": 1, "action=user.create&subject=ann": 1,
		"until=" + day: len(all), "until=2020-01-01T00:00:00+08:00": 0, fmt.Sprint("from=", latest+1): 0,
	} {
		apiEqual(t, query, len(harness.List[row](r.Admin, "/audit?"+query)), want)
	}
	apiWant(r.Admin, "GET", "/audit?decision=approved&action=tool.call", nil, 200,
		`"decided_by":"ann"`, `"source":"rest"`, "UPDATE counter", approved.ID, `"millis"`)
	apiWant(r.Admin, "GET", "/audit/export?from=yesterday", nil, 422, "from must be")
	for _, own := range harness.List[row](r.ann, "/audit?username=admin") {
		apiEqual(t, "whose row ann sees", own.Username, "ann")
	}

	var page struct {
		Items []row
		Next  string
	}
	r.Admin.Must("GET", "/audit?limit=3", nil, &page)
	apiEqual(t, "the second page's first row", harness.List[row](r.Admin, "/audit?cursor="+page.Next)[0], all[3])

	export := apiOpen(r.Admin, "GET", "/api/v1/audit/export", "")
	apiEqual(t, "the type", export.header.Get("Content-Type"), "text/csv; charset=utf-8")
	records, err := csv.NewReader(export.body).ReadAll()
	harness.Must(t, err)
	apiEqual(t, "exported rows", len(records)-1, len(all))
	apiEqual(t, "a name that a spreadsheet would run", records[1][4], "'=1+1")
	apiEqual(t, "lines of a filtered export",
		strings.Count(apiWant(r.Admin, "GET", "/audit/export?subject=db_query", nil, 200), "\n"), 3)
}

func TestAuditVerifyFindsTampering(t *testing.T) {
	r := startAPIRig(t)
	r.read(r.ann)
	newest := harness.List[struct {
		Seq  int
		Hash string
	}](r.Admin, "/audit")[0]
	r.Stop()
	r.Dir = t.TempDir() // so that only the flag leads to the data
	db := openSQLiteFile(t, filepath.Join(r.DataDir, "xagent.db"))
	for _, step := range []struct {
		change, want string
		intact       bool
	}{
		{"SELECT 1", newest.Hash, true},
		{"UPDATE audit SET username = username || 'x' WHERE seq = 3", "row 3 was altered", false},
		{"UPDATE audit SET username = rtrim(username, 'x') WHERE seq = 3", newest.Hash, true},
		{fmt.Sprint("DELETE FROM audit WHERE seq = ", newest.Seq),
			fmt.Sprintf("row %d was removed", newest.Seq), false},
		{"DELETE FROM audit WHERE seq = 2", "row 2 was removed", false},
	} {
		_, err := db.Exec(step.change)
		harness.Must(t, err)
		out, err := r.Command("audit", "verify", "--data-dir", r.DataDir)
		if (err == nil) != step.intact || !strings.Contains(out, step.want) {
			t.Errorf("after %s: got %q, %v; want %s", step.change, out, err, step.want)
		}
	}
}
