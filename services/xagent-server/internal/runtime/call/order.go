package call

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Order places a call among the others of one answer of the model. A direct call has the zero value.
type Order struct {
	// Answer is the message that holds the calls, and Position counts them from 1.
	Answer   core.MessageID
	Position int
	// Ahead means that the call's turn has not come. If it needs an approval, that is recorded. Nothing runs.
	Ahead bool

	// Failed has the targets on which an earlier call did not succeed. A call with an effect on one does not run.
	Failed []Target
	// Changing has those that an earlier call has yet to change. An approval on one says so.
	Changing []Target
	// Deferred has those with an earlier call that was deferred. A call on one is not asked ahead either.
	Deferred []Target
}

// Target is where a call runs. Resource is empty for a tool that takes none.
type Target struct {
	ConnectorID core.ConnectorID
	Resource    string
}

// AnyResource is the Resource of a call whose arguments do not say which one it meant.
// If the call names no known tool either, its Target has no ConnectorID, and stands for all.
const AnyResource = "*"

// TargetOf returns where a call runs.
func TargetOf(c core.Call) Target { return Target{ConnectorID: c.ConnectorID, Resource: c.Resource} }

// Among reports whether the target is one of the others. The server's own tools have no target.
func (t Target) Among(others []Target) bool {
	return t.ConnectorID != "" && slices.ContainsFunc(others, t.isMeantBy)
}

func (t Target) isMeantBy(other Target) bool {
	if other.Resource == AnyResource {
		return other.ConnectorID == "" || other.ConnectorID.Kind() == t.ConnectorID.Kind()
	}
	return other == t
}
