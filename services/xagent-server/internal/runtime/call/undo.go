package call

import (
	"context"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// Undo asks that a change be undone. Source and IdempotencyKey are as in Direct.
type Undo struct {
	CallID         core.CallID
	Source         string
	IdempotencyKey string
}

// Undo runs the tool that undoes one of the user's own changes, as Run does. It is a call like any other,
// and joins an undo of the same change that has not ended. A call that never had an undo is core.Conflict.
// Whether the undo still works is for the connector to say.
func (svc *Service) Undo(ctx context.Context, u core.User, undo Undo) (core.Call, error) {
	change, err := svc.Get(ctx, u, undo.CallID)
	if err != nil {
		return core.Call{}, err
	}
	direct, found := UndoOf(svc.fleet, change)
	if !found {
		return core.Call{}, core.NewError(core.Conflict, "call.no_undo")
	}
	direct.Source = undo.Source
	direct.IdempotencyKey = undo.IdempotencyKey
	return svc.Run(ctx, u, direct)
}

// UndoOf gives the tool and the arguments of the call that undoes a change, if it has an undo.
func UndoOf(f *fleet.Fleet, change core.Call) (undo Direct, found bool) {
	undoer, found := undoerOf(f, change)
	if !found {
		return Direct{}, false
	}
	members := map[string]string{protocol.ArgUndoID: string(change.ID)}
	switch {
	case undoer.TakesResource:
		members[protocol.ArgResourceKey] = change.Resource
	case undoer.PickedByName:
		members[protocol.ArgResourceKey] = string(change.ConnectorID)
	}
	arguments, _ := json.Marshal(members) // texts always encode
	return Direct{ToolID: undoer.ID, Arguments: arguments}, true
}

// UndoState says whether a call can be undone.
type UndoState string

// Undo states.
const (
	NoUndo      UndoState = ""
	UndoOffered UndoState = "offered"
	// UndoOpen means that an undo waits for approval, or is running.
	UndoOpen UndoState = "open"
	UndoDone UndoState = "done"
)

// Undoing is how far the undo of a call has come.
type Undoing struct {
	State UndoState
	// By is the call that undoes it, if the State is UndoOpen or UndoDone.
	By core.Call
}

// Undoing tells whether the user can undo a call, or has. Another's call, or one that is gone, has NoUndo.
func (svc *Service) Undoing(ctx context.Context, u core.User, id core.CallID) (Undoing, error) {
	change, err := svc.store.Call(ctx, u.ID, id)
	if core.IsNotFound(err) {
		return Undoing{}, nil
	}
	if err != nil {
		return Undoing{}, err
	}
	if _, found := undoerOf(svc.fleet, change); !found {
		return Undoing{}, nil
	}
	undo, err := svc.store.UndoOf(ctx, change)
	switch {
	case core.IsNotFound(err) && change.FinishedAt <= svc.store.Clock.In(-tool.UndoLifetime):
		return Undoing{}, nil
	case core.IsNotFound(err):
		return Undoing{State: UndoOffered}, nil
	case err != nil:
		return Undoing{}, err
	case undo.Status.Final():
		return Undoing{State: UndoDone, By: undo}, nil
	}
	return Undoing{State: UndoOpen, By: undo.WithoutSealed()}, nil
}

// undoerOf finds the tool that undoes a call, if its result has an undo_id or if its outcome is not known.
func undoerOf(f *fleet.Fleet, change core.Call) (undoer fleet.Tool, found bool) {
	changer, _ := f.ToolOf(change.ConnectorID, change.ToolID)
	if changer.UndoneBy == "" {
		return fleet.Tool{}, false
	}
	var result struct {
		UndoID string `json:"undo_id"`
	}
	_ = json.Unmarshal(change.Result, &result) // a result of another shape has none
	if result.UndoID == "" && change.ErrorCode != protocol.CodeOutcomeUnknown {
		return fleet.Tool{}, false
	}
	return f.ToolOf(change.ConnectorID, changer.UndoneBy)
}
