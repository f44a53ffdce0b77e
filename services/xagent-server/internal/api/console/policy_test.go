package console_test

import (
	"context"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// box is a connector whose tool reports its text as its operation, and which offers a ready rule.
type box struct {
	runtime *connector.Runtime
	// harmless is what the ready rule lists. With nothing in it, none is offered.
	harmless atomic.Pointer[[]string]
}

func (b *box) Offer() connector.Offer {
	traits := protocol.Traits{ReportsOperations: true, ReportsRows: true}
	run := tool.New(tool.Spec{ID: "box_run", Effect: protocol.EffectExec, Traits: traits}, echo)
	describe := func(_ context.Context, _ *tool.Call, in noteArgs) (protocol.Description, error) {
		return protocol.Description{Summary: "Run it", Operations: []string{in.Text}}, nil
	}
	offer := connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "form", Type: protocol.FlowNone}, Run: openLogin}},
		Tools: []tool.Tool{tool.Describable(run, describe)},
	}
	if harmless := *b.harmless.Load(); len(harmless) > 0 {
		offer.ReadyRules = []protocol.ReadyRule{
			{ID: "looks", Title: "Harmless looks", Description: markup, ToolID: "box_run", Operations: harmless},
		}
	}
	return offer
}

func openLogin(context.Context, *connector.Login) (connector.Grant, error) {
	return connector.Grant{}, nil
}

// addBox registers a box, and returns the function that changes what its ready rule lists.
func addBox(s *site, harmless ...string) (offer func(...string)) {
	b := &box{}
	b.harmless.Store(&harmless)
	c := connectortest.Start(s.t, connector.Definition[struct{}]{
		Info: connector.Info{
			CardID:       "resource.box",
			Name:         "Box",
			Version:      "1.0.0",
			Translations: map[string]map[string]string{"zh-CN": {"Harmless looks": "无害的查看"}},
		},
		Command:    "box",
		ConfigRoot: "box_connector",
		New: func(rt *connector.Runtime, _ struct{}) (connector.Service, error) {
			b.runtime = rt
			return b, nil
		},
	}, "")
	s.AddConnector(c.URL, connectortest.APIKey)
	return func(harmless ...string) {
		b.harmless.Store(&harmless)
		must(s.t, b.runtime.Refresh())
		s.admin.post("/connectors/resource.box/probe").leads()
	}
}

func boxTrial(operations, rows string) string {
	return "/policy?" + url.Values{"tool": {"box_run"}, "operations": {operations}, "rows": {rows}}.Encode()
}

const (
	allowed = "<strong>Allow</strong> ·"
	asked   = "<strong>Ask</strong> ·"
	denied  = "<strong>Deny</strong> ·"
)

func TestRulesOnOperationsAndRowsInTheFormAndTheTester(t *testing.T) {
	s := start(t)
	addBox(s)
	const newRule = "/policy/rules/new"
	s.admin.post(newRule, "operation", "rm", "over_rows", "1", "then", "allow").is(422, "asks or denies", `value="rm"`)
	s.admin.post(newRule, "over_rows", "many", "then", "ask").is(422, "whole number")
	s.admin.post(newRule, "over_rows", "-1", "then", "ask").is(422, "from 0 to")
	s.admin.post(newRule, "operation", " , ", "then", "deny").is(422, "one line")
	s.admin.post(newRule, "operation", "rm, "+markup, "then", "deny").leads()
	s.admin.post(newRule, "over_rows", "1,000", "then", "ask", "approver", "admin").leads()
	s.admin.post(newRule, "tool", "box_run", "then", "allow").leads()
	s.admin.post(newRule, "tool", "note_write", "operation", "x", "then", "deny").leads()

	s.admin.get(boxTrial("ls\r\n\r\ndf", "5")).is(200, allowed, "Stricter above", "none of its tools reports")
	s.admin.get(boxTrial("ls\r\nrm -rf x", "5")).is(200, denied+" Admin rule 1")
	s.admin.get(boxTrial("ls", "")).is(200, asked+" Admin rule 2")
	s.admin.get(boxTrial("", "5")).is(200, denied, "What is not known")
	s.admin.get(boxTrial("sudo ls", "5")+"&verbatim=on").is(200, denied)
	s.admin.get("/policy?tool=note_write&operations=x").is(200, asked, "reports no operations")
	s.admin.get("/audit?kind=rule.add").is(200, "over_rows=1000", "operation=")

	connection := s.admin.post("/connect/resource.box", "flow", "form").leads()
	s.admin.get(connection).is(200, "Depends on the call", "Nothing is denied")
}

func TestAReadyRuleStaysAsItWasShown(t *testing.T) {
	s := start(t)
	offer := addBox(s, "df -h", "ps -o pid,comm")
	_, token := s.AddUser("bob", core.RoleUser)
	const (
		rule     = "/policy/ready/resource.box:looks"
		revision = `(?s)looks/on".*?name="revision" value="([^"]+)`
	)
	shown := s.admin.get(boxTrial("df -h", "")).is(200, asked, "<code>ps -o pid,comm</code>").find(revision)
	s.as(token).get("/policy").is(200, "Harmless looks").lacks("Switch on")
	s.admin.post(rule+"/on", "revision", shown).leads()
	s.admin.post(rule+"/on", "revision", shown).leads()
	s.admin.post("/policy/rules/new", "tool", "note_read", "then", "deny").leads()
	s.admin.get("/policy?tool=note_read").is(200, "Admin rule 1 decides")
	s.admin.get(boxTrial("ps -o pid,comm", "")).is(200, allowed+" A ready rule decides")
	s.admin.get("/audit?kind=rule.add").is(200, "ready rule resource.box:looks")

	offer("df -h", "reboot")
	s.admin.await("/policy", "Take the new list")
	s.admin.post(rule+"/on", "revision", shown).is(409, "read it again")
	shown = s.admin.get(boxTrial("reboot", "")).is(200, asked).find(revision)
	s.admin.post(rule+"/on", "revision", shown).leads()
	s.admin.get(boxTrial("reboot", "")).is(200, allowed).lacks("Take the new list")
	inChinese, err := s.Rules.ReadyRules(t.Context(), core.Chinese)
	must(t, err)
	if len(inChinese) != 2 || inChinese[1].Title != "无害的查看" {
		t.Errorf("the ready rules are %+v", inChinese)
	}

	offer()
	s.admin.await("/policy", "No connector offers this rule")
	s.admin.post(rule + "/off").leads()
	s.admin.get(boxTrial("df -h", "")).is(200, asked).lacks("resource.box:looks")
	s.admin.post(rule + "/on").is(404)
}
