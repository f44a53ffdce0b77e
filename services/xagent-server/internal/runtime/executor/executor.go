// Package executor is the only code that calls tools or retries them. It settles a call's
// resource, applies policy, asks for approval, records the call before it leaves, and audits it.
package executor

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// directWait is how long a direct call with an effect holds its caller, who then gets "running". It is below a proxy's usual minute.
const directWait = 50 * time.Second

// Executor implements call.Executor.
type Executor struct {
	store        *storage.Store
	fleet        *fleet.Fleet
	log          *zap.Logger
	maxFileBytes int64
	calls        *prometheus.CounterVec

	ctx     context.Context
	abandon context.CancelCauseFunc
	running sync.WaitGroup
	mu      sync.Mutex
	flights map[core.CallID]*flight
}

// flight is a recorded call that this process is running.
type flight struct {
	done chan struct{}
	work *work
	err  error
}

// work is a call with what is known only while it runs.
type work struct {
	core.Call
	user       core.User
	tool       fleet.Tool
	connection core.Connection
	// described means that the connector has said which secrets the new call holds.
	described  bool
	vision     bool
	screenshot string
	files      []*storage.Upload
}

// New makes an Executor.
func New(store *storage.Store, f *fleet.Fleet, log *zap.Logger, metrics prometheus.Registerer, maxFileBytes int64) *Executor {
	e := &Executor{store: store, fleet: f, log: log, maxFileBytes: maxFileBytes, flights: map[core.CallID]*flight{},
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "xagent_calls_total", Help: "Tool calls that ran, by status."}, []string{"connector", "status"})}
	metrics.MustRegister(e.calls)
	e.ctx, e.abandon = context.WithCancelCause(context.Background())
	return e
}

// Shutdown lets recorded calls finish until ctx ends. It leaves the rest running at their connectors, for the sweep to take up.
func (e *Executor) Shutdown(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { e.abandon(client.ErrAbandon) })()
	for {
		e.mu.Lock()
		idle := len(e.flights) == 0
		if idle {
			e.abandon(client.ErrAbandon)
		}
		e.mu.Unlock()
		if idle {
			e.running.Wait()
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Execute implements call.Executor.
func (e *Executor) Execute(ctx context.Context, req call.Request) (call.Outcome, error) {
	req.Arguments = bytes.Clone(req.Arguments) // they are compacted in place, and kept for the audit row
	w, err := e.execute(ctx, req)
	if err != nil {
		if core.KindOf(err) == core.Internal && ctx.Err() == nil && e.ctx.Err() == nil {
			e.log.Error("a call could not go on", zap.String("call", string(req.ID)), zap.String("reason", storage.Reason(err)))
		}
		return call.Outcome{}, err
	}
	outcome := call.Outcome{ScreenshotRef: core.Storable(w.screenshot)}
	outcome.Call = core.Call{
		ID:           w.ID,
		ConnectorID:  w.ConnectorID,
		Resource:     core.Storable(w.Resource),
		Status:       w.Status,
		ApprovalID:   w.ApprovalID,
		Result:       w.Result,
		ErrorCode:    protocol.Code(core.Storable(string(w.ErrorCode))),
		ErrorMessage: core.Storable(w.ErrorMessage),
	}
	return outcome, nil
}

func (e *Executor) execute(ctx context.Context, req call.Request) (*work, error) {
	w := &work{vision: req.Vision}
	// A direct call that names its user has a fresh id. Any other may have been stored before.
	if req.SessionID != "" || req.UserID == "" {
		var err error
		if w.Call, err = e.store.AnyCall(ctx, req.ID); err == nil {
			return e.advance(ctx, w)
		} else if !core.IsNotFound(err) || req.UserID == "" {
			return nil, err
		}
	}
	w.Call = core.Call{ID: req.ID, UserID: req.UserID, SessionID: req.SessionID, Source: req.Source, ToolID: req.ToolID,
		Arguments: req.Arguments, IdempotencyKey: req.IdempotencyKey, Via: req.Via, Status: core.CallRunning, CreatedAt: e.store.Clock.Now()}
	approval, err := e.admit(ctx, w)
	if err != nil {
		return nil, err
	}
	if w.Status == core.CallRunning && w.Effect == protocol.EffectRead && w.IdempotencyKey == "" {
		return w, e.runRead(ctx, w)
	}
	err = e.store.Write(ctx, recordScope(w.Call), func(ctx context.Context, tx *storage.Tx) error { return e.record(ctx, tx, w, approval, req.Epoch) })
	if err != nil {
		return nil, err
	}
	return e.advance(ctx, w)
}

// runRead runs an allowed read, which needs no record beforehand: it can always be run again.
func (e *Executor) runRead(ctx context.Context, w *work) error {
	if w.SessionID != "" && MayHoldSecrets(w.tool) {
		if err := e.store.Write(ctx, storage.OnCall(w.Call), func(ctx context.Context, tx *storage.Tx) error { return showInSession(ctx, tx, w) }); err != nil {
			return err
		}
	}
	run, cancel := e.supervise(ctx, w.Call, false)
	defer cancel()
	defer w.closeFiles()
	if err := e.run(run, w, false); err != nil {
		return err
	}
	w.FinishedAt = e.store.Clock.Now()
	// Only REST and the console come back for a read's row; a turn has the result in its session.
	c, user, files := w.Call, w.user, w.files
	keep := c.Source == core.SourceREST || c.Source == core.SourceConsole
	if !keep {
		c.Result = nil
	}
	commit := func(ctx context.Context, tx *storage.Tx) error {
		err := addFiles(ctx, tx, files)
		if keep {
			err = errors.Join(err, tx.SaveCall(ctx, c))
		}
		return errors.Join(err, tx.Audit(ctx, call.AuditEntry(c, user.Username)))
	}
	if len(files) > 0 {
		return e.store.Write(context.WithoutCancel(ctx), storage.OnCall(c), commit)
	}
	if keep {
		return e.store.RecordRead(ctx, call.AuditEntry(c, user.Username), &c)
	}
	return e.store.RecordRead(ctx, call.AuditEntry(c, user.Username), nil)
}

// advance runs a recorded call, or joins this process's run of it. The run does not depend on the caller.
func (e *Executor) advance(ctx context.Context, w *work) (*work, error) {
	if w.Status != core.CallRunning {
		return w, nil
	}
	e.mu.Lock()
	f := e.flights[w.ID]
	if f == nil && e.ctx.Err() == nil {
		f = &flight{done: make(chan struct{}), work: &work{Call: w.Call, vision: w.vision}}
		e.flights[w.ID] = f
		e.running.Go(func() {
			f.err = e.runRecorded(f.work)
			e.mu.Lock()
			delete(e.flights, w.ID)
			e.mu.Unlock()
			close(f.done)
		})
	}
	e.mu.Unlock()
	if f == nil {
		return nil, client.ErrAbandon
	}
	var patience <-chan time.Time
	if w.SessionID == "" {
		patience = time.After(directWait)
	}
	select {
	case <-f.done:
		if f.err != nil && w.SessionID == "" {
			e.log.Warn("a call is left to the sweep", zap.String("call", string(w.ID)), zap.String("reason", storage.Reason(f.err)))
			return w, nil
		}
		return f.work, f.err
	case <-patience:
		return w, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (e *Executor) runRecorded(w *work) error {
	ctx, cancel := e.supervise(e.ctx, w.Call, true)
	defer cancel()
	defer w.closeFiles()
	// Read again: an earlier flight may have ended since the caller looked.
	var err error
	if w.Call, err = e.store.AnyCall(e.ctx, w.ID); err != nil || w.Status != core.CallRunning {
		return err
	}
	if err := e.reload(e.ctx, w); err != nil {
		return err
	}
	if w.Status == core.CallRunning {
		if err := e.run(ctx, w, true); err != nil {
			return err
		}
	}
	// An outcome that is known is worth a few tries: a connector without a record of calls cannot repeat it.
	for try := 0; ; try++ {
		err := e.store.Write(context.WithoutCancel(ctx), storage.OnCall(w.Call), func(ctx context.Context, tx *storage.Tx) error { return finishWork(ctx, tx, w) })
		if err == nil || try == 5 || e.ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Second)
	}
}

func finishWork(ctx context.Context, tx *storage.Tx, w *work) error {
	stored, err := tx.AnyCall(ctx, w.ID)
	if err != nil {
		return err
	}
	if stored.Status.Final() { // another process got there first
		w.Call = stored
		return nil
	}
	if w.Status == core.CallDenied && stored.SentAt != w.SentAt { // another process has sent it meanwhile
		w.Call = stored
		fail(w, errContactLost, true)
	}
	if err := addFiles(ctx, tx, w.files); err != nil {
		return err
	}
	return call.Finish(ctx, tx, &w.Call)
}

var errStopped = errors.New("the turn was stopped")

// supervise ends its context when the session is stopped or deleted.
// For a recorded call with no session it renews the lease.
func (e *Executor) supervise(ctx context.Context, c core.Call, recorded bool) (context.Context, func()) {
	switch {
	case c.SessionID != "":
		return e.store.UntilStopped(ctx, c.SessionID, errStopped)
	case recorded:
		return ctx, e.store.HoldCall(c)
	}
	return ctx, func() {}
}
