package turn

import (
	"context"
	"encoding/json"
	"slices"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxCallsInStep = 64

// plannedCalls returns the calls of a model's step as they are stored.
func (t *turn) plannedCalls(calls []*xagentv1.ToolCall) []core.PlannedCall {
	var stored []core.PlannedCall
	for i, c := range calls {
		invalid := c.GetInvalid()
		if i >= maxCallsInStep {
			invalid = texts.English("call.too_many_in_answer")
		}
		stored = append(stored, t.plannedCall(c.GetToolId(), c.GetArguments(), invalid))
	}
	return stored
}

// plannedCall gives a call an id of our own. Arguments that may hold a secret are stored only sealed,
// until the Executor has learned from the connector which part of them can be shown.
func (t *turn) plannedCall(toolID string, arguments json.RawMessage, invalid string) core.PlannedCall {
	planned := core.PlannedCall{ID: core.NewCallID(), ToolID: toolID, Arguments: arguments, Invalid: invalid}
	if core.TooDeep(arguments) {
		planned.Arguments, planned.Invalid = json.RawMessage("{}"), executor.ErrTooDeep.Message
		return planned
	}
	tool, _ := executor.FindTool(t.Fleet, toolID)
	if !executor.MayHoldSecrets(tool) {
		return planned
	}
	planned.Arguments = redact.Withhold(arguments, tool.PlainArguments)
	if invalid == "" {
		planned.Sealed = t.Store.Sealer().Seal(arguments, string(planned.ID))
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

// dropSealed erases the real arguments of a call that has its result. It reports whether they held a secret.
func (t *turn) dropSealed(ctx context.Context, tx *storage.Tx, planned core.PlannedCall) (heldSecret bool, err error) {
	if planned.Sealed == nil {
		return false, nil
	}
	isIt := func(c core.PlannedCall) bool { return c.ID == planned.ID }
	at := slices.IndexFunc(t.messages, func(m core.Message) bool { return slices.ContainsFunc(m.Calls, isIt) })
	// Read again, because the Executor has rewritten it.
	m, err := tx.Message(ctx, t.session.ID, t.messages[at].Seq)
	if err != nil {
		return false, err
	}
	stored := &m.Calls[slices.IndexFunc(m.Calls, isIt)]
	stored.Sealed = nil
	return redact.HasPlaceholder(stored.Arguments), tx.SaveMessage(ctx, m)
}
