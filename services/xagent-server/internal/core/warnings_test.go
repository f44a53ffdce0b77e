package core

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

var twins = Names{
	Tools: []NamedTool{
		{ID: "db_query", Connector: "first", Effect: protocol.EffectRead},
		{ID: "twin.db_query", Connector: "twin", Effect: protocol.EffectRead},
	},
	Users: []string{"ann", "bob", "cy"},
}

func TestAnAllowRuleDoesNotShieldARenamedTool(t *testing.T) {
	q := Question{User: owner, Tool: "twin.db_query", Connector: "twin", Effect: protocol.EffectRead}
	for _, denied := range []string{"db_*", "twin.db_query"} {
		rules := []Rule{{Tool: "db_query", Action: Allow}, {Tool: denied, Action: Deny}}
		if v := Evaluate(rules, q); v.Action != Deny {
			t.Errorf("with %s denied, the verdict is %s", denied, v.Action)
		}
		if warnings := Warnings(rules, twins)[1]; len(warnings) > 0 {
			t.Errorf("the rule that denies %s gets %v", denied, warnings)
		}
	}
}

func TestRulesForSingleUsersShadowOneForThemAll(t *testing.T) {
	for users, shadowed := range map[string]bool{"ann, bob": true, "ann, bob,": true, "ann, cy": false, "": false} {
		rules := []Rule{{User: "ann", Action: Allow}, {User: "bob", Action: Allow}, {User: users, Action: Deny}}
		if warnings := Warnings(rules, twins)[2]; (len(warnings) > 0) != shadowed {
			t.Errorf("the rule for %q gets %v", users, warnings)
		}
	}
}
