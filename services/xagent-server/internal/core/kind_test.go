package core

import (
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// listing is a connector whose Card lists these keys.
func listing(id ConnectorID, keys ...string) Connector {
	var flow protocol.AuthFlow
	for _, key := range keys {
		flow.Resources = append(flow.Resources, protocol.Resource{Key: key})
	}
	return Connector{ID: id, Card: &protocol.Card{ID: id.Kind(), AuthFlows: []protocol.AuthFlow{flow}}}
}

func wantKeys(t *testing.T, c Connector, want ...string) {
	t.Helper()
	var shown []string
	for _, r := range c.ListedResources() {
		key := c.ShownKey(r.Key)
		shown = append(shown, key)
		if c.ID.OwnKey(key) != r.Key {
			t.Errorf("%q does not lead back to %q", key, r.Key)
		}
	}
	if !slices.Equal(shown, want) {
		t.Errorf("%s shows %q, want %q", c.ID, shown, want)
	}
}

func TestAKeyStaysWithTheConnectorThatListedItFirst(t *testing.T) {
	first := listing("db", "sales", "crm") // as release 0.1 stored it, with no claims
	eu := listing("db@eu", "sales", "CRM", "hr", "root@eu")
	eu.ClaimKeys([]Connector{first, listing("ssh", "hr")})
	wantKeys(t, first, "sales", "crm")
	wantKeys(t, eu, "sales@eu", "CRM@eu", "hr", "root@eu@eu")

	first.ClaimKeys([]Connector{first, eu})
	first.Card = listing("db", "hr").Card
	first.ClaimKeys([]Connector{first, eu})
	wantKeys(t, first, "hr@db")

	us := listing("db@us", "sales")
	us.ClaimKeys([]Connector{first, eu})
	wantKeys(t, us, "sales@us") // though the first has dropped it for now

	eu.ClaimKeys([]Connector{eu})
	wantKeys(t, eu, "sales@eu", "CRM@eu", "hr", "root@eu@eu")
}

func TestAConnectorsNameFitsIntoIDsAndPatterns(t *testing.T) {
	for typed, want := range map[string]ConnectorID{" West  Coast ": "db@west-coast", "华东_2": "db@华东_2"} {
		name, err := CleanConnectorName(typed)
		if id := LaterConnectorID("db", name); err != nil || id != want {
			t.Errorf("%q gives %q, %v", typed, id, err)
		}
	}
	for _, typed := range []string{"a@b", "a,b", "a*", "a/b", "a.b", strings.Repeat("x", maxNameRunes+1)} {
		if _, err := CleanConnectorName(typed); !HasCode(err, "connector.bad_name") {
			t.Errorf("%q gives %v", typed, err)
		}
	}
}

func TestRulesOverTwoConnectorsOfAKind(t *testing.T) {
	onFirst := Question{User: owner, Tool: "write", Connector: "db", Effect: protocol.EffectWrite, Resource: "sales"}
	onEU := onFirst
	onEU.Connector = "db@eu"
	onEU.Resource = "sales@eu"
	for name, c := range map[string]struct {
		rules     []Rule
		first, eu Action
	}{
		"deny on the bare key":    {[]Rule{{Resource: "sales", Action: Deny}}, Deny, Deny},
		"ask on the bare key":     {[]Rule{{Resource: "sales", Action: Ask}, allowAll}, Ask, Ask},
		"a personal rule on it":   {[]Rule{allowAll, {OwnerID: owner.ID, Resource: "sales", Action: Deny}}, Deny, Deny},
		"allow on the bare key":   {[]Rule{{Resource: "sales", Action: Allow}}, Allow, Ask},
		"ask never loosens":       {[]Rule{{Resource: "sales", Action: Ask}, {Action: Deny}}, Ask, Deny},
		"deny on the later key":   {[]Rule{{Resource: "sales@eu", Action: Deny}}, Ask, Deny},
		"an exception before it":  {[]Rule{{Resource: "*@eu", Action: Allow}, {Action: Deny}}, Deny, Allow},
		"an allow that is older":  {[]Rule{{Action: Allow, NotFor: []ConnectorID{"db@eu"}}}, Allow, Ask},
		"the first connector":     {[]Rule{{Connector: "db", Action: Allow}}, Allow, Ask},
		"the later one by its id": {[]Rule{{Connector: "db@eu", Action: Deny}}, Ask, Deny},
		"and by its name":         {[]Rule{{Connector: "EU", Action: Deny}}, Ask, Deny},
		"the whole kind":          {[]Rule{{Connector: "db*", Action: Allow}}, Allow, Allow},
	} {
		first, eu := Evaluate(c.rules, onFirst).Action, Evaluate(c.rules, onEU).Action
		if first != c.first || eu != c.eu {
			t.Errorf("%s: got %s and %s, want %s and %s", name, first, eu, c.first, c.eu)
		}
	}
}

func TestOnlyARuleThatTightensGoesByAKeysOtherSpelling(t *testing.T) {
	q := Question{User: owner, Tool: "write", Connector: "db@eu", Effect: protocol.EffectWrite, Resource: "hr"}
	for _, c := range []struct {
		rule Rule
		want Action
	}{
		{Rule{Resource: "hr@eu", Action: Deny}, Deny},
		{Rule{Resource: "*@eu", Action: Deny}, Deny},
		{Rule{Resource: "hr@us", Action: Deny}, Ask},
		{Rule{Resource: "hr@eu", Action: Allow}, Ask},
	} {
		if got := Evaluate([]Rule{c.rule}, q).Action; got != c.want {
			t.Errorf("%s on %s: got %s", c.rule.Action, c.rule.Resource, got)
		}
	}
}

func TestARuleOnTheBareKeyNamesTheApproverForBothConnectors(t *testing.T) {
	rules := []Rule{{Resource: "sales", Action: Ask, Approver: ByAdmin}, {Action: Ask, Approver: BySecond}}
	q := Question{User: owner, Tool: "write", Connector: "db@eu", Effect: protocol.EffectWrite, Resource: "sales@eu"}
	if got := Evaluate(rules, q).Approver; got != ByAdmin {
		t.Errorf("the approver is %s", got)
	}
}

func TestRulesKeepTheirMeaningWhenAToolIsRenamed(t *testing.T) {
	older := Question{User: owner, Tool: "a.put", DeclaredFirst: true, Connector: "a", Effect: protocol.EffectWrite}
	newer := Question{User: owner, Tool: "b.put", Connector: "b@eu", Effect: protocol.EffectWrite}
	alone := Question{User: owner, Tool: "put", Connector: "b", Effect: protocol.EffectWrite}
	for name, c := range map[string]struct {
		rule Rule
		q    Question
		want Action
	}{
		"allow stays with the older": {Rule{Tool: "put", Action: Allow}, older, Allow},
		"and does not spread":        {Rule{Tool: "put", Action: Allow}, newer, Ask},
		"deny does":                  {Rule{Tool: "put", Action: Deny}, newer, Deny},
		"deny outlasts the clash":    {Rule{Tool: "b.put", Action: Deny}, alone, Deny},
	} {
		if got := Evaluate([]Rule{c.rule}, c.q).Action; got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
