package executor

import (
	"context"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor/builtin"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// ownSource is the server's own tools, which run in this process.
type ownSource struct {
	store *storage.Store
	fleet *fleet.Fleet
}

func (ownSource) find(_ context.Context, id string, _ core.ConnectorID) (fleet.Tool, bool, error) {
	t, found := builtin.Find(id)
	return t, found, nil
}

// settle has no connector and no resource to choose. The tools exist only in a session.
func (ownSource) settle(_ context.Context, _ storage.Reader, w *work) error {
	if w.SessionID == "" {
		return unknownTool(w)
	}
	return nil
}

func (ownSource) available(*work) error { return nil }

// describe has nothing to add, since the arguments hold no secret and say what the call does.
func (ownSource) describe(context.Context, *work, depth) (protocol.Description, error) {
	return protocol.Description{}, nil
}

func (s ownSource) prepare(_ context.Context, w *work) (attempt, error) {
	env := builtin.Env{Store: s.store, Fleet: s.fleet, Call: w.Call}
	return ownAttempt{env: env, arguments: w.RealArguments()}, nil
}

type ownAttempt struct {
	env       builtin.Env
	arguments json.RawMessage
}

// destination is not idempotent, so a call that has an effect is never repeated after a crash.
func (ownAttempt) destination() destination { return destination{} }

func (a ownAttempt) send(ctx context.Context) (json.RawMessage, error) {
	return builtin.Run(ctx, a.env, a.arguments)
}

// cancelEarlier has nothing to do, since an attempt ends with the process that made it.
func (ownAttempt) cancelEarlier() {}
