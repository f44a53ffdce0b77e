package console

import (
	"cmp"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/policy"
)

// The ids under which the form of a rule that does not exist yet is reached.
const (
	newAdminRule    = "new"
	newPersonalRule = "new-personal"
)

// trial is the tester's answer.
type trial struct {
	policy.TrialResult
	problem string
}

func showPolicy(v *visit) (*page, error) {
	admin, personal, err := v.services.Rules.List(v.ctx, v.user)
	if err != nil {
		return nil, err
	}
	warnings, err := v.services.Rules.Warnings(v.ctx, v.user)
	if err != nil {
		return nil, err
	}
	var answer *trial
	if tool := v.query("tool"); tool != "" {
		answer = &trial{}
		answer.TrialResult, err = v.services.Rules.Test(v.ctx, v.user, policy.Trial{ToolID: tool, Resource: v.query("resource"),
			Effect: protocol.Effect(v.query("effect")), Username: v.query("user"), Shared: v.query("shared") != ""})
		if err != nil {
			v.services.LogFailure("console", err)
			answer.problem = v.explain(err)
		}
	}
	return &page{title: v.t("ui.common.policy"), section: "/policy", body: v.policyPage(admin, personal, warnings, answer)}, nil
}

func (v *visit) ground(verdict core.Verdict) string {
	switch verdict.Ground {
	case core.ByAdminRule:
		return v.t("ui.policy.admin_rule_decides", verdict.Rule.Position)
	case core.ByPersonalRule:
		return v.t("ui.policy.personal_rule_decides", verdict.Rule.Position)
	case core.ByDisabledUser:
		return v.t("ui.policy.user_disabled")
	case core.BySharing:
		return v.t("ui.policy.asks_for_stranger")
	}
	return v.t("ui.policy.default_decides")
}

// knownNames lists the tools and resources of the catalog, for suggesting them.
func (v *visit) knownNames() (tools, resources []string) {
	for _, o := range v.services.Connections.Catalog() {
		for _, t := range o.Tools {
			tools = append(tools, t.ID)
		}
		for _, f := range o.Card.AuthFlows {
			for _, r := range f.Resources {
				resources = append(resources, r.Key)
			}
		}
	}
	slices.Sort(resources)
	return tools, slices.Compact(resources)
}

func showRule(v *visit) (*page, error) {
	admin, personal, err := v.services.Rules.List(v.ctx, v.user)
	all := slices.Concat(admin, personal, []core.Rule{{ID: newAdminRule, Action: core.Ask}, {ID: newPersonalRule, OwnerID: v.user.ID, Action: core.Ask}})
	i := slices.IndexFunc(all, func(r core.Rule) bool { return r.ID == core.RuleID(v.path("rule")) })
	if err != nil || i < 0 {
		return nil, cmp.Or(err, core.NewError(core.NotFound, "rule.not_found"))
	}
	r := all[i]
	if r.OwnerID == "" && !v.user.IsAdmin() {
		return nil, core.NewError(core.Forbidden, "user.admin_only")
	}
	title := pick(r.OwnerID == "", v.t("ui.policy.admin_rule"), v.t("ui.policy.personal_rule"))
	return &page{title: title, section: "/policy", url: link("policy", "rules", string(r.ID)), body: v.rulePage(title, r)}, nil
}

func saveRule(v *visit) (p *page, err error) {
	r := core.Rule{ID: core.RuleID(v.path("rule")), Tool: v.field("tool"), Effect: protocol.Effect(v.field("effect")), Resource: v.field("resource"),
		User: v.field("user"), Action: core.Action(v.field("then")), Approver: core.Approver(v.field("approver")), NoGrant: v.checked("no_grant")}
	if r.ID == newAdminRule || r.ID == newPersonalRule {
		r, err = v.services.Rules.Add(v.ctx, v.user, r, r.ID == newPersonalRule)
	} else {
		r, err = v.services.Rules.Update(v.ctx, v.user, r)
	}
	if err != nil {
		return nil, err
	}
	warnings, err := v.services.Rules.Warnings(v.ctx, v.user)
	if len(warnings[r.ID]) > 0 {
		return done("/policy#"+string(r.ID), "ui.done.saved_with_warning"), err
	}
	return done("/policy", "ui.done.saved"), err
}

func moveRule(v *visit) (*page, error) {
	return redirect("/policy#" + v.path("rule")), v.services.Rules.Move(v.ctx, v.user, core.RuleID(v.path("rule")), pick(v.field("direction") == "up", -1, 1))
}

func deleteRule(v *visit) (*page, error) {
	return done("/policy", "ui.done.rule_deleted"), v.services.Rules.Delete(v.ctx, v.user, core.RuleID(v.path("rule")))
}
