// Package sqlite is the driver for SQLite files. Each call opens the file anew.
//
// It calls SQLite's own interface. The database/sql wrapper turns the text of DATETIME
// columns into times, runs every statement of a text, and cannot stop a wait for a lock.
package sqlite

import (
	"context"
	"encoding/json"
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

func (d *database) Run(ctx context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
	s, err := r.Check(sqltext.Dialect{Engine: sqltext.SQLite})
	if err != nil {
		return driver.Outcome{}, err
	}
	if s.Verb == "ATTACH" || s.Verb == "VACUUM" && s.Mentions("INTO") {
		return driver.Outcome{}, driver.Errorf(driver.Refused, "a SQLite resource cannot reach any file but its own")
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
	return c.stream(r, s.Text, feed)
}

// write leaves a failed transaction to close, which rolls it back.
func (c *conn) write(r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	if s.Verb == "VACUUM" || s.Verb == "PRAGMA" { // these refuse a transaction, and are atomic without one
		return settle(c.stream(r, s.Text, feed))
	}
	if err := c.exec("PRAGMA foreign_keys = ON", "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if err := c.stream(r, s.Text, feed); err != nil {
		return err
	}
	if s.ChangesRows() {
		feed.Affected = c.changes()
		feed.InsertID = c.insertID()
	}
	if err := r.CheckAffected(feed.Affected); err != nil {
		return err
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	// A cancel may still end the wait for a lock, but not the commit itself.
	lib.Xsqlite3_progress_handler(c.tls, c.db, 0, 0, 0)
	return settle(c.exec("COMMIT"))
}

// changes is nil for a write through a view: its INSTEAD OF trigger changes rows that SQLite does not count.
func (c *conn) changes() *int64 {
	n := lib.Xsqlite3_changes64(c.tls, c.db)
	if n == 0 && lib.Xsqlite3_total_changes64(c.tls, c.db) > 0 {
		return nil
	}
	return &n
}

// insertID is the rowid of the last new row, if that is its table's key. Any other rowid would pass for the key.
func (c *conn) insertID() string {
	id := lib.Xsqlite3_last_insert_rowid(c.tls, c.db)
	if id == 0 {
		return ""
	}
	const keyIsRowid = `SELECT 1 FROM pragma_table_info(?1) WHERE pk > 0
		AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')`
	table, _ := json.Marshal(c.insertsInto) // a string has no error
	var rows driver.Strings
	r := driver.Request{Params: []json.RawMessage{table}, MaxRowBytes: driver.MaxRowBytes}
	if c.stream(r, keyIsRowid, &driver.Feed{Sink: &rows}) != nil || len(rows) == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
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
