package turn_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/clocktest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/outbox"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

type planFunc func(context.Context, plan.Request) (plan.Step, *plan.Failure)

func (f planFunc) Plan(ctx context.Context, req plan.Request, _ func(string)) (plan.Step, *plan.Failure) {
	return f(ctx, req)
}

func (planFunc) Summarize(context.Context, core.Model, string, []plan.Message) (plan.Summary, *plan.Failure) {
	return plan.Summary{}, &plan.Failure{Message: "no test here has a long session"}
}

type executeFunc func(context.Context, call.Request) (call.Outcome, error)

func (f executeFunc) Execute(ctx context.Context, req call.Request) (call.Outcome, error) {
	return f(ctx, req)
}

// callOnce answers a question with one call, and a result with its text.
func callOnce(_ context.Context, req plan.Request) (plan.Step, *plan.Failure) {
	last := req.History[len(req.History)-1]
	if last.Role == core.FromTool {
		return plan.Step{Text: "got " + last.Text}, nil
	}
	return plan.Step{Calls: []plan.Call{{ToolID: "count", Arguments: []byte(`{"n":1}`)}}}, nil
}

func succeed(_ context.Context, req call.Request) (call.Outcome, error) {
	return call.Outcome{Call: core.Call{ID: req.ID, Status: core.CallOK, Result: req.Arguments}}, nil
}

// rig is a real store with a model, and the users ann and bob.
type rig struct {
	t        *testing.T
	clock    clocktest.Clock
	store    *storage.Store
	fleet    *fleet.Fleet
	outbox   *outbox.Outbox
	sessions *session.Service
}

var (
	ann = core.User{ID: "ann", Username: "ann"}
	bob = core.User{ID: "bob", Username: "bob"}
)

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t}
	log := zap.NewNop()
	sealer, err := secret.NewSealer(secret.Generate())
	r.must(err)
	options := storage.Options{DataDir: t.TempDir(), Sealer: sealer, Log: log, Clock: r.clock.Time}
	r.store, err = storage.Open(t.Context(), options)
	r.must(err)
	t.Cleanup(r.store.Close)
	r.fleet = fleet.New(r.store, log, time.Hour)
	t.Cleanup(r.fleet.Close)
	r.outbox = outbox.New(r.store, r.fleet, log, prometheus.NewRegistry())
	r.sessions = session.NewService(session.Parts{Store: r.store, Fleet: r.fleet, Outbox: r.outbox, Log: log})
	for _, u := range []core.User{ann, bob} {
		r.must(r.store.Write(t.Context(), storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
			return tx.SaveUser(ctx, u)
		}))
	}
	r.must(r.store.Write(t.Context(), storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		return tx.SaveModel(ctx, core.Model{ID: "m", Name: "m", Default: true, ContextTokens: 100_000})
	}))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// runner starts a Runner, which takes over the sessions that are queued from now on.
func (r *rig) runner(plans planFunc, executes executeFunc) *turn.Runner {
	runner := turn.New(turn.Parts{
		Store: r.store, Fleet: r.fleet, Outbox: r.outbox, Planner: plans, Executor: executes,
		Log: zap.NewNop(), Metrics: prometheus.NewRegistry(), MaxSteps: 5,
	})
	r.t.Cleanup(func() { runner.Shutdown(r.t.Context()) })
	return runner
}

// post opens a session if id is empty.
func (r *rig) post(u core.User, id core.SessionID, text string) core.SessionID {
	r.t.Helper()
	posted, err := r.sessions.Post(r.t.Context(), u, session.Posting{SessionID: id, Text: text})
	r.must(err)
	return posted.SessionID
}

func (r *rig) await(id core.SessionID, state core.SessionState) core.Session {
	r.t.Helper()
	var s core.Session
	connectortest.Eventually(r.t, "a session that is "+string(state), func() bool {
		s, _ = r.store.AnySession(r.t.Context(), id)
		return s.State == state
	})
	return s
}

// said waits until a session is idle, and returns the texts of its assistant messages.
func (r *rig) said(id core.SessionID) []string {
	r.t.Helper()
	r.await(id, core.StateIdle)
	messages, err := r.store.MessagesAfter(r.t.Context(), id, 0, 100)
	r.must(err)
	var said []string
	for _, m := range messages {
		if m.Role == core.FromAssistant && m.Text != "" {
			said = append(said, m.Text)
		}
	}
	return said
}

func (r *rig) wantSaid(id core.SessionID, want ...string) {
	r.t.Helper()
	if got := r.said(id); !slices.Equal(got, want) {
		r.t.Errorf("the assistant said %q, want %q", got, want)
	}
}
