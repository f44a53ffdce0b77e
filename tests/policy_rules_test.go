package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestAnAllowRuleCannotNameAnApprover(t *testing.T) {
	r := startAPIRig(t)
	for _, rule := range []harness.Object{
		{"action": "allow", "approver": "second"},
		{"action": "allow", "approver": "admin"},
		{"action": "allow", "no_grant": true},
	} {
		apiWant(r.Admin, "POST", "/rules", rule, 422, "choose ask")
	}
	asks := apiCreate(r.Admin, "/rules", harness.Object{"action": "ask", "approver": "admin"})
	apiWant(r.Admin, "PUT", "/rules/"+asks, harness.Object{"action": "allow", "approver": "admin"}, 422, "choose ask")
	apiEqual(t, "a write", r.raise(r.ann).Status, "waiting_approval")
}

func TestARuleThatNeverAppliesSaysSo(t *testing.T) {
	r := startAPIRig(t)
	r.AddUser("bob", "user")
	apiCreate(r.Admin, "/rules", harness.Object{"effect": "write", "resource": "blue", "action": "ask"})
	for _, c := range []struct {
		rule    harness.Object
		warning string
	}{
		{harness.Object{"tool": "db_query, db_exceute_sql"}, `no tool matches \"db_exceute_sql\"`},
		{harness.Object{"resource": "green"}, `no resource matches \"green\"`},
		{harness.Object{"user": "ann bob"}, "put commas between names"},
		{harness.Object{"tool": "db_export", "effect": "write"}, "no call has this tool, effect and resource"},
		{harness.Object{"tool": "db_list", "resource": "red"}, "no call has this tool, effect and resource"},
		{harness.Object{"tool": "db_execute_sql", "resource": "blue", "user": "ann"}, "such as rule 1"},
	} {
		c.rule["action"] = "deny"
		apiWant(r.Admin, "POST", "/rules", c.rule, 200, c.warning)
		apiWant(r.Admin, "GET", "/rules", nil, 200, c.warning)
	}
	sound := harness.Object{"tool": "db_e*", "resource": "red", "user": "ann,bob", "action": "deny"}
	apiWant(r.Admin, "POST", "/rules", sound, 200, `"warnings":[]`)
	if seen := apiWant(r.ann, "GET", "/rules", nil, 200); strings.Contains(seen, "no user matches") {
		t.Errorf("a plain user learns which names exist: %s", seen)
	}
}

func TestTheTesterAgreesWithARealCall(t *testing.T) {
	r := startLabelledRig(t)
	apiWant(r.Admin, "POST", "/rules", harness.Object{"resource": "sales, europe", "action": "deny"}, 200,
		`"resource":"red"`, `"warnings":[]`)
	apiEqual(t, "a call on the resource with that label", r.read(r.ann).Status, "denied")
	apiWant(r.Admin, "POST", "/rules",
		harness.Object{"resource": "Sales*", "action": "deny"}, 200, "matches only a label")

	// A real call that names no resource runs on the only one, and a list runs on none.
	for _, resource := range []string{"", "Sales, Europe", "RED"} {
		apiWant(r.ann, "POST", "/rules/test", harness.Object{"tool_id": "db_query", "resource_key": resource}, 200,
			`"action":"deny"`, `"resource_key":"red"`)
	}
	apiWant(r.ann, "POST", "/rules/test", harness.Object{"tool_id": "db_list", "resource_key": "red"}, 200,
		`"action":"allow"`)
	apiEqual(t, "the list", r.ann.Call("db_list", harness.Object{}).Status, "ok")
	apiWant(r.ann, "POST", "/rules/test",
		harness.Object{"tool_id": "db_query", "resource_key": "blue"}, 200, "no login")

	var ann struct{ ID string }
	r.ann.Must("GET", "/me", nil, &ann)
	r.Admin.Must("PATCH", "/users/"+ann.ID, harness.Object{"disabled": true}, nil)
	apiWant(r.Admin, "POST", "/rules/test",
		harness.Object{"tool_id": "db_list", "username": "ann"}, 200, `"action":"deny"`)
}

func TestRulesOnOperationsAndCountsOverREST(t *testing.T) {
	r := startAPIRig(t)
	const (
		tool     = "db_execute_sql"
		manyRows = "/ready-rules/second_person_above_100_rows"
	)
	apiWant(r.Admin, "POST", "/rules", harness.Object{"over_rows": 1, "action": "allow"}, 422, "asks or denies")
	apiWant(r.Admin, "POST", "/rules", harness.Object{"tool": tool, "operation": "DELETE", "action": "deny"}, 200,
		`"operation":"DELETE"`, `"warnings":[]`)
	apiWant(r.Admin, "PUT", manyRows, harness.Object{"on": true}, 204)
	apiWant(r.Admin, "POST", "/rules", harness.Object{"operation": "UPDATE counter, insert *", "action": "allow"}, 200,
		`"position":2`)
	apiWant(r.ann, "GET", "/ready-rules", nil, 200, `"on":true`, `"over_rows":100`)
	ready := harness.List[struct{ ID string }](r.ann, "/rules")[2].ID
	apiWant(r.Admin, "PUT", "/rules/"+ready, harness.Object{"action": "allow"}, 409, "only switched off")

	insertMany := "INSERT INTO counter VALUES (1)" + strings.Repeat(", (1)", 100)
	for _, c := range []struct {
		sql, operation  string
		rows            int
		verdict, status string
	}{
		{"UPDATE counter SET n = n + 1", "update counter", 1, `"max_rows":100`, "ok"},
		{"DELETE FROM counter", "delete counter", 1, `"action":"deny"`, "denied"},
		{insertMany, "insert counter", 101, `"approver":"second"`, "waiting_approval"},
	} {
		trial := harness.Object{"tool_id": tool, "operations": []string{c.operation}, "rows": c.rows}
		apiWant(r.ann, "POST", "/rules/test", trial, 200, c.verdict, `"depends_on_call":true`)
		apiEqual(t, c.operation, r.ann.Call(tool, harness.Object{"sql": c.sql}).Status, c.status)
	}
	apiWant(r.Admin, "PUT", manyRows, harness.Object{"on": false}, 204)
	apiEqual(t, "with the ready rule off", r.ann.Call(tool, harness.Object{"sql": insertMany}).Status, "ok")
}

func TestTwoApproversForAnAdminsCallMeanAnotherAdmin(t *testing.T) {
	r := startAPIRig(t)
	r.bind(r.Admin, "red")
	apiCreate(r.Admin, "/rules", harness.Object{"over_rows": 0, "action": "ask", "approver": "second"})
	apiCreate(r.Admin, "/rules", harness.Object{"operation": "update", "action": "ask", "approver": "admin"})
	call := r.raise(r.Admin)
	decision, yes := "/approvals/"+call.ApprovalID+"/decision", harness.Object{"decision": "approve"}
	apiWant(r.Admin, "POST", decision, yes, 403, "another admin")
	apiWant(r.ann, "POST", decision, yes, 404)
	other := r.AddUser("root", "admin")
	apiWant(other, "GET", "/approvals", nil, 200, `"approver":"second_admin"`)
	apiWant(other, "POST", decision, yes, 200)
	apiEqual(t, "the call", r.Admin.AwaitCall(call.ID).Status, "ok")
}

// startLabelledRig gives red a label that is not its key.
func startLabelledRig(t *testing.T) *apiRig {
	r := startAPIRig(t)
	path := filepath.Join(r.connector.Dir, "config.yml")
	config, err := os.ReadFile(path)
	harness.Must(t, err)
	labelled := strings.Replace(string(config), "display_name: Red", `display_name: "Sales, Europe"`, 1)
	harness.Must(t, os.WriteFile(path, []byte(labelled), 0o600))
	harness.Eventually(t, "the new label", func() bool {
		_, _, _ = r.Admin.Try("POST", "/connectors/resource.database/probe", nil)
		return strings.Contains(apiWant(r.Admin, "GET", "/catalog", nil, 200), "Sales, Europe")
	})
	return r
}
