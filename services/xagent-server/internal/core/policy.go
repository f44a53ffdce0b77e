package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Question is a call as policy sees it.
type Question struct {
	User User
	// Tool is the id that users see. It starts with the Connector's id where the declared one was taken.
	Tool      string
	Connector ConnectorID
	Effect    protocol.Effect
	Resource  string
	// InSession, Shared and Granted describe the call's session, if it has one.
	InSession, Shared, Granted bool
}

// Grounds of a Verdict.
const (
	ByDefault      = "default"
	ByAdminRule    = "admin_rule"
	ByPersonalRule = "personal_rule"
	BySharing      = "shared_session"
	ByGrant        = "grant"
	ByDisabledUser = "disabled_user"
)

// Verdict is policy's answer, with what decided it.
type Verdict struct {
	Action    Action
	Approver  Approver
	Grantable bool
	Ground    string
	// Rule is set when the ground is a rule.
	Rule *Rule
}

// bulkReads are the reads that ask by default, because they take whole files out.
var bulkReads = []string{"db_export", "ssh_download"}

// Evaluate applies rules, which are in order. The first matching admin's rule, or else the default,
// is the floor. The user's first matching rule and a shared session can only tighten it.
//
// A tool that was renamed also answers to the id that it declared, but never gains by that:
// a rule that allows one connector's db_query does not allow another's.
func Evaluate(rules []Rule, q Question) Verdict {
	verdict := evaluate(rules, q, q.Tool)
	declared := declaredTool(q.Tool, q.Connector)
	if declared == q.Tool {
		return verdict
	}
	byEitherID := evaluate(rules, q, q.Tool, declared)
	if byEitherID.stricterThan(verdict) {
		return byEitherID
	}
	return verdict
}

// declaredTool returns the id that a connector gave its tool, from the id that users see.
func declaredTool(toolID string, connector ConnectorID) string {
	if connector == "" {
		return toolID
	}
	prefix := string(connector) + "."
	for strings.HasPrefix(toolID, prefix) {
		toolID = strings.TrimPrefix(toolID, prefix)
	}
	return toolID
}

// evaluate judges a call whose tool goes by toolIDs.
func evaluate(rules []Rule, q Question, toolIDs ...string) Verdict {
	if q.User.Disabled {
		return Verdict{Action: Deny, Ground: ByDisabledUser}
	}
	verdict := defaultVerdict(q)
	if rule := firstMatch(rules, "", q, toolIDs); rule != nil {
		verdict.applyAdminRule(rule)
	}
	if rule := firstMatch(rules, q.User.ID, q, toolIDs); rule != nil {
		verdict.applyPersonalRule(rule)
	}
	switch {
	case verdict.Action == Allow && q.Shared:
		verdict.decide(Ask, BySharing, nil)
	case verdict.Action == Ask && verdict.Grantable && q.Granted:
		verdict.decide(Allow, ByGrant, nil)
	}
	if verdict.Action != Ask {
		verdict.Grantable = false
	}
	return verdict
}

// defaultVerdict allows a read, unless it is a bulk read, and asks for everything else.
func defaultVerdict(q Question) Verdict {
	verdict := Verdict{Action: Ask, Approver: ByOwner, Grantable: q.InSession && !q.Shared, Ground: ByDefault}
	unqualified := q.Tool[strings.LastIndex(q.Tool, ".")+1:]
	if q.Effect == protocol.EffectRead && !slices.Contains(bulkReads, unqualified) {
		verdict.Action = Allow
	}
	return verdict
}

// firstMatch finds the first rule of an owner that applies to a call. The admins' rules have an empty owner.
func firstMatch(rules []Rule, ownerID UserID, q Question, toolIDs []string) *Rule {
	for i, rule := range rules {
		if rule.OwnerID == ownerID && rule.matchesCall(q, toolIDs) {
			return &rules[i]
		}
	}
	return nil
}

// applyAdminRule replaces the default, whether the rule is stricter or looser.
func (v *Verdict) applyAdminRule(rule *Rule) {
	v.decide(rule.Action, ByAdminRule, rule)
	v.Approver = cmp.Or(rule.Approver, ByOwner)
	if rule.NoGrant || v.Approver != ByOwner {
		v.Grantable = false
	}
}

// applyPersonalRule can only tighten the verdict.
func (v *Verdict) applyPersonalRule(rule *Rule) {
	if rule.Action.stricterThan(v.Action) {
		v.decide(rule.Action, ByPersonalRule, rule)
	}
	if rule.NoGrant {
		v.Grantable = false
	}
}

func (v *Verdict) decide(action Action, ground string, rule *Rule) {
	v.Action = action
	v.Ground = ground
	v.Rule = rule
}

// stricterThan compares verdicts by their actions, and two that ask by what an approval takes.
func (v Verdict) stricterThan(other Verdict) bool {
	if v.Action == Ask && other.Action == Ask {
		return v.approvalHurdle() > other.approvalHurdle()
	}
	return v.Action.stricterThan(other.Action)
}

// approvalHurdle ranks what an approval takes, from the least.
func (v Verdict) approvalHurdle() int {
	const (
		ownerOnce = iota
		ownerEachTime
		anotherPerson
	)
	switch {
	case v.Approver != ByOwner:
		return anotherPerson
	case !v.Grantable:
		return ownerEachTime
	}
	return ownerOnce
}
