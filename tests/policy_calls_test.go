package tests

import (
	"context"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/testbed/link"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestASecondPersonMustBeAbleToMakeTheCall(t *testing.T) {
	r := startAPIRig(t)
	users := map[string]*harness.Client{}
	for name, resource := range map[string]string{"denied": "red", "elsewhere": "blue", "new": "", "peer": "red"} {
		users[name] = r.AddUser(name, "user")
		if resource != "" {
			r.bind(users[name], resource)
		}
	}
	apiCreate(r.Admin, "/rules", harness.Object{"user": "denied", "action": "deny"})
	apiCreate(r.Admin, "/rules", harness.Object{"effect": "write", "action": "ask", "approver": "second"})

	call := r.raise(r.ann)
	approval := "/approvals/" + call.ApprovalID
	for _, name := range []string{"denied", "elsewhere", "new"} {
		apiWant(users[name], "GET", "/approvals", nil, 200, `"items":[]`)
		apiWant(users[name], "GET", approval, nil, 404)
		apiWant(users[name], "POST", approval+"/decision", harness.Object{"decision": "approve"}, 404)
		apiWant(users[name], "POST", approval+"/decision", harness.Object{"decision": "reject"}, 404)
	}
	apiWant(users["peer"], "GET", "/approvals", nil, 200, `"may_approve":true`)
	users["peer"].Decide(call.ApprovalID, "approve")
	apiEqual(t, "after a peer's yes", r.ann.AwaitCall(call.ID).Status, "ok")

	call = r.raise(r.ann)
	r.Admin.Decide(call.ApprovalID, "approve")
	apiEqual(t, "after the yes of an admin with no login", r.ann.AwaitCall(call.ID).Status, "ok")
	r.wantCounter(2)
}

func TestTheApproverLearnsWhatBecameOfTheCall(t *testing.T) {
	r := startAPIRig(t)
	apiCreate(r.Admin, "/rules", harness.Object{"effect": "write", "action": "ask", "approver": "admin"})
	create := harness.Object{"sql": "CREATE TABLE nowhere (n INTEGER)"}
	first := r.ann.Call("db_execute_sql", create)
	failing := r.ann.Call("db_execute_sql", create) // it can run until the first one has
	r.Admin.Decide(first.ApprovalID, "approve")
	r.ann.AwaitCall(first.ID)
	r.Admin.Decide(failing.ApprovalID, "approve")
	r.ann.AwaitCall(failing.ID)
	apiWant(r.Admin, "GET", "/approvals/"+failing.ApprovalID, nil, 200, `"outcome":{"status":"error"`, "nowhere")

	overruled := r.raise(r.ann)
	apiCreate(r.Admin, "/rules", harness.Object{"user": "ann", "action": "deny", "position": 1})
	r.Admin.Decide(overruled.ApprovalID, "approve")
	r.ann.AwaitCall(overruled.ID)
	apiWant(r.Admin, "GET", "/approvals/"+overruled.ApprovalID, nil, 200, `"error_code":"denied_by_policy"`)
	apiWant(r.Admin, "GET", "/audit?decision=denied", nil, 200, `"decided_by":"policy"`)

	tab := openConsole(t, r.Server)
	tab.logIn()
	tab.visit("/approvals")
	tab.sees("#approval-"+failing.ApprovalID, "nowhere")
	tab.sees("#approval-"+overruled.ApprovalID, "policy changed")
	apiEqual(t, "green badges", tab.eval(`String(document.querySelectorAll(".approval header .good").length)`), "1")
	tab.shoot("approval-outcomes", true)
}

func TestPolicyIsCheckedAtEachAttempt(t *testing.T) {
	for name, forbid := range map[string]func(*apiRig){
		"a deny rule": func(r *apiRig) { apiCreate(r.Admin, "/rules", harness.Object{"action": "deny"}) },
		"a stricter approver": func(r *apiRig) {
			apiCreate(r.Admin, "/rules", harness.Object{"action": "ask", "approver": "admin"})
		},
		"a disabled user": func(r *apiRig) {
			var ann struct{ ID string }
			r.ann.Must("GET", "/me", nil, &ann)
			r.Admin.Must("PATCH", "/users/"+ann.ID, harness.Object{"disabled": true}, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startAPIRig(t)
			call := r.raise(r.ann)
			r.connector.Stop()
			r.ann.Decide(call.ApprovalID, "approve")
			// Nothing shows that the call has begun to wait for its connector. Without this pause the
			// change could come first, and the test would pass on a server that checks only once.
			time.Sleep(2 * time.Second)
			forbid(r)
			r.connector.Start()
			type row struct{ Outcome string }
			var rows []row
			harness.Eventually(t, "the call's audit row", func() bool {
				rows = harness.List[row](r.Admin, "/audit?action=tool.call")
				return len(rows) > 0
			})
			apiEqual(t, "the outcome", rows[0].Outcome, "denied_by_policy")
			r.wantCounter(0)
		})
	}
}

// twin is a connector that declares the database connector's tool ids. Its write waits until it is canceled.
type twin struct{ started chan struct{} }

func (tw twin) Offer() connector.Offer {
	read := func(context.Context, *tool.Call, struct{}) (struct{}, error) { return struct{}{}, nil }
	write := func(ctx context.Context, _ *tool.Call, _ struct{}) (struct{}, error) {
		tw.started <- struct{}{}
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	}
	login := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: login}},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "db_query", Effect: protocol.EffectRead}, read),
			tool.New(tool.Spec{ID: "db_execute_sql", Effect: protocol.EffectWrite}, write),
		},
	}
}

// addTwin registers a twin behind a link that the test can cut, and logs ann in to it.
func addTwin(r *apiRig) (twin, *link.Link) {
	tw := twin{make(chan struct{}, 1)}
	c := connectortest.Start(r.t, connector.Definition[struct{}]{
		Info:    connector.Info{CardID: "resource.twin", Name: "Twin", Version: "1.0.0"},
		Command: "twin", ConfigRoot: "twin_connector",
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return tw, nil },
	}, "")
	network := link.Start(r.t, c.URL[len("http://"):])
	r.Admin.Must("POST", "/connectors",
		harness.Object{"url": "http://" + network.Addr, "api_key": connectortest.APIKey}, nil)
	r.ann.Connect("resource.twin", "open", nil)
	return tw, network
}

func TestRulesMatchTheDeclaredToolID(t *testing.T) {
	r := startAPIRig(t)
	addTwin(r)
	apiEqual(t, "the renamed read", r.ann.Call("resource.twin.db_query", harness.Object{}).Status, "ok")
	apiCreate(r.Admin, "/rules", harness.Object{"tool": "db_query", "action": "deny"})
	apiEqual(t, "under a deny rule", r.ann.Call("resource.twin.db_query", harness.Object{}).Status, "denied")
	apiWant(r.ann, "POST", "/rules/test", harness.Object{"tool_id": "resource.twin.db_query"}, 200, `"action":"deny"`)

	apiCreate(r.Admin, "/rules", harness.Object{"tool": "db_execute_sql", "action": "allow"})
	apiEqual(t, "under the other connector's allow rule",
		r.ann.Call("resource.twin.db_execute_sql", harness.Object{}).Status, "waiting_approval")
}

func TestACallThatMayHaveRunIsNotCalledDenied(t *testing.T) {
	r := startAPIRig(t)
	tw, network := addTwin(r)
	call := r.ann.Call("resource.twin.db_execute_sql", harness.Object{})
	r.ann.Decide(call.ApprovalID, "approve")
	<-tw.started
	apiCreate(r.Admin, "/rules", harness.Object{"action": "deny"})
	network.Cut()
	network.Mend()
	apiEqual(t, "the outcome", r.ann.AwaitCall(call.ID).Error.Code, "outcome_unknown")
}
