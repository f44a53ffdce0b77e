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
	// Tool is the id that users see. It starts with the Card id where connectors of two kinds declare the same one.
	Tool string
	// DeclaredFirst is as in NamedTool.
	DeclaredFirst bool
	Connector     ConnectorID
	Effect        protocol.Effect
	Resource      string
	// InSession, Shared and Granted describe the call's session, if it has one.
	InSession, Shared, Granted bool
	// Traits is what the Card says of the tool, and Facts what the connector has said of this call.
	Traits protocol.Traits
	Facts  Facts
}

func (q Question) namedTool() NamedTool {
	return NamedTool{ID: q.Tool, DeclaredFirst: q.DeclaredFirst, Connector: q.Connector, Effect: q.Effect}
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
	// MaxRows is set if the verdict rests on the call's count: with more rows than this, it would be stricter.
	MaxRows *int64
}

// bulkReads are the reads that ask by default, because they take whole files out.
var bulkReads = []string{"db_export", "ssh_download"}

// Evaluate applies rules, which are in order. The first matching admin's rule, or else the default,
// is the floor. The user's first matching rule and a shared session can only tighten it.
//
// A tool or a resource that was renamed also answers to what its connector calls it, but never gains by that:
// a rule that denies sales also denies sales@eu, and one that allows sales does not allow it.
func Evaluate(rules []Rule, q Question) Verdict {
	verdict := evaluate(rules, q, false)
	renamed := q.namedTool().declaredID() != q.Tool || q.Connector.otherSpelling(q.Resource) != q.Resource
	if !renamed {
		return verdict
	}
	byOwnNames := evaluate(rules, q, true)
	if verdict.stricterThan(byOwnNames) {
		return verdict
	}
	return byOwnNames // also on a tie, since its rule comes first and may name another approver
}

// Leading picks the verdict that stands for a call to several connectors at once: the strictest that does not deny,
// since a connector that is denied is only left out. It returns the verdict's index.
func Leading(verdicts []Verdict) int {
	lead := 0
	for i, v := range verdicts {
		if v.Action != Deny && (verdicts[lead].Action == Deny || v.stricterThan(verdicts[lead])) {
			lead = i
		}
	}
	return lead
}

func evaluate(rules []Rule, q Question, byOwnNames bool) Verdict {
	if q.User.Disabled {
		return Verdict{Action: Deny, Ground: ByDisabledUser}
	}
	verdict := defaultVerdict(q)
	if rule := firstMatch(rules, "", q, byOwnNames); rule != nil {
		verdict.applyAdminRule(rule)
	}
	if rule := firstMatch(rules, q.User.ID, q, byOwnNames); rule != nil {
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
func firstMatch(rules []Rule, ownerID UserID, q Question, byOwnNames bool) *Rule {
	for i, rule := range rules {
		if rule.OwnerID == ownerID && rule.matchesCall(q, byOwnNames) {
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
