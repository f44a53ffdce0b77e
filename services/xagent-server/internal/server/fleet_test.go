package server_test

import (
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func (r *rig) probe() fleet.Status {
	r.t.Helper()
	s, err := r.Connectors.Probe(r.t.Context(), r.Admin, tallyID)
	r.must(err)
	return s
}

func wantCall(t *testing.T, c core.Call, status core.CallStatus, code protocol.Code) {
	t.Helper()
	if c.Status != status || c.ErrorCode != code {
		t.Fatalf("got %s %q (%s), want %s %q", c.Status, c.ErrorCode, c.ErrorMessage, status, code)
	}
}

func TestTheHealthLadderDecidesWhatIsOffered(t *testing.T) {
	r := newRig(t, model.Script(model.Say("ok")))
	for i, step := range []struct {
		status int32
		health core.Health
		tools  int
	}{
		{500, core.Degraded, 2}, {401, core.Offline, 0}, {403, core.Offline, 0}, {500, core.Degraded, 2},
		{500, core.Offline, 0}, {0, core.Online, 2}, {500, core.Degraded, 2},
	} {
		r.status.Store(step.status)
		s := r.probe()
		tools, _ := r.Calls.Tools(t.Context(), r.Admin)
		if s.Health != step.health || s.WrongKey != (step.status/100 == 4) || len(tools) != step.tools {
			t.Fatalf("step %d: %s, wrong key %t, %d tools", i, s.Health, s.WrongKey, len(tools))
		}
		if r.ask("hello"); r.model.Requests()[i].HasTool("tally_add") != (step.tools > 0) {
			t.Fatalf("step %d: the model's tools do not follow health", i)
		}
		if step.tools == 0 {
			wantCall(t, r.call("tally.get", "{}", ""), core.CallError, core.CodeConnectorOffline)
		}
	}
}

func skill(text string) fstest.MapFS {
	return fstest.MapFS{
		"SKILL.md": {Data: []byte("---\nname: connector-resource-tally\n---\n" + text)},
		"more.md":  {Data: []byte(text)},
		"run.sh":   {Data: []byte("true")},
	}
}

func TestANewSkillReplacesTheOldWhole(t *testing.T) {
	r := newRig(t, model.Script(model.Say("ok")))
	r.use(r.start(t, connector.Info{CardID: tallyID, Version: "1.1.0", Skill: skill("Count twice.")}))
	if s := r.probe(); s.Card.Connector.Version != "1.1.0" || len(s.Skill) != 2 ||
		s.Skill["more.md"] != "Count twice." {
		t.Fatalf("got version %s with %v", s.Card.Connector.Version, s.Skill)
	}
	if r.ask("hello"); !strings.Contains(r.model.Requests()[0].System, "Count twice.") {
		t.Fatal("the model was not told the Skill")
	}
	r.use(r.start(t, connector.Info{CardID: tallyID, Version: "1.2.0", Skill: skill("Count thrice.")}))
	r.broken.Store(new("/skill/more.md"))
	if s := r.probe(); s.Card.Connector.Version != "1.1.0" || !strings.Contains(s.Skill["SKILL.md"], "twice") ||
		!strings.Contains(s.LastError, "more.md") {
		t.Fatalf("half an update was taken: %s, %v, %s", s.Card.Connector.Version, s.Skill, s.LastError)
	}
}

func TestALoginSurvivesAConnectorThatStartsOnTheWrongState(t *testing.T) {
	r := newRig(t, nil)
	original := r.backend
	r.use(r.start(t, connector.Info{CardID: tallyID, Version: "1.0.0"}))
	original.Stop()
	wantCall(t, r.call("tally.get", "{}", ""), core.CallError, protocol.CodeNotAuthenticated)
	if all, err := r.Connections.List(t.Context(), r.Admin); err != nil || all[0].Status() != protocol.StatusExpired {
		t.Fatalf("got %+v, %v", all, err)
	}
	empty := r.backend
	original.Restart()
	r.use(original)
	empty.Stop()
	connectortest.Eventually(
		t,
		"the old login",
		func() bool { return r.call("tally.get", "{}", "").Status == core.CallOK },
	)
}

func TestTheResourceIsSettledBeforePolicy(t *testing.T) {
	r := newRig(t, nil)
	_, err := r.Rules.Add(t.Context(), r.Admin, core.Rule{Resource: "left", Action: core.Deny}, false)
	r.must(err)
	wantCall(t, r.call("tally.get", "{}", ""), core.CallDenied, core.CodeDenied)
	r.bind("right")
	wantCall(t, r.call("tally.get", "{}", ""), core.CallError, protocol.CodeInvalidArguments)
	wantCall(
		t,
		r.call("tally.get", `{"resource_key":"right","resource_key":"left"}`, ""),
		core.CallError,
		protocol.CodeInvalidArguments,
	)
	wantCall(t, r.call("tally.get", `{"resource_key":"right"}`, ""), core.CallOK, "")
	wantCall(
		t,
		r.call("tally_add", `{"resource_key":"right","pad":1}`, ""),
		core.CallError,
		protocol.CodeInvalidArguments,
	)
	if audit, err := r.Audit.List(
		t.Context(),
		r.Admin,
		core.AuditFilter{Action: core.ActionCall},
		core.Paging{},
	); err != nil ||
		len(audit.Items) != 5 {
		t.Fatalf("5 calls left %d audit rows, %v", len(audit.Items), err)
	}
}

func TestAnIdempotencyKeyRunsACallOnce(t *testing.T) {
	r := newRig(t, nil)
	r.allowAll()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			c, err := r.Calls.Run(
				t.Context(),
				r.Admin,
				call.Direct{ToolID: "tally_add", Source: core.SourceREST, IdempotencyKey: "k"},
			)
			if err != nil || string(c.Result) != `{"count":1}` {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	}
	callers.Wait()
	_, err := r.Calls.Run(
		t.Context(),
		r.Admin,
		call.Direct{ToolID: "tally_add", Arguments: []byte(`{"pad":"x"}`), IdempotencyKey: "k"},
	)
	if core.KindOf(err) != core.Conflict || r.count.Load() != 1 {
		t.Fatalf("got %v after %d writes", err, r.count.Load())
	}
}

func TestACallWhoseLinkDropsIsRepeatedUnderItsID(t *testing.T) {
	r := newRig(t, calling("tally_add", `{"hold":true}`))
	r.allowAll()
	r.post("add")
	<-r.held
	for _, disabled := range []bool{true, false} { // this ends the link, and then makes a new one
		_, err := r.Connectors.Update(t.Context(), r.Admin, tallyID, registry.Change{Disabled: &disabled})
		r.must(err)
	}
	close(r.release)
	if wantText(t, r.await(core.StateIdle), `{"count":1}`); r.count.Load() != 1 || len(r.held) != 0 {
		t.Fatalf("the write ran %d times", r.count.Load())
	}
}

func TestLoginsAreThrottled(t *testing.T) {
	r := newRig(t, nil)
	kinds := map[core.Kind]int{}
	for range 13 {
		_, err := r.Accounts.Login(t.Context(), " ADMIN ", "guess", "one address")
		kinds[core.KindOf(err)]++
	}
	_, err := r.Accounts.Login(t.Context(), "admin", "servertest-password", "another address")
	if kinds[core.Unauthorized] < 10 || kinds[core.TooMany] == 0 || err != nil {
		t.Fatalf("guesses gave %v, and the user's own login %v", kinds, err)
	}
}
