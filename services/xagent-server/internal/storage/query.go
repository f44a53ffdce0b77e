package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// readTime bounds a query on PostgreSQL outside a transaction. It has room for a search of a long audit log.
const readTime = 30 * time.Second

// Reader runs queries: on committed data, or inside a Tx. An object that
// does not exist, or is another user's, gives a core.NotFound error.
type Reader struct {
	// Clock tells the time of everything that is stored.
	Clock core.Clock

	store *Store
	pool  *pool
	tx    *sql.Tx
	// stalled ends a transaction on PostgreSQL unless another statement begins in time.
	stalled *time.Timer
	// answers is set by Cached.
	answers *answers
}

func (s *Store) readerIn(p *pool, tx *sql.Tx) Reader {
	return Reader{Clock: s.Clock, store: s, pool: p, tx: tx}
}

// begin notes that a statement begins, and turns its pointers and named types into what both drivers take.
func (r Reader) begin(args []any) ([]any, error) {
	if r.stalled != nil {
		r.stalled.Reset(statementTime)
	}
	values := make([]any, len(args))
	for i, arg := range args {
		v, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		if text, ok := v.(string); ok {
			v = core.Storable(text)
		}
		values[i] = v
	}
	return values, nil
}

func (r Reader) rows(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	args, err := r.begin(args)
	if err != nil {
		return nil, err
	}
	stmt := r.pool.statement(query)
	switch {
	case r.tx != nil && stmt != nil:
		return r.tx.StmtContext(ctx, stmt).QueryContext(ctx, args...)
	case r.tx != nil:
		return r.tx.QueryContext(ctx, query, args...)
	case stmt != nil:
		return stmt.QueryContext(ctx, args...)
	}
	r.pool.prepareWanted()
	return r.pool.db.QueryContext(ctx, query, args...)
}

// exec executes a statement of the Reader's transaction.
func (r Reader) exec(ctx context.Context, query string, args ...any) error {
	args, err := r.begin(args)
	if err != nil {
		return err
	}
	if stmt := r.pool.statement(query); stmt != nil {
		_, err = r.tx.StmtContext(ctx, stmt).ExecContext(ctx, args...)
		return err
	}
	_, err = r.tx.ExecContext(ctx, query, args...)
	return err
}

// queryContext gives a query its deadline. One in a transaction has the transaction's.
func (r Reader) queryContext(ctx context.Context) (context.Context, context.CancelFunc) {
	switch {
	case r.tx != nil:
		return ctx, func() {}
	case r.store.Postgres():
		return context.WithTimeout(ctx, readTime)
	}
	// SQLite waits on no network, and watching a context costs more than most of its queries take.
	return context.WithoutCancel(ctx), func() {}
}

func scanAll[T any](ctx context.Context, r Reader, places func(*T) []any, query string, args ...any) ([]T, error) {
	ctx, cancel := r.queryContext(ctx)
	defer cancel()
	rows, err := r.rows(ctx, query, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := rows.Scan(places(&v)...); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

// column returns the single column of a query.
func column[T any](ctx context.Context, r Reader, query string, args ...any) ([]T, error) {
	return scanAll(ctx, r, func(v *T) []any { return []any{v} }, query, args...)
}

// firstValue returns the single column of a query's first row, or the zero value if there is no row.
func firstValue[T any](ctx context.Context, r Reader, query string, args ...any) (value T, err error) {
	values, err := column[T](ctx, r, query, args...)
	if err != nil || len(values) == 0 {
		return value, err
	}
	return values[0], nil
}

func (r Reader) count(ctx context.Context, query string, args ...any) (int, error) {
	return firstValue[int](ctx, r, query, args...)
}

// hasRows reports whether a table holds anything.
func (r Reader) hasRows(ctx context.Context, table string) (bool, error) {
	return firstValue[bool](ctx, r, "SELECT TRUE FROM "+table+" LIMIT 1")
}

// page cuts a list that was read with a limit of size+1.
func page[T any](all []T, size int, cursor func(T) string) core.Page[T] {
	if len(all) <= size {
		return core.Page[T]{Items: all}
	}
	return core.Page[T]{Items: all[:size], Next: cursor(all[size-1])}
}

// parseCursor reads "number" or "number.id". An empty cursor gives start.
func parseCursor(cursor string, start int64) (int64, string, error) {
	if cursor == "" {
		return start, "", nil
	}
	number, id, _ := strings.Cut(cursor, ".")
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return 0, "", core.NewError(core.Invalid, "request.bad_cursor")
	}
	return n, id, nil
}
