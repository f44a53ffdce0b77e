package call

import (
	"context"
	"encoding/json"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Tools lists the tools that the user is offered: those of the user's connections whose connectors are not offline.
func (svc *Service) Tools(ctx context.Context, u core.User) ([]fleet.Tool, error) {
	connections, err := svc.store.Connections(ctx, u.ID)
	return svc.fleet.Offered(connections), err
}

// Direct is a call from outside a session.
type Direct struct {
	ToolID    string
	Arguments json.RawMessage
	// Source is core.SourceConsole, SourceREST or SourceMCP. A call from MCP joins an identical one that waits for approval.
	Source string
	// IdempotencyKey makes a repeat return the first call for 7 days. With another tool or other arguments it is core.Conflict.
	IdempotencyKey string
}

// Run runs a tool through the Executor, under policy and audit. A call that fails, is denied or
// waits for approval is returned with that status, not as an error. One with an effect that takes
// over 50 s comes back as running. The call has only its id, tool, resource, status and outcome filled in.
func (svc *Service) Run(ctx context.Context, u core.User, d Direct) (core.Call, error) {
	if err := core.CheckIdempotencyKey(d.IdempotencyKey); err != nil {
		return core.Call{}, err
	}
	outcome, err := svc.executor.Execute(ctx, Request{
		ID:             core.NewCallID(),
		UserID:         u.ID,
		ToolID:         core.Storable(d.ToolID),
		Arguments:      d.Arguments,
		Source:         d.Source,
		IdempotencyKey: core.StorableKey(d.IdempotencyKey),
	})
	if err != nil {
		return core.Call{}, err
	}
	c := outcome.Call
	c.ToolID = d.ToolID
	return c, nil
}

// Get finds one of the user's calls, for 7 days after its end. A read from MCP or a turn that needed no approval leaves only its audit row.
func (svc *Service) Get(ctx context.Context, u core.User, id core.CallID) (core.Call, error) {
	c, err := svc.store.Call(ctx, u.ID, id)
	if core.IsNotFound(err) {
		// The row of a read is written together with its audit row, a moment after its answer.
		if err := svc.store.ChainAudit(ctx); err != nil {
			return core.Call{}, err
		}
		return svc.store.Call(ctx, u.ID, id)
	}
	return c, err
}

// awaitCall returns a call once it has its outcome, or as it stands when ctx ends.
func (svc *Service) awaitCall(ctx context.Context, u core.User, id core.CallID) (c core.Call, err error) {
	err = svc.store.Await(ctx, storage.CallTopic(id), func() (done bool, err error) {
		c, err = svc.Get(context.WithoutCancel(ctx), u, id)
		return c.Status.Final(), err
	})
	return c, err
}

// GetByKey finds the call that the user made under an idempotency key.
func (svc *Service) GetByKey(ctx context.Context, u core.User, key string) (core.Call, error) {
	return svc.store.CallByKey(ctx, u.ID, core.StorableKey(key))
}

// MaxWait stays under the minute after which many proxies and MCP clients give up.
const MaxWait = 50 * time.Second

// Await returns a call once it has its outcome, or as it stands after wait, which MaxWait bounds, or when stop is closed.
func (svc *Service) Await(ctx context.Context, u core.User, id core.CallID, wait time.Duration, stop <-chan struct{}) (core.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, min(wait, MaxWait))
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return svc.awaitCall(ctx, u, id)
}
