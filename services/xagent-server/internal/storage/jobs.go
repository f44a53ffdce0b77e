package storage

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
)

// LeaseTime is how long a session, an outbox or a direct call stays with a process that has
// stopped renewing it. With the sweep's second and a reconnect, work moves again within 15 s.
const LeaseTime = 8 * time.Second

// RenewInterval is how often a holder renews its lease.
const RenewInterval = LeaseTime / 4

// maxWorkers is how many turns and approved calls one process runs at once.
const maxWorkers = 256

// A job only says "look at this". The row holds the state, and its lease, not River's rescuer,
// brings a crashed one back. So a job is tried once, and a second one is harmless.
type job struct {
	SessionID core.SessionID `json:"session_id,omitempty"`
	CallID    core.CallID    `json:"call_id,omitempty"`
}

func (job) Kind() string { return "xagent.work" }

func (s *Store) riverConfig() *river.Config {
	return &river.Config{Logger: slog.New(riverLog{s.log}), MaxAttempts: 1, JobTimeout: -1, FetchCooldown: 5 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour}
}

func (tx *Tx) enqueue(ctx context.Context, j job) error {
	_, err := tx.store.jobs.InsertTx(ctx, tx.tx, j, nil)
	return err
}

// QueueSession takes a session's lease away, if anyone has it, and queues a job for it. The caller saves the session.
func (tx *Tx) QueueSession(ctx context.Context, s *core.Session) error {
	s.State, s.LeaseUntil = core.StateQueued, tx.Clock.In(LeaseTime)
	s.Epoch++
	return tx.enqueue(ctx, job{SessionID: s.ID})
}

// QueueCall queues a job for a call that has no session. The caller saves the call.
func (tx *Tx) QueueCall(ctx context.Context, c *core.Call) error {
	c.LeaseUntil = tx.Clock.In(LeaseTime)
	return tx.enqueue(ctx, job{CallID: c.ID})
}

// Work takes jobs until stop is called, which waits for the running ones.
func (s *Store) Work(session func(core.SessionID), call func(core.CallID)) (stop func(), err error) {
	config := s.riverConfig()
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxWorkers}}
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(func(_ context.Context, j *river.Job[job]) error {
		if j.Args.SessionID != "" {
			session(j.Args.SessionID)
		} else {
			call(j.Args.CallID)
		}
		return nil
	}))
	client, err := river.NewClient(s.driver, config)
	if err != nil {
		return nil, err
	}
	return func() { _ = client.Stop(s.ctx) }, client.Start(s.ctx)
}

// UntilStopped returns a context that ends with cause when a session's turn is told to stop, or the session is deleted.
func (s *Store) UntilStopped(ctx context.Context, sessionID core.SessionID, cause error) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	events, unsubscribe := s.Subscribe(stopTopic(sessionID))
	check := func() {
		if stopping, err := column[bool](ctx, s.Reader, "SELECT stopping FROM sessions WHERE id = $1", sessionID); err == nil && (len(stopping) == 0 || stopping[0]) {
			cancel(cause)
		}
	}
	check()
	go func() {
		defer unsubscribe()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-events:
				check()
			case <-time.After(time.Second): // in case the event is lost
				check()
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// riverLog passes on River's errors, without attributes, which may hold the database's address.
type riverLog struct{ log *zap.Logger }

func (riverLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
func (l riverLog) WithAttrs([]slog.Attr) slog.Handler             { return l }
func (l riverLog) WithGroup(string) slog.Handler                  { return l }

func (l riverLog) Handle(_ context.Context, r slog.Record) error {
	l.log.Warn("job queue: " + r.Message)
	return nil
}
