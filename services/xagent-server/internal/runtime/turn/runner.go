// Package turn takes a message to its reply: it accepts it, runs the turn under a lease
// with the Planner and the Executor, and delivers the reply from the outbox. Every step
// is committed, so any process can take up a turn where another one died.
package turn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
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
	Executor xagentv1.ExecutorClient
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
	stopJobs func()
	sending  atomic.Int64
	upkeep   sync.WaitGroup

	// leases holds, by any unique key, how to renew each lease that this process has.
	leases sync.Map
	// dropped holds, in the same way, how to end each lease whose work has failed here.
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
	r := &Runner{Parts: p, senders: make(chan struct{}, maxSenders), stopJobs: func() {},
		turns:      counter("xagent_turns_total", "Turns that ended, by outcome.", "outcome"),
		deliveries: counter("xagent_deliveries_total", "Attempts to deliver a reply, by the state that they left it in.", "state")}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// Start takes jobs, renews leases and sweeps.
func (r *Runner) Start(ctx context.Context) (err error) {
	if !r.Store.Postgres() {
		// One server has a SQLite database, so every lease in it is a dead process's.
		err := r.Store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
			return errors.Join(requeue(ctx, tx, tx.Clock.In(2*storage.LeaseTime), 1<<20), tx.FreeOutboxes(ctx))
		})
		if err != nil {
			return err
		}
	}
	if r.stopJobs, err = r.Store.Work(r.runSession, r.resumeCall); err != nil {
		r.stopJobs = func() {}
		return err
	}
	r.every(storage.RenewInterval, "renew leases", r.renew)
	r.every(sweepInterval, "sweep", r.sweep)
	r.every(expireInterval, "remove expired records", r.expire)
	return nil
}

// Shutdown hands each turn on at its next step, and each outbox after its reply. When ctx ends it cuts the rest short.
func (r *Runner) Shutdown(ctx context.Context) {
	r.draining.Store(true)
	defer context.AfterFunc(ctx, r.cancel)()
	r.stopJobs()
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

// hold renews a lease until release is called.
func (r *Runner) hold(renew func(context.Context, *storage.Tx) error) (release func()) {
	r.leases.Store(&renew, renew)
	return func() { r.leases.Delete(&renew) }
}

func (r *Runner) renew() error {
	var renewals []func(context.Context, *storage.Tx) error
	for _, renew := range r.leases.Range {
		renewals = append(renewals, renew.(func(context.Context, *storage.Tx) error))
	}
	if len(renewals) == 0 {
		return nil
	}
	return r.Store.Write(r.ctx, func(ctx context.Context, tx *storage.Tx) (err error) {
		for _, renew := range renewals {
			err = errors.Join(err, renew(ctx, tx))
		}
		return err
	})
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
