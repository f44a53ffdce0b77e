// Package builtin has the server's own tools. Only the Executor runs them, under the same policy, approvals and
// audit as a connector's. To add some, write them with newTool, list them in all, and reserve their ids in the fleet.
package builtin

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Env is what a tool works with. Policy has allowed the Call, and its arguments fit the tool's schema.
type Env struct {
	Store *storage.Store
	Fleet *fleet.Fleet
	Call  core.Call
}

// all has every tool, in the order in which a model is offered them.
var all = sync.OnceValue(func() []tool.Tool {
	return slices.Concat(fileTools(), skillTools())
})

// Tools lists the tools as users and models see them. The caller must not change the list.
var Tools = sync.OnceValue(func() []fleet.Tool {
	var tools []fleet.Tool
	for _, t := range all() {
		tools = append(tools, fleet.NewTool(t.Declaration(), "", false))
	}
	return tools
})

// Find returns one of Tools.
func Find(id string) (fleet.Tool, bool) {
	for _, t := range Tools() {
		if t.ID == id {
			return t, true
		}
	}
	return fleet.Tool{}, false
}

// Run runs the tool that the call names. A *protocol.Error is the tool's answer, and any other error is the server's.
func Run(ctx context.Context, env Env, arguments json.RawMessage) (json.RawMessage, error) {
	for _, t := range all() {
		if t.ID == env.Call.ToolID {
			return t.Run(context.WithValue(ctx, envKey{}, env), &tool.Call{}, arguments)
		}
	}
	return nil, core.WireError(protocol.CodeToolNotFound, "call.unknown_tool", env.Call.ToolID)
}

// envKey carries the Env through the kit's tool.Tool, which has no place for it.
type envKey struct{}

// newTool is tool.New for a function that takes an Env.
func newTool[In, Out any](spec tool.Spec, run func(context.Context, Env, In) (Out, error)) tool.Tool {
	return tool.New(spec, func(ctx context.Context, _ *tool.Call, in In) (Out, error) {
		return run(ctx, ctx.Value(envKey{}).(Env), in)
	})
}
