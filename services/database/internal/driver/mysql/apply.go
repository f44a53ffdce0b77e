package mysql

import (
	"context"
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// apply runs the statement, and learns what it did.
func (w write) apply(ctx context.Context) error {
	s := w.statement
	counted := s.ChangesRows() || s.FillsTable()
	var n int64
	var key string
	var err error
	switch {
	case w.written != nil:
		n, key, err = w.applyReturning(ctx)
	case counted && (!w.mariaDB || !s.Mentions("RETURNING")):
		n, key, err = w.applyCounted(ctx)
	default:
		n, err = w.stream(ctx, s.Text, arguments(w.request), driver.MaxRowBytes, w.feed, true)
		if err == nil && counted && w.feed.Columns == nil { // the word belonged to something else
			n, err = w.rowCount(ctx)
		}
	}
	if err != nil {
		return err
	}
	if counted {
		w.feed.Affected = &n
	}
	w.collectWarnings(ctx, w.feed)
	w.noteInsertID(ctx, key)
	return nil
}

// applyCounted also returns the key that the server reports, which may be one that the statement gave.
func (w write) applyCounted(ctx context.Context) (n int64, key string, err error) {
	result, err := w.change(ctx, w.statement.Text, arguments(w.request))
	if err != nil {
		return 0, "", err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return 0, "", err
	}
	n, err = result.RowsAffected()
	return n, strconv.FormatUint(uint64(id), 10), err
}

// applyReturning also returns the first row's value of AUTO_INCREMENT, if the table has one.
func (w write) applyReturning(ctx context.Context) (n int64, key string, err error) {
	written := *w.written
	if w.serial != "" {
		written.Columns += ", " + quoteName(w.serial)
		written.Count++
		written.Row = func(values []driver.Value) {
			if key == "" {
				key = values[w.written.Count].Text
			}
			w.written.Row(values[:w.written.Count])
		}
	}
	feed := &driver.Feed{Sink: written.Split(w.feed)}
	n, err = w.stream(ctx, written.Extend(w.statement.Text), arguments(w.request), driver.MaxRowBytes, feed, true)
	return n, key, err
}

// noteInsertID tells the statement's own id from one that an earlier statement of the session has left.
// Two tables can give the same id, so an old one counts if it is the statement's key too.
func (w write) noteInsertID(ctx context.Context, key string) {
	rows, _ := w.query(ctx, "SELECT LAST_INSERT_ID() LIMIT 1") // the result is good without it
	if len(rows) != 1 || rows[0][0] == "0" {
		return
	}
	id := rows[0][0]
	if id != w.lastID || id == key {
		w.feed.InsertID = id
	}
	w.lastID = id
}

func (w write) rowCount(ctx context.Context) (int64, error) {
	rows, err := w.query(ctx, "SELECT ROW_COUNT() LIMIT 1")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}
