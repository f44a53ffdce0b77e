package app

import (
	"context"
	"encoding/json"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/rpc"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxKeyBytes = 256

func checkKey(key string) error {
	if len(key) > maxKeyBytes {
		return core.NewError(core.Invalid, "request.idempotency_key_too_long", maxKeyBytes)
	}
	return nil
}

// Tools lists the tools that the user is offered: those of the user's connections whose connectors are not offline.
func (a *App) Tools(ctx context.Context, u core.User) ([]fleet.Tool, error) {
	connections, err := a.store.Connections(ctx, u.ID)
	return a.fleet.Offered(connections), err
}

// DirectCall is a call from outside a session.
type DirectCall struct {
	ToolID    string
	Arguments json.RawMessage
	// Source is core.SourceConsole, SourceREST or SourceMCP. A call from MCP joins an identical one that waits for approval.
	Source string
	// IdempotencyKey makes a repeat return the first call for 7 days. With another tool or other arguments it is core.Conflict.
	IdempotencyKey string
}

// CallTool runs a tool through the Executor, under policy and audit. A call that fails, is denied or
// waits for approval is returned with that status, not as an error. One with an effect that takes
// over 50 s comes back as running. The call has only its id, tool, resource, status and outcome filled in.
func (a *App) CallTool(ctx context.Context, u core.User, d DirectCall) (core.Call, error) {
	if err := checkKey(d.IdempotencyKey); err != nil {
		return core.Call{}, err
	}
	resp, err := a.parts.Executor.Execute(ctx, &xagentv1.ExecuteRequest{
		CallId:         string(core.NewCallID()),
		UserId:         string(u.ID),
		ToolId:         core.Storable(d.ToolID),
		Arguments:      d.Arguments,
		Source:         d.Source,
		IdempotencyKey: core.StorableKey(d.IdempotencyKey),
	})
	if err != nil {
		return core.Call{}, rpc.FromStatus(err)
	}
	c := executor.CallOf(resp)
	c.ToolID = d.ToolID
	return c, nil
}

// Call finds one of the user's calls, for 7 days after its end. A read from MCP or a turn that needed no approval leaves only its audit row.
func (a *App) Call(ctx context.Context, u core.User, id core.CallID) (core.Call, error) {
	c, err := a.store.Call(ctx, u.ID, id)
	if core.IsNotFound(err) {
		a.store.Flush()
		return a.store.Call(ctx, u.ID, id)
	}
	return c, err
}

// awaitCall returns a call once it has its outcome, or as it stands when ctx ends.
func (a *App) awaitCall(ctx context.Context, u core.User, id core.CallID) (c core.Call, err error) {
	err = a.await(ctx, storage.CallTopic(id), func() (done bool, err error) {
		c, err = a.Call(context.WithoutCancel(ctx), u, id)
		return c.Status.Final(), err
	})
	return c, err
}

// CallByKey finds the call that the user made under an idempotency key.
func (a *App) CallByKey(ctx context.Context, u core.User, key string) (core.Call, error) {
	return a.store.CallByKey(ctx, u.ID, core.StorableKey(key))
}
