package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"golang.org/x/text/unicode/norm"
)

// Action is what policy says of a call.
type Action string

// Actions, from the loosest.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

var strictness = []Action{Allow, Ask, Deny}

// Approver says whose yes an approval needs.
type Approver string

// Approvers.
const (
	ByOwner Approver = "owner"
	ByAdmin Approver = "admin"
	// BySecond is someone other than the user who asked: an admin, or a user who could make the call.
	BySecond Approver = "second"
)

// Admits reports whether u is the kind of person who may approve a call of the user ownerID.
// A second person needs more than that: see Reviewer.
func (a Approver) Admits(u User, ownerID UserID) bool {
	switch a {
	case ByAdmin:
		return u.IsAdmin()
	case BySecond:
		return u.ID != ownerID
	default:
		return u.ID == ownerID
	}
}

// Rule is one line of policy. Tool, Resource and User are patterns in which * stands for
// any text, letter case does not count, and commas separate alternatives. An empty field matches all.
type Rule struct {
	ID RuleID
	// OwnerID is empty for an admin's rule, and otherwise the user whose personal rule this is.
	OwnerID  UserID
	Position int
	Tool     string
	Effect   protocol.Effect
	Resource string
	User     string
	Action   Action
	// Approver is for an admin's rule that asks, and NoGrant for any rule that asks.
	Approver Approver
	NoGrant  bool
}

const maxPatternBytes = 1024

// Normalize cleans a rule as it was typed, and reports why it cannot be used.
func (r *Rule) Normalize() error {
	lower := func(s string) string { return strings.ToLower(Trim(s)) }
	r.Tool, r.Resource, r.User = Trim(r.Tool), Trim(r.Resource), lower(r.User)
	r.Effect, r.Action = protocol.Effect(strings.Trim(lower(string(r.Effect)), "*")), Action(lower(string(r.Action)))
	r.Approver = cmp.Or(Approver(lower(string(r.Approver))), ByOwner)
	switch {
	case !slices.Contains(strictness, r.Action):
		return NewError(Invalid, "rule.bad_action")
	case !slices.Contains([]protocol.Effect{"", protocol.EffectRead, protocol.EffectWrite, protocol.EffectSend, protocol.EffectExec}, r.Effect):
		return NewError(Invalid, "rule.bad_effect")
	case !slices.Contains([]Approver{ByOwner, ByAdmin, BySecond}, r.Approver):
		return NewError(Invalid, "rule.bad_approver")
	case max(len(r.Tool), len(r.Resource), len(r.User)) > maxPatternBytes:
		return NewError(Invalid, "rule.pattern_too_long", maxPatternBytes)
	case r.OwnerID != "" && r.Action == Allow:
		return NewError(Invalid, "rule.personal_allows")
	case r.OwnerID != "" && (r.Approver != ByOwner || r.User != ""):
		return NewError(Invalid, "rule.personal_names_others")
	case r.Action == Allow && (r.Approver != ByOwner || r.NoGrant):
		return NewError(Invalid, "rule.allow_with_approver")
	}
	if r.Action != Ask {
		r.Approver, r.NoGrant = ByOwner, false
	}
	return nil
}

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

// declaredTool is the id that the connector gave its tool.
func (q Question) declaredTool() string {
	id := q.Tool
	for q.Connector != "" && strings.HasPrefix(id, string(q.Connector)+".") {
		id = id[len(q.Connector)+1:]
	}
	return id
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
	declared := q.declaredTool()
	if declared == q.Tool {
		return verdict
	}
	if byEither := evaluate(rules, q, q.Tool, declared); byEither.strictness() > verdict.strictness() {
		return byEither
	}
	return verdict
}

// strictness orders verdicts by their action, and those that ask by what an approval takes.
func (v Verdict) strictness() int {
	level := 3 * slices.Index(strictness, v.Action)
	switch {
	case v.Action == Ask && v.Approver != ByOwner:
		return level + 2
	case v.Action == Ask && !v.Grantable:
		return level + 1
	}
	return level
}

func evaluate(rules []Rule, q Question, toolIDs ...string) Verdict {
	if q.User.Disabled {
		return Verdict{Action: Deny, Ground: ByDisabledUser}
	}
	v := Verdict{Action: Ask, Approver: ByOwner, Grantable: q.InSession && !q.Shared, Ground: ByDefault}
	if q.Effect == protocol.EffectRead && !slices.Contains(bulkReads, q.Tool[strings.LastIndex(q.Tool, ".")+1:]) {
		v.Action = Allow
	}
	if r := firstMatch(rules, "", q, toolIDs); r != nil {
		v.Action, v.Approver, v.Ground, v.Rule = r.Action, cmp.Or(r.Approver, ByOwner), ByAdminRule, r
		v.Grantable = v.Grantable && !r.NoGrant && v.Approver == ByOwner
	}
	personal := firstMatch(rules, q.User.ID, q, toolIDs)
	if personal != nil && slices.Index(strictness, personal.Action) > slices.Index(strictness, v.Action) {
		v.Action, v.Ground, v.Rule = personal.Action, ByPersonalRule, personal
	}
	if personal != nil && personal.NoGrant {
		v.Grantable = false
	}
	switch {
	case v.Action == Allow && q.Shared:
		v.Action, v.Ground, v.Rule = Ask, BySharing, nil
	case v.Action == Ask && v.Grantable && q.Granted:
		v.Action, v.Ground, v.Rule = Allow, ByGrant, nil
	}
	v.Grantable = v.Grantable && v.Action == Ask
	return v
}

func firstMatch(rules []Rule, ownerID UserID, q Question, toolIDs []string) *Rule {
	for i, r := range rules {
		if r.OwnerID == ownerID && r.matchesTool(q.Effect, toolIDs...) &&
			matches(r.Resource, q.Resource) && matches(r.User, q.User.Username) {
			return &rules[i]
		}
	}
	return nil
}

// matchesTool takes the id that users see, and perhaps the declared one, by which no rule allows.
func (r Rule) matchesTool(effect protocol.Effect, ids ...string) bool {
	if r.Effect != "" && r.Effect != effect {
		return false
	}
	if r.Action == Allow {
		ids = ids[:1]
	}
	return slices.ContainsFunc(ids, func(id string) bool { return matches(r.Tool, id) })
}

// alternatives splits a pattern at its commas.
func alternatives(patterns string) []string {
	all := strings.FieldsFunc(patterns, func(r rune) bool { return r == ',' || r == '，' })
	for i, pattern := range all {
		all[i] = strings.TrimSpace(pattern)
	}
	return all
}

func matches(patterns, text string) bool {
	if patterns == "" {
		return true
	}
	// Some letters have two spellings in Unicode, and a rule must match both.
	patterns, text = norm.NFC.String(strings.ToLower(patterns)), norm.NFC.String(strings.ToLower(text))
	return slices.ContainsFunc(alternatives(patterns), func(p string) bool { return glob(p, text) })
}

func glob(pattern, text string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	parts := strings.Split(pattern, "*")
	for _, part := range parts[:len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
