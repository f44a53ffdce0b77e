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

// source is where tools come from, and where their calls run. Policy, approvals, records, retries and audit are
// the Executor's, so a source has none of them. Its methods may be called for many calls at once.
type source interface {
	// find returns the source's tool of that id. For a stored call, it is that of the connector that was settled.
	find(ctx context.Context, id string, settled core.ConnectorID) (t fleet.Tool, found bool, err error)
	// settle decides where a new call runs, before policy sees it. It sets the call's ConnectorID and Resource,
	// and may replace its tool with that of the connector it chose.
	settle(ctx context.Context, r storage.Reader, w *work) error
	// available says why a new call cannot reach its tool now, if that is known without trying.
	available(w *work) error
	// describe says what a new call would do, or why it cannot run. It changes nothing at the target.
	describe(ctx context.Context, w *work, how depth) (protocol.Description, error)
	// prepare makes one attempt ready, and runs nothing yet. It may fail with a *tryAgain.
	prepare(ctx context.Context, w *work) (attempt, error)
}

// attempt is a call that is ready to leave.
type attempt interface {
	destination() destination
	// send runs the call, and returns its result as a JSON object. It may fail with a *tryAgain.
	send(ctx context.Context) (json.RawMessage, error)
	// cancelEarlier asks that an earlier attempt of the call be stopped, in case it still runs.
	cancelEarlier()
}

// destination is where an attempt goes.
type destination struct {
	channelID  string
	instanceID string
	// idempotent means that a call which arrives there twice runs once.
	idempotent bool
}

// tryAgain is a failure that another attempt may not meet.
type tryAgain struct {
	// why is the call's error if no other attempt is made.
	why *protocol.Error
	// lost means that the call may have left, and no answer came. Otherwise it has not run.
	lost bool
}

func (t *tryAgain) Error() string { return t.why.Error() }

// newSources lists the sources in the order in which they are asked for a tool.
func newSources(store *storage.Store, f *fleet.Fleet, maxFileBytes int64) []source {
	return []source{
		ownSource{store: store, fleet: f},
		fleetSource{store: store, fleet: f, maxFileBytes: maxFileBytes},
	}
}

// Builtins lists the server's own tools, which work only in a session. The caller must not change the list.
func Builtins() []fleet.Tool { return builtin.Tools() }

// FindTool finds one of the server's own tools, or any connector's.
func FindTool(f *fleet.Fleet, id string) (fleet.Tool, bool) {
	if t, found := builtin.Find(id); found {
		return t, true
	}
	return f.Tool(id)
}

// findSource gives a call its tool and that tool's source.
func (e *Executor) findSource(ctx context.Context, w *work) error {
	for _, s := range e.sources {
		t, found, err := s.find(ctx, w.ToolID, w.ConnectorID)
		if err != nil {
			return err
		}
		if found {
			w.source = s
			w.tool = t
			return nil
		}
	}
	return unknownTool(w)
}

func unknownTool(w *work) *protocol.Error {
	return core.WireError(protocol.CodeToolNotFound, "call.unknown_tool", w.ToolID)
}
