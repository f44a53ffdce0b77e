// Package postgres is the driver for PostgreSQL.
package postgres

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// idleTime is how long an unused connection is kept, at least; at most it is twice that.
const idleTime = 30 * time.Second

type database struct {
	driver.Catalog
	target driver.Target
	pool   *puddle.Pool[*conn]
	closed chan struct{}

	mu        sync.Mutex
	typeNames map[uint32]string
}

// New returns a driver that keeps a pool of connections.
func New(t driver.Target) driver.Driver {
	d := &database{Catalog: catalog, target: t, closed: make(chan struct{}), typeNames: map[uint32]string{}}
	d.Placeholder = func(n int) string { return "$" + strconv.Itoa(n) }
	d.Read = func(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
		return d.run(ctx, &call{Request: r, feed: driver.Feed{Sink: sink}})
	}
	// NewPool fails only for a size below 1.
	d.pool, _ = puddle.NewPool(&puddle.Config[*conn]{
		Constructor: func(ctx context.Context) (*conn, error) { return connect(ctx, t) },
		Destructor:  (*conn).close,
		MaxSize:     int32(max(1, t.MaxConnections)),
	})
	go d.closeIdle()
	return d
}

func (d *database) closeIdle() {
	tick := time.NewTicker(idleTime)
	defer tick.Stop()
	for {
		select {
		case <-d.closed:
			return
		case <-tick.C:
		}
		for _, held := range d.pool.AcquireAllIdle() {
			if held.IdleDuration() > idleTime {
				held.Destroy()
			} else {
				held.ReleaseUnused()
			}
		}
	}
}

func (d *database) Close() {
	close(d.closed)
	d.pool.Close()
}

func (d *database) Run(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
	s, err := r.Check(sqltext.Dialect{Engine: sqltext.PostgreSQL})
	if err != nil {
		return driver.Outcome{}, err
	}
	r.SQL = s.Text
	c := &call{Request: r, feed: driver.Feed{Sink: d.target.MaskSink(s, sink)}}
	// DISCARD ALL leaves a random seed, loaded libraries, dblink's connections and the names of custom settings.
	c.marksSession = r.Write && !s.ChangesRows() || s.Calls("SETSEED", "SET_CONFIG", "DBLINK_CONNECT", "DBLINK_CONNECT_U")
	// A procedure may commit, which it cannot do inside a transaction.
	c.standalone = s.Verb == "CALL" || s.Verb == "DO" && strings.Contains(strings.ToUpper(s.Text), "COMMIT")
	out, err := d.run(ctx, c)
	if err != nil {
		return driver.Outcome{}, err
	}
	if !r.Write || s.CheckRead() == nil && out.Columns != nil {
		out.Affected = 0 // the server counts the rows of a query too
	}
	d.nameTypes(ctx, out.Columns, c.oids)
	return out, nil
}

func (d *database) run(ctx context.Context, c *call) (driver.Outcome, error) {
	for {
		held, err := d.pool.Acquire(ctx)
		if err != nil {
			if ctx.Err() != nil {
				err = driver.NoSlot(ctx)
			}
			return driver.Outcome{}, err
		}
		c.conn = held.Value()
		pooled := c.used
		err = c.run(ctx)
		// A connection that died in the pool fails before the server has begun anything.
		stale := pooled && !c.begun && c.busy && ctx.Err() == nil
		if c.used = true; c.busy || c.spoiled || c.marksSession {
			held.Destroy()
		} else {
			held.Release()
		}
		if err == nil {
			return c.feed.Outcome, nil
		}
		if !stale {
			return driver.Outcome{}, d.explain(ctx, err)
		}
	}
}

// explain words the error of a statement that has had no effect.
func (d *database) explain(ctx context.Context, err error) error {
	if _, worded := errors.AsType[*driver.Error](err); worded {
		return err
	}
	e, reported := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !reported:
		return driver.ErrLost
	}
	mask := d.target.Mask()
	text := mask.Message(e.Message) + " (SQLSTATE " + e.Code
	if e.Position > 0 {
		text += ", position " + strconv.Itoa(int(e.Position))
	}
	text += ")"
	if e.Detail != "" {
		text += "\nDetail: " + mask.Message(e.Detail)
	}
	if e.Hint != "" {
		text += "\nHint: " + mask.Message(e.Hint)
	}
	return &driver.Error{Kind: driver.Failed, Message: text}
}
