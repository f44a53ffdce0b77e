// Package sqlite is the driver for SQLite files. Each call opens the file anew.
//
// It calls SQLite's own interface. The database/sql wrapper turns the text of DATETIME
// columns into times, runs every statement of a text, and cannot stop a wait for a lock.
package sqlite

import (
	"context"
	"errors"
	"strconv"

	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

type database struct {
	driver.Catalog
	target driver.Target
	queue  driver.Queue
}

// New returns a driver for a file that exists: it creates none.
func New(t driver.Target) driver.Driver {
	d := &database{Catalog: catalog, target: t, queue: driver.NewQueue(t)}
	d.Read = d.Run // no statement can learn the file's path, so no result needs a mask
	return d
}

func (d *database) Close() {}

// Describe leaves a table bare if SQLite cannot compile it, as with a view whose table is gone.
func (d *database) Describe(ctx context.Context, tables []driver.Table) error {
	err := d.Catalog.Describe(ctx, tables)
	if err == nil || len(tables) == 1 {
		return err
	}
	for i, t := range tables {
		tables[i] = driver.Table{ID: t.ID, Name: t.Name, Kind: t.Kind}
		_ = d.Catalog.Describe(ctx, tables[i:i+1])
	}
	return ctx.Err()
}

var dialect = sqltext.Dialect{Engine: sqltext.SQLite}

func parse(r driver.Request) (sqltext.Statement, error) {
	s, err := r.Check(dialect)
	if err != nil {
		return s, err
	}
	if s.Verb == "ATTACH" || s.Verb == "VACUUM" && s.Mentions("INTO") {
		return s, driver.Errorf(driver.Refused, "a SQLite resource cannot reach any file but its own")
	}
	return s, nil
}

func (d *database) Run(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
	s, err := parse(r)
	if err != nil {
		return driver.Outcome{}, err
	}
	done, err := d.queue.Wait(ctx)
	if err != nil {
		return driver.Outcome{}, err
	}
	defer done()
	feed := &driver.Feed{Sink: sink}
	if err := d.run(ctx, r, s, feed); err != nil {
		return driver.Outcome{}, d.explain(ctx, err)
	}
	return feed.Outcome, nil
}

func (d *database) run(ctx context.Context, r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	if r.Write {
		// SQLite's own lock goes to whoever happens to ask next, and so mostly to the user with the most calls.
		done, err := d.queue.WaitToWrite(ctx)
		if err != nil {
			return err
		}
		defer done()
	}
	c := &conn{ctx: ctx, writes: r.Write}
	defer c.close()
	if err := c.open(d.target, s.Verb == "VACUUM"); err != nil {
		return err
	}
	if r.Write {
		return c.write(r, s, feed)
	}
	return c.stream(r, s.Text, nil, feed)
}

// standsAlone reports a statement that refuses a transaction, and is atomic without one.
func standsAlone(s sqltext.Statement) bool { return s.Verb == "VACUUM" || s.Verb == "PRAGMA" }

// write leaves a failed transaction to close, which rolls it back.
func (c *conn) write(r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	if standsAlone(s) {
		return settle(c.stream(r, s.Text, nil, feed))
	}
	if err := c.begin(); err != nil {
		return err
	}
	if err := c.apply(r, s, nil, feed); err != nil {
		return err
	}
	return c.commit()
}

func (c *conn) begin() error {
	if c.writes {
		return c.exec("PRAGMA foreign_keys = ON", "BEGIN IMMEDIATE")
	}
	return c.exec("PRAGMA foreign_keys = ON", "BEGIN")
}

// apply runs the caller's statement inside a transaction, and counts its rows.
func (c *conn) apply(r driver.Request, s sqltext.Statement, written *driver.Written, feed *driver.Feed) error {
	earlierChanges := lib.Xsqlite3_total_changes64(c.tls, c.db)
	earlierID := lib.Xsqlite3_last_insert_rowid(c.tls, c.db)
	c.insertsInto = ""
	if err := c.stream(r, s.Text, written, feed); err != nil {
		return err
	}
	if !s.ChangesRows() {
		return r.CheckAffected(nil)
	}
	n := lib.Xsqlite3_changes64(c.tls, c.db)
	// A view's INSTEAD OF trigger changes rows that SQLite does not count.
	if n > 0 || lib.Xsqlite3_total_changes64(c.tls, c.db) == earlierChanges {
		feed.Affected = &n
	}
	// An upsert that has only updated rows leaves the rowid of an earlier statement.
	id := lib.Xsqlite3_last_insert_rowid(c.tls, c.db)
	inserts := s.Verb == "INSERT" || s.Verb == "REPLACE"
	if inserts && n > 0 && id != 0 && (id != earlierID || !s.Mentions("UPDATE")) && c.keyIsRowid(c.insertsInto) {
		feed.InsertID = strconv.FormatInt(id, 10)
	}
	return r.CheckAffected(feed.Affected)
}

// keyIsRowid reports a table whose rowid is its primary key. Any other rowid would pass for the key.
func (c *conn) keyIsRowid(table string) bool {
	rows, err := c.texts(`SELECT 1 FROM pragma_table_info(?1) WHERE pk > 0
		AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')`, table)
	return err == nil && len(rows) > 0
}

func (c *conn) commit() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	// A cancel may still end the wait for a lock, but not the commit itself.
	lib.Xsqlite3_progress_handler(c.tls, c.db, 0, 0, 0)
	return settle(c.exec("COMMIT"))
}

// settle recognizes the failure of a commit that may have reached the disk.
func settle(err error) error {
	if e, ok := errors.AsType[*failure](err); ok && e.primary() == lib.SQLITE_IOERR {
		return driver.ErrUnknown
	}
	return err
}

func (d *database) explain(ctx context.Context, err error) error {
	e, reported := errors.AsType[*failure](err)
	switch {
	case !reported:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case e.primary() == lib.SQLITE_CANTOPEN:
		return driver.ErrNoFile
	case e.primary() == lib.SQLITE_AUTH:
		return driver.Errorf(driver.Refused, "this PRAGMA is not permitted: it changes a setting, or tells of files")
	}
	e.message = d.target.Message(e.message, "")
	return driver.Errorf(driver.Failed, "%v", e)
}
