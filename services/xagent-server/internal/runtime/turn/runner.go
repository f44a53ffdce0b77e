// Package turn takes a message to its reply: it accepts it, runs the turn under a lease
// with the Planner and the Executor, and delivers the reply from the outbox. Every step
// is committed, so any process can take up a turn where another one died.
package turn

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// maxHops bounds a chain of servers that ask each other.
const maxHops = 8

// Parts is what a Runner is made of.
type Parts struct {
	Store    *storage.Store
	Fleet    *fleet.Fleet
	Planner  xagentv1.PlannerClient
	Executor call.Executor
	Log      *zap.Logger
	Metrics  prometheus.Registerer
	// MaxSteps bounds the model's answers in one turn.
	MaxSteps      int
	MaxFileBytes  int64
	FileRetention time.Duration
}

// Runner is safe for concurrent use.
type Runner struct {
	Parts
	turns, deliveries *prometheus.CounterVec
	senders           chan struct{}

	ctx      context.Context
	cancel   context.CancelFunc
	draining atomic.Bool
	stopJobs func(context.Context)
	sending  atomic.Int64
	upkeep   sync.WaitGroup

	// dropped holds, by any unique key, how to end each lease whose work has failed here.
	dropped sync.Map
	// stalls holds, by session id, the stall of each turn whose last step has failed here.
	stalls sync.Map
}

// New makes a Runner, which can accept messages at once. Start makes it work on them.
func New(p Parts) *Runner {
	counter := func(name, help, label string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		p.Metrics.MustRegister(c)
		return c
	}
	r := &Runner{Parts: p, senders: make(chan struct{}, maxSenders), stopJobs: func(context.Context) {},
		turns:      counter("xagent_turns_total", "Turns that ended, by outcome.", "outcome"),
		deliveries: counter("xagent_deliveries_total", "Attempts to deliver a reply, by the state that they left it in.", "state")}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// Start takes jobs and sweeps.
func (r *Runner) Start(ctx context.Context) error {
	if err := r.Store.EndDeadLeases(ctx); err != nil {
		return err
	}
	r.Store.OnQueued(r.start)
	stopJobs, err := r.Store.Work(storage.Workers{ResumeCall: r.resumeCall, Expire: r.expire})
	if err != nil {
		return err
	}
	r.stopJobs = stopJobs
	r.every(sweepInterval, "sweep", r.sweep)
	r.every(storage.ExpiryInterval, "remove expired records", func() error { return r.Store.QueueExpiry(r.ctx) })
	return nil
}

func (r *Runner) start(ref core.SessionRef) {
	if r.draining.Load() {
		return
	}
	r.sending.Add(1)
	go func() {
		defer r.sending.Add(-1)
		r.runSession(ref)
	}()
}

// Shutdown hands each turn on at its next step, and each outbox after its reply. When ctx ends it cuts the rest short.
func (r *Runner) Shutdown(ctx context.Context) {
	r.draining.Store(true)
	defer context.AfterFunc(ctx, r.cancel)()
	r.stopJobs(ctx)
	for r.sending.Load() > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	r.cancel()
	r.upkeep.Wait()
}

func (r *Runner) every(interval time.Duration, what string, do func() error) {
	r.upkeep.Go(func() {
		for {
			r.warn("cannot "+what, do())
			select {
			case <-r.ctx.Done():
				return
			case <-time.After(interval):
			}
		}
	})
}

func (r *Runner) warn(message string, err error, fields ...zap.Field) {
	if err != nil && r.ctx.Err() == nil {
		r.Log.Warn(message, append(fields, zap.String("reason", storage.Reason(err)))...)
	}
}

// NewSession makes an idle session, which the caller saves.
func NewSession(userID core.UserID, kind string, now int64) core.Session {
	return core.Session{ID: core.NewSessionID(), UserID: userID, Kind: kind, State: core.StateIdle, CreatedAt: now, UpdatedAt: now}
}

// CheckRoute refuses a request that has passed this server before, or too many others.
func CheckRoute(via []string, serverID string) error {
	if slices.Contains(via, serverID) || len(via) > maxHops {
		return core.NewError(core.Invalid, "message.loop")
	}
	return nil
}
