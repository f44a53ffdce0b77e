// Package app is what a user can ask of the server. The console, REST, MCP and the
// server's own connector are thin layers over it, so each rule is checked once.
//
// A method that takes a core.User acts as that user: another user's object is
// core.NotFound, and an admin's method is core.Forbidden to others. A token's scope is the
// api layer's to check. Only the text of a *core.Error may be shown.
package app

import (
	"context"
	"time"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// Sizes of a page of any list.
const (
	defaultPageSize = 50
	MaxPageSize     = 1000
)

// Parts is what an App is made of.
type Parts struct {
	Store    *storage.Store
	Fleet    *fleet.Fleet
	Turns    *turn.Runner
	Planner  xagentv1.PlannerClient
	Executor xagentv1.ExecutorClient
	Log      *zap.Logger
	Limits   Limits
	// OnFirstAdmin, if set, is called when the setup link has made the first admin.
	OnFirstAdmin func(context.Context, core.User)
}

// Limits are the settings that users can run into.
type Limits struct {
	MaxFileBytes int64
	// FileRetention is zero if files are kept for good.
	FileRetention time.Duration
}

// App is safe for concurrent use.
type App struct {
	parts Parts
	store *storage.Store
	fleet *fleet.Fleet
}

// New makes an App.
func New(p Parts) *App { return &App{parts: p, store: p.Store, fleet: p.Fleet} }

// ServerID identifies this server, with all its replicas, to other servers.
func (a *App) ServerID() string { return a.store.ServerID }

// Limits returns the limits in force.
func (a *App) Limits() Limits { return a.parts.Limits }

// LogFailure logs an internal error without the database's address. It ignores one that is the user's to read.
func (a *App) LogFailure(where string, err error) {
	if err != nil && core.KindOf(err) == core.Internal {
		a.parts.Log.Error("request failed", zap.String("in", where), zap.String("reason", storage.Reason(err)))
	}
}

// Paging selects a page of a list. Its zero value is the first page, of the default size.
type Paging struct {
	Cursor string
	Size   int
}

func (p Paging) size() int {
	if p.Size <= 0 {
		return defaultPageSize
	}
	return min(p.Size, MaxPageSize)
}

func requireAdmin(u core.User) error {
	if !u.IsAdmin() {
		return core.NewError(core.Forbidden, "user.admin_only")
	}
	return nil
}

// administer runs an admin's change.
func (a *App) administer(ctx context.Context, u core.User, change func(context.Context, *storage.Tx) error) error {
	if err := requireAdmin(u); err != nil {
		return err
	}
	return a.store.Write(ctx, change)
}

// Watch returns hints that the user's connections, list of sessions or approvals, or the
// connectors, may have changed. They carry no data. Call cancel when done.
func (a *App) Watch(u core.User) (events <-chan core.Event, cancel func()) {
	return a.store.Subscribe(storage.UserTopic(u.ID), storage.ApprovalsTopic, storage.FleetTopic)
}

// await calls done now, after each event of a topic, and once a second in case one is lost, until it says yes or ctx ends.
func (a *App) await(ctx context.Context, topic storage.Topic, done func() (bool, error)) error {
	events, cancel := a.store.Subscribe(topic)
	defer cancel()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		for waiting := true; waiting; {
			select {
			case e := <-events:
				waiting = e.Type == core.EventDelta
			case <-tick.C:
				waiting = false
			case <-ctx.Done():
				return nil
			}
		}
	}
}

// Clock is the clock that records are stamped with.
func (a *App) Clock() core.Clock { return a.store.Clock }
