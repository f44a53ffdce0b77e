package core

import (
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// PreviewRead is the read whose data a preview shows, as policy knows it. It is zero where a Card names none.
type PreviewRead struct {
	Tool          string          `json:"tool,omitempty"`
	DeclaredFirst bool            `json:"declared_first,omitempty"`
	Traits        protocol.Traits `json:"traits,omitzero"`
}

// OpenTo reports whether the rules let a user make the read unasked. That a bulk read asks by default
// does not count, since nobody has chosen to keep the data from the user.
func (p PreviewRead) OpenTo(u User, rules []Rule, connector ConnectorID, resource string) bool {
	if p.Tool == "" {
		return true
	}
	question := Question{
		User:          u,
		Tool:          p.Tool,
		DeclaredFirst: p.DeclaredFirst,
		Connector:     connector,
		Effect:        protocol.EffectRead,
		Resource:      resource,
		Traits:        p.Traits,
	}
	inPlaceOfTheDefault := []Rule{{Action: Allow}}
	return Evaluate(slices.Concat(rules, inPlaceOfTheDefault), question).Action == Allow
}

// MaySeePreview reports whether the reviewer may read the target's data in an approval's preview.
func (r Reviewer) MaySeePreview(a Approval) bool {
	mayRead := a.PreviewRead.OpenTo(r.User, r.Rules, a.ConnectorID, a.Resource)
	switch {
	case r.ID == a.UserID:
		return mayRead
	case !r.MayApprove(a):
		return false
	case a.Approver == BySecond:
		return mayRead && r.hasLoginFor(a)
	}
	return true // a rule names the admins
}
