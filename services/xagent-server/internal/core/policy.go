package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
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
	// BySecond is any user but the one who asked.
	BySecond Approver = "second"
)

// Admits reports whether u may approve a call of the user ownerID.
func (a Approver) Admits(u User, ownerID string) bool {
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
	ID string
	// OwnerID is empty for an admin's rule, and otherwise the user whose personal rule this is.
	OwnerID  string
	Position int
	Tool     string
	Effect   protocol.Effect
	Resource string
	User     string
	Action   Action
	// Approver and NoGrant are for an admin's rule that asks.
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
		return Errorf(Invalid, "a rule's action is allow, ask or deny")
	case !slices.Contains([]protocol.Effect{"", protocol.EffectRead, protocol.EffectWrite, protocol.EffectSend, protocol.EffectExec}, r.Effect):
		return Errorf(Invalid, "a rule's effect is read, write, send, exec, or empty for any")
	case !slices.Contains([]Approver{ByOwner, ByAdmin, BySecond}, r.Approver):
		return Errorf(Invalid, "a rule's approver is owner, admin or second")
	case max(len(r.Tool), len(r.Resource), len(r.User)) > maxPatternBytes:
		return Errorf(Invalid, "a rule's pattern has at most %d bytes", maxPatternBytes)
	case r.OwnerID != "" && r.Action == Allow:
		return Errorf(Invalid, "a personal rule can only tighten policy: choose ask or deny")
	case r.OwnerID != "" && (r.Approver != ByOwner || r.User != ""):
		return Errorf(Invalid, "only an admin's rule can name a user or another approver")
	}
	if r.Action != Ask {
		r.Approver, r.NoGrant = ByOwner, false
	}
	return nil
}

// Question is a call as policy sees it.
type Question struct {
	User     User
	Tool     string
	Effect   protocol.Effect
	Resource string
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
func Evaluate(rules []Rule, q Question) Verdict {
	v := Verdict{Action: Ask, Approver: ByOwner, Grantable: q.InSession && !q.Shared, Ground: ByDefault}
	if q.Effect == protocol.EffectRead && !slices.Contains(bulkReads, q.Tool[strings.LastIndex(q.Tool, ".")+1:]) {
		v.Action = Allow
	}
	if r := firstMatch(rules, "", q); r != nil {
		v.Action, v.Approver, v.Ground, v.Rule = r.Action, cmp.Or(r.Approver, ByOwner), ByAdminRule, r
		v.Grantable = v.Grantable && !r.NoGrant && v.Approver == ByOwner
	}
	if r := firstMatch(rules, q.User.ID, q); r != nil && slices.Index(strictness, r.Action) > slices.Index(strictness, v.Action) {
		v.Action, v.Ground, v.Rule = r.Action, ByPersonalRule, r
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

func firstMatch(rules []Rule, ownerID string, q Question) *Rule {
	for i, r := range rules {
		if r.OwnerID == ownerID && (r.Effect == "" || r.Effect == q.Effect) &&
			matches(r.Tool, q.Tool) && matches(r.Resource, q.Resource) && matches(r.User, q.User.Username) {
			return &rules[i]
		}
	}
	return nil
}

func matches(patterns, text string) bool {
	text = strings.ToLower(text)
	return patterns == "" || slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(patterns), func(r rune) bool { return r == ',' || r == '，' }),
		func(pattern string) bool { return glob(strings.TrimSpace(pattern), text) })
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
