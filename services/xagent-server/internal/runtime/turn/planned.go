package turn

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const maxCallsInStep = 64

// plannedCalls gives each call of a step an id of our own, and returns the calls as they are stored.
func (t *turn) plannedCalls(calls []*xagentv1.ToolCall) []core.PlannedCall {
	var stored []core.PlannedCall
	for i, c := range calls {
		planned := core.PlannedCall{
			ID:        protocol.NewID("call"),
			ToolID:    c.GetToolId(),
			Arguments: c.GetArguments(),
			Invalid:   c.GetInvalid(),
		}
		if i >= maxCallsInStep {
			planned.Invalid = "this call did not run: one answer may hold at most 64 calls"
		}
		stored = append(stored, planned)
	}
	return stored
}
