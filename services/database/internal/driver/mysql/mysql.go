// Package mysql is the driver for MySQL and MariaDB.
//
// Each call has a connection of its own. The client library cannot reset a session, and a
// view or a stored function can leave variables and locks in one whatever the statement says.
package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxNames bounds the names that are looked up before a write.
const maxNames = 2000

type database struct {
	driver.Catalog
	target   driver.Target
	slots    driver.Slots
	stopping sync.WaitGroup
}

// New returns a driver.
func New(t driver.Target) driver.Driver {
	d := &database{Catalog: catalog, target: t, slots: make(driver.Slots, t.MaxConnections)}
	d.Read = func(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
		return d.run(ctx, r, func(sqltext.Statement) driver.Sink { return sink })
	}
	return d
}

func (d *database) Close() { d.stopping.Wait() }

func (d *database) Run(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
	return d.run(ctx, r, func(s sqltext.Statement) driver.Sink { return d.target.MaskSink(s, sink) })
}

func (d *database) run(ctx context.Context, r driver.Request, sink func(sqltext.Statement) driver.Sink) (driver.Outcome, error) {
	if err := d.slots.Take(ctx); err != nil {
		return driver.Outcome{}, err
	}
	c, err := connect(ctx, d.target)
	if err != nil {
		d.slots.Free()
		return driver.Outcome{}, err
	}
	defer d.stopping.Go(func() {
		c.close(d.target)
		d.slots.Free()
	})
	dialect, err := c.setUp(ctx, d.target)
	if err != nil {
		return driver.Outcome{}, d.explain(ctx, err)
	}
	s, err := r.Check(dialect)
	if err != nil {
		return driver.Outcome{}, err
	}
	feed := &driver.Feed{Sink: sink(s)}
	if r.Write {
		err = c.write(ctx, r, s, feed)
	} else {
		err = c.read(ctx, r, s, feed)
	}
	if err != nil {
		return driver.Outcome{}, d.explain(ctx, err)
	}
	return feed.Outcome, nil
}

func (c *conn) read(ctx context.Context, r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	// MariaDB lets DDL through a read-only transaction, but not through a read-only session.
	if err := c.exec(ctx, "SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	_, err := c.stream(ctx, s.Text, arguments(r), r.MaxRowBytes, feed, false)
	if c.meter.exceeded {
		feed.Truncated = true
		return nil
	}
	return err
}

func (c *conn) write(ctx context.Context, r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	undoable, err := c.undoable(ctx, s)
	switch {
	case err != nil:
		return err
	case !undoable && r.MaxAffected != nil:
		return driver.Errorf(driver.Refused, "max_affected_rows needs a rollback, and a table of this statement has a storage engine without one; nothing was run")
	case undoable || s.ChangesRows():
		if err := c.exec(ctx, "START TRANSACTION"); err != nil {
			return err
		}
	}
	returned, err := c.stream(ctx, s.Text, arguments(r), driver.MaxRowBytes, feed, true)
	if err == nil && feed.Columns == nil {
		var rows driver.Strings
		if rows, err = c.query(ctx, "SELECT ROW_COUNT()"); err == nil {
			n, _ := strconv.ParseInt(rows[0][0], 10, 64)
			feed.Affected = max(n, 0)
		}
	} else if s.ChangesRows() {
		feed.Affected = returned
	}
	if err == nil {
		err = r.CheckAffected(feed.Affected)
	}
	switch {
	case err == nil:
	case !undoable && unsure(err):
		return driver.ErrUnknown
	case c.meter.exceeded:
		return driver.ErrRowTooLarge
	case s.ChangesRows() && !c.busy && c.leftChanges(ctx, undoable):
		return partial{err}
	default:
		return err
	}
	if undoable && ctx.Err() != nil {
		return ctx.Err()
	}
	// From here a cancel would only turn a known outcome into an unknown one.
	// Outside a transaction of ours, this commits one that a procedure left open.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), driver.ConnectTimeout)
	defer cancel()
	if err = c.exec(ctx, "COMMIT"); unsure(err) {
		return driver.ErrUnknown
	}
	return err
}

// undoable reports whether a rollback undoes the statement: DDL commits, and MyISAM has no transactions.
func (c *conn) undoable(ctx context.Context, s sqltext.Statement) (bool, error) {
	if !s.ChangesRows() {
		return s.CheckRead() == nil, nil
	}
	query := `SELECT 1 FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
		WHERE t.table_schema = DATABASE() AND e.transactions <> 'YES'`
	var args []sqldriver.NamedValue
	if names := s.Names(); len(names) <= maxNames {
		query += " AND t.table_name IN (?" + strings.Repeat(",?", len(names)-1) + ")"
		for i, name := range names {
			args = append(args, sqldriver.NamedValue{Ordinal: i + 1, Value: name})
		}
	}
	rows, err := c.query(ctx, query+" LIMIT 1", args...)
	return len(rows) == 0, err
}

// leftChanges rolls back, and reports whether rows may have stayed changed. A view or a
// trigger can reach a table without transactions that the statement does not name.
func (c *conn) leftChanges(ctx context.Context, undoable bool) bool {
	const incompleteRollback = "1196"
	if c.exec(ctx, "ROLLBACK") != nil {
		return !undoable
	}
	warnings, _ := c.query(ctx, "SHOW WARNINGS")
	for _, w := range warnings {
		if w[1] == incompleteRollback {
			return true
		}
	}
	return false
}

// partial is the failure of a write that could not be undone.
type partial struct{ error }

// unsure reports whether the error leaves open how far the statement came.
func unsure(err error) bool {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch e.Number {
		case 1053, 1180, 1317, 1927, 1969, 3024: // shutdown, failed commit, killed, timed out
			return true
		}
		return string(e.SQLState[:2]) == "08"
	}
	_, worded := errors.AsType[*driver.Error](err)
	return err != nil && !worded
}

func (d *database) explain(ctx context.Context, err error) error {
	if p, ok := errors.AsType[partial](err); ok {
		cause := "the statement changed more rows than max_affected_rows"
		if _, reported := errors.AsType[*mysql.MySQLError](p.error); reported {
			cause = d.explain(context.WithoutCancel(ctx), p.error).Error()
		}
		return driver.Errorf(driver.OutcomeUnknown, "%s\nA table without transactions is involved, so some rows may have stayed changed.", cause)
	}
	if _, worded := errors.AsType[*driver.Error](err); worded {
		return err
	}
	e, reported := errors.AsType[*mysql.MySQLError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !reported:
		return driver.ErrLost
	}
	return &driver.Error{Kind: driver.Failed, Message: fmt.Sprintf("%s (error %d, SQLSTATE %s)", d.target.Mask().Message(e.Message), e.Number, e.SQLState[:])}
}

func arguments(r driver.Request) []sqldriver.NamedValue {
	args := make([]sqldriver.NamedValue, len(r.Params))
	for i, raw := range r.Params {
		v := driver.Param(raw)
		if digits, ok := v.(driver.Fraction); ok {
			v = string(digits) // a double would round a DECIMAL
			if n, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
				v = n
			}
		}
		args[i] = sqldriver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return args
}
