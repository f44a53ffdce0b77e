package mcp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

var callResultTool = &sdk.Tool{
	Name:  fleet.CallResult,
	Title: "Wait for a call's outcome",
	Description: "Waits for the outcome of a call that returned the status waiting_approval or running, " +
		"and returns what that tool would have. If the wait ends first, it returns the status again.",
	InputSchema: json.RawMessage(`{"type":"object","required":["id"],"properties":{` +
		`"id":{"type":"string","description":"The id that the call returned."},` +
		`"wait_seconds":{"type":"number","minimum":0,"maximum":50,` +
		`"description":"How long to wait: 25 by default."}}}`),
	Annotations: &sdk.ToolAnnotations{
		ReadOnlyHint:    true,
		IdempotentHint:  true,
		DestructiveHint: new(false),
		OpenWorldHint:   new(false),
	},
}

func (h *handler) listTools(c caller) (sdk.Result, error) {
	offered, err := h.services.Calls.Tools(c.r.Context(), c.user)
	if err != nil {
		return nil, h.failure(c.r.Context(), err)
	}
	tools := make([]*sdk.Tool, 0, len(offered)+1)
	for _, t := range offered {
		tools = append(tools, declare(t))
	}
	tools = append(tools, callResultTool)
	return &sdk.ListToolsResult{Tools: tools, Cacheable: sdk.Cacheable{CacheScope: "private"}}, nil
}

// declare gives no output schema, because any call may answer waiting_approval instead.
func declare(t fleet.Tool) *sdk.Tool {
	effect := cmp.Or(t.Effect, protocol.EffectWrite)
	reads := effect == protocol.EffectRead
	return &sdk.Tool{
		Name:        t.ID,
		Title:       t.Title,
		Description: t.Description,
		InputSchema: t.InputSchema,
		Meta:        sdk.Meta{"xagent/effect": effect},
		Annotations: &sdk.ToolAnnotations{
			Title:           t.Title,
			ReadOnlyHint:    reads,
			IdempotentHint:  reads,
			DestructiveHint: new(!reads && effect != protocol.EffectSend),
			OpenWorldHint:   new(true),
		},
	}
}
