package turn

import (
	"encoding/json"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

// plannedCalls returns the calls of a model's step as they are stored.
func (t *turn) plannedCalls(calls []plan.Call) []core.PlannedCall {
	var stored []core.PlannedCall
	for i, c := range calls {
		if i >= core.MaxCallsInAnswer {
			c.Invalid = texts.English("call.too_many_in_answer")
		}
		stored = append(stored, t.plannedCall(c))
	}
	return stored
}

// plannedCall gives a call an id of our own. Arguments that may hold a secret are stored only sealed,
// until the Executor has learned from the connector which part of them can be shown.
func (t *turn) plannedCall(c plan.Call) core.PlannedCall {
	planned := core.PlannedCall{ID: core.NewCallID(), ToolID: c.ToolID, Arguments: c.Arguments, Invalid: c.Invalid}
	if core.TooDeep(c.Arguments) {
		planned.Arguments = json.RawMessage("{}")
		planned.Invalid = executor.ErrTooDeep.Message
		return planned
	}
	tool, _ := executor.FindTool(t.Fleet, c.ToolID)
	if !executor.MayHoldSecrets(tool) {
		return planned
	}
	planned.Arguments = redact.Withhold(c.Arguments, tool.PlainArguments)
	if c.Invalid == "" {
		planned.Sealed = t.Store.Sealer().Seal(c.Arguments, string(planned.ID))
	}
	return planned
}

// argumentsOf returns the real arguments of a call that has no result yet.
func (t *turn) argumentsOf(planned core.PlannedCall) (json.RawMessage, error) {
	if planned.Sealed == nil {
		return planned.Arguments, nil
	}
	return t.Store.Sealer().Open(planned.Sealed, string(planned.ID))
}
