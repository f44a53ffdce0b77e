package sqlite

import (
	"context"
	"errors"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// The SQL functions that a session's connection has.
const (
	exactFunction  = "xagent_exact"
	storedFunction = "xagent_stored"
)

// session is one transaction. One that writes holds the file's only write lock, so it locks no rows.
type session struct {
	database *database
	conn     *conn
	// releases gives back the session's places in the queue.
	releases []func()

	// params and write are those of the checked statement. write is nil if it has no such structure.
	params []any
	write  *sqltext.Write
	// stampers has the triggers that only stamp their row, and resolvers the tables with an ON CONFLICT clause
	// of their own, in lower case. Both know the tables that Shape has described.
	stampers, resolvers map[string]bool
}

func (d *database) Begin(ctx context.Context, write bool) (driver.Session, error) {
	s := &session{
		database:  d,
		conn:      &conn{ctx: ctx, writes: write},
		stampers:  map[string]bool{},
		resolvers: map[string]bool{},
	}
	if err := s.begin(ctx); err != nil {
		s.Close()
		return nil, d.explain(ctx, err)
	}
	return s, nil
}

func (s *session) begin(ctx context.Context) error {
	done, err := s.database.queue.Wait(ctx)
	if err != nil {
		return err
	}
	s.releases = append(s.releases, done)
	if s.conn.writes {
		done, err := s.database.queue.WaitToWrite(ctx)
		if err != nil {
			return err
		}
		s.releases = append(s.releases, done)
	}
	if err := s.conn.open(s.database.target, false); err != nil {
		return err
	}
	if err := s.conn.begin(); err != nil {
		return err
	}
	encoding, err := s.conn.texts("PRAGMA encoding")
	if err != nil {
		return err
	}
	if err := s.conn.define(exactFunction, 1, uintptr(textClasses[encoding[0][0]]), callback(exact)); err != nil {
		return err
	}
	return s.conn.define(storedFunction, 3, 0, callback(stored))
}

// define adds a SQL function that no view or trigger can call.
func (c *conn) define(name string, arguments int32, data, function uintptr) error {
	text, err := libc.CString(name)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, text)
	const flags = lib.SQLITE_UTF8 | lib.SQLITE_DIRECTONLY
	code := lib.Xsqlite3_create_function_v2(c.tls, c.db, text, arguments, flags, data, function, 0, 0, 0)
	if code != lib.SQLITE_OK {
		return c.failure(code)
	}
	return nil
}

func (s *session) Close() {
	if s.conn == nil {
		return
	}
	s.conn.close()
	s.conn = nil
	for _, release := range s.releases {
		release()
	}
}

// with returns the connection, which from now on stops when ctx ends.
func (s *session) with(ctx context.Context) *conn {
	s.conn.ctx = ctx
	return s.conn
}

// reject explains the failure of a read, and tells apart those that leave the transaction as it was.
func (s *session) reject(ctx context.Context, err error) error {
	explained := s.database.explain(ctx, err)
	e, reported := errors.AsType[*failure](err)
	if !reported || ctx.Err() != nil || lib.Xsqlite3_get_autocommit(s.conn.tls, s.conn.db) != 0 {
		return explained
	}
	switch e.primary() {
	case lib.SQLITE_ERROR, lib.SQLITE_MISMATCH:
		if e.ran {
			return driver.Errorf(driver.BadValue, "%v", e)
		}
		return driver.Errorf(driver.Rejected, "%v", e)
	case lib.SQLITE_TOOBIG, lib.SQLITE_NOMEM:
		return driver.Errorf(driver.Rejected, "%v", e)
	}
	return explained
}

func (s *session) Check(ctx context.Context, r driver.Request) error {
	statement, err := parse(r)
	if err != nil {
		return err
	}
	s.params = params(r)
	s.write, _ = statement.Write() // it is nil for a statement of another kind
	c := s.with(ctx)
	writes := c.writes
	c.writes = r.Write // which decides the PRAGMAs that are permitted
	defer func() { c.writes = writes }()
	return s.reject(ctx, c.compile(statement.Text, s.params))
}

// compile finds the errors that SQLite sees in a statement before it runs it.
func (c *conn) compile(sql string, args []any) error {
	c.checking = true
	defer func() { c.checking = false }()
	stmt, err := c.prepare(sql)
	defer lib.Xsqlite3_finalize(c.tls, stmt)
	if err != nil {
		return err
	}
	return c.bind(stmt, args)
}

func (s *session) Query(ctx context.Context, query sqltext.Fragment, row func([]driver.Value) error) error {
	sql, args, err := query.Render(sqltext.SQLite, s.params)
	if err != nil {
		return &driver.Error{Kind: driver.Rejected, Cause: err}
	}
	err = s.with(ctx).query(sql, args, row)
	if e, reported := errors.AsType[*failure](err); reported {
		e.position = 0 // it is a place in a text that the caller has not written
	}
	return s.reject(ctx, err)
}

func (s *session) LockTable(context.Context, *driver.Shape) error { return nil }

func (s *session) Apply(
	ctx context.Context, r driver.Request, written *driver.Written, sink driver.Sink,
) (driver.Outcome, error) {
	statement, err := parse(r)
	if err != nil {
		return driver.Outcome{}, err
	}
	if standsAlone(statement) {
		return driver.Outcome{}, driver.Errorf(driver.Refused,
			"%s cannot be part of a transaction; send it in a call of its own", statement.Verb)
	}
	feed := &driver.Feed{Sink: sink}
	if err := s.with(ctx).apply(r, statement, written, feed); err != nil {
		return driver.Outcome{}, s.database.explain(ctx, err)
	}
	return feed.Outcome, nil
}

// Restore keeps the triggers that only stamp a row from doing so, so that it gets its old stamps back too.
func (s *session) Restore(ctx context.Context, statement sqltext.Fragment) error {
	sql, args, err := statement.Render(sqltext.SQLite, nil)
	if err != nil {
		return err
	}
	c := s.with(ctx)
	// A row may refer to its parent by a value of another type, which the order of an undo does not see.
	if err := c.exec("PRAGMA defer_foreign_keys = ON"); err != nil {
		return s.database.explain(ctx, err)
	}
	c.muted = s.stampers
	defer func() { c.muted = nil }()
	err = c.query(s.failingOnConflict(sql), args, func([]driver.Value) error { return nil })
	return s.database.explain(ctx, err)
}

// failingOnConflict overrides a table's own ON CONFLICT clause, under which an undo would delete or skip rows.
// Other tables are left alone, because OR ABORT also overrides the clauses inside their triggers.
func (s *session) failingOnConflict(sql string) string {
	if len(s.resolvers) == 0 {
		return sql
	}
	statement, err := sqltext.Parse(sql, dialect)
	if err == nil {
		operations := statement.OperationList()
		if len(operations) == 1 && !s.resolvers[strings.ToLower(operations[0].Object.Name)] {
			return sql
		}
	}
	for _, verb := range []string{"INSERT ", "UPDATE "} {
		if rest, found := strings.CutPrefix(sql, verb); found {
			return verb + "OR ABORT " + rest
		}
	}
	return sql
}

func (s *session) Commit(ctx context.Context) error {
	return s.database.explain(ctx, s.with(ctx).commit())
}

func (s *session) Dialect() sqltext.Dialect { return dialect }

func (s *session) Habits() driver.Habits {
	return driver.Habits{
		Returning:      driver.OnInsert | driver.OnUpdate | driver.OnDelete,
		DropDeletes:    true,
		Resolves:       true,
		HiddenKeys:     true,
		RestoresStamps: true,
		RowsAsValues:   true,
	}
}

// Quote uses backticks, because SQLite takes an unknown name in double quotes for a string.
func (s *session) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (s *session) Lock(*driver.Shape, string, bool) string { return "" }
