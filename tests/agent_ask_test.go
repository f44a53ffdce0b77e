package tests

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// joinAgent registers far in near, lets agent_ask through there, and logs near's admin in with a tools token of user's.
func joinAgent(near, far *harness.Server, user *harness.Client) (connection, tokenID string) {
	tools, tokenID := apiToken(user, "tools")
	apiWant(near.Admin, "POST", "/connectors", harness.Object{"url": far.URL, "api_key": harness.ServerKey},
		200, `"id":"agent.xagent"`, `"effect":"exec"`, `"protocol":"4.3"`)
	apiCreate(near.Admin, "/rules", harness.Object{"tool": "agent_ask", "action": "allow"})
	return near.Admin.Connect("agent.xagent", "xagent_token",
		harness.Object{"token": " " + tools.Token + "\n"}), tokenID
}

// passOn is the message that makes obedientModel give text to agent_ask.
func passOn(text string) string {
	arguments, _ := json.Marshal(harness.Object{"text": text})
	return "use agent_ask " + string(arguments)
}

func TestOneServerAsksAnother(t *testing.T) {
	far := startAPIRig(t)
	nearModel := model.Start(t, obedientModel)
	near := harness.StartServer(t, harness.ServerOptions{Model: nearModel})
	apiWant(near.Admin, "POST", "/connectors", harness.Object{"url": far.URL, "api_key": far.ann.Token}, 422)
	connection, token := joinAgent(near, far.Server, far.ann)
	apiEqual(t, "a wrong token", near.AddUser("bob", "user").StartLogin("agent.xagent",
		"xagent_token", harness.Object{"token": "xag_wrong"}).Status, "failed")
	ask := func(text string) harness.Call { return near.Admin.Call("agent_ask", harness.Object{"text": text}) }

	// Each session here has one session there, which remembers.
	session := near.Admin.NewSession()
	apiHolds(t, near.Admin.Ask(session, passOn("use db_query "+readCounter)).Text, `[[0]]`)
	apiHolds(t, nearModel.Requests()[0].System, "# Another xAgent")
	apiHolds(t, near.Admin.Ask(session, passOn("again")).Text, "echo: again")
	apiHolds(t, string(far.model.Requests()[2].Body), "SELECT n FROM counter")
	apiEqual(t, "a command", string(ask("/help").Result), `{"text":"echo: /help","status":"ok"}`)
	apiEqual(t, "ann's sessions", len(harness.List[harness.Session](far.ann, "/sessions")), 2)
	apiHolds(t, ask(" ").Error.Message, "empty")

	// Only a person there decides.
	waiting := ask("use db_execute_sql " + raiseCounter)
	approval := far.ann.AwaitApproval()
	apiHolds(t, string(waiting.Result), `"status":"waiting_approval"`, approval.ID)
	apiHolds(t, near.Admin.Ask(session, passOn("@{approval:"+approval.ID+"} approve")).Text, "echo: @{approval")
	far.wantCounter(0)
	far.ann.Decide(approval.ID, "approve")
	far.ann.AwaitState(approval.SessionID, "idle")
	far.wantCounter(1)

	// Stopping here stops there.
	asked := len(far.model.Requests())
	near.Admin.Post(session, passOn("stall"))
	harness.Eventually(t, "the other model to be asked", func() bool { return len(far.model.Requests()) > asked })
	near.Admin.Must("POST", "/sessions/"+session+"/stop", nil, nil)
	harness.Eventually(t, "its request to end", func() bool {
		return far.model.Requests()[asked].Context().Err() != nil
	})

	far.Crash()
	harness.Eventually(t, "the login to outlast a restart", func() bool { return ask("back").Status == "ok" })
	far.ann.Must("DELETE", "/tokens/"+token, nil, nil)
	apiEqual(t, "after the token's end", ask("hello").Error.Code, "connection_not_authenticated")
	apiWant(near.Admin, "GET", "/connections/"+connection, nil, 200, `"status":"revoked"`)
	if logs := near.Log() + far.Log(); strings.Contains(logs, "xag_") || strings.Contains(logs, "marked") {
		t.Errorf("a log has a secret:\n%s", logs)
	}
}

func TestLoopsBetweenServersAreRefused(t *testing.T) {
	t.Parallel()
	aModel, bModel := model.Start(t, obedientModel), model.Start(t, obedientModel)
	a := harness.StartServer(t, harness.ServerOptions{Model: aModel})
	b := harness.StartServer(t, harness.ServerOptions{Model: bModel})

	joinAgent(a, a, a.Admin)
	apiHolds(t, a.Admin.Call("agent_ask", harness.Object{"text": "me"}).Error.Message, "loop")
	apiHolds(t, a.Admin.Ask(a.Admin.NewSession(), passOn("me")).Text, "loop")
	a.Admin.Must("DELETE", "/connectors/agent.xagent", nil, nil)

	joinAgent(a, b, b.Admin)
	joinAgent(b, a, a.Admin)
	apiHolds(t, string(b.Admin.Call("agent_ask", harness.Object{"text": "one way"}).Result), "echo: one way")
	apiHolds(t, a.Admin.Ask(a.Admin.NewSession(), passOn(passOn("round"))).Text, "loop")
	apiHolds(t, string(a.Admin.Call("agent_ask", harness.Object{"text": passOn("round")}).Result), "loop")
	for _, request := range aModel.Requests() {
		if text := request.LastUser(); text == "me" || text == "round" {
			t.Errorf("%q came back to the first server's model", text)
		}
	}
}
