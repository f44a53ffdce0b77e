package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Reader runs queries: on committed data, or inside a Tx. An object that
// does not exist, or is another user's, gives a core.NotFound error.
type Reader struct {
	// Clock tells the time of everything that is stored.
	Clock core.Clock

	store *Store
	pool  *pool
	tx    *sql.Tx
	// answers is set by ReadNow.
	answers *answers
}

// values turns pointers and named types into what both drivers take.
func values(args []any) ([]any, error) {
	out := make([]any, len(args))
	for i, arg := range args {
		v, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		if text, ok := v.(string); ok {
			v = core.Storable(text)
		}
		out[i] = v
	}
	return out, nil
}

func (r Reader) rows(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	args, err := values(args)
	if err != nil {
		return nil, err
	}
	if r.tx == nil && !r.store.Postgres() {
		ctx = context.WithoutCancel(ctx) // watching a context costs more than these queries take
	}
	switch stmt := r.pool.statement(query); {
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
	args, err := values(args)
	if err != nil {
		return err
	}
	if stmt := r.pool.statement(query); stmt != nil {
		_, err = r.tx.StmtContext(ctx, stmt).ExecContext(ctx, args...)
	} else {
		_, err = r.tx.ExecContext(ctx, query, args...)
	}
	return err
}

func scanAll[T any](ctx context.Context, r Reader, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := r.rows(ctx, query, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := rows.Scan(fields(&v)...); err != nil {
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

func (r Reader) count(ctx context.Context, query string, args ...any) (int, error) {
	n, err := column[int](ctx, r, query, args...)
	if err != nil {
		return 0, err
	}
	return n[0], nil
}

// table maps a type to its rows. Fields returns pointers in the order of the columns.
type table[T any] struct {
	notFound            locale.Code
	selectAll, add, put string
	fields              func(*Store, *T) []any
}

// newTable takes the number of leading columns that are the primary key.
func newTable[T any](name string, notFound locale.Code, keys int, columns string, fields func(*Store, *T) []any) table[T] {
	names := strings.Fields(strings.ReplaceAll(columns, ",", " "))
	var marks, updates []string
	for i, column := range names {
		marks = append(marks, "$"+strconv.Itoa(i+1))
		if i >= keys {
			updates = append(updates, column+" = excluded."+column)
		}
	}
	list := strings.Join(names, ", ")
	add := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, list, strings.Join(marks, ", "))
	return table[T]{notFound: notFound, fields: fields, selectAll: "SELECT " + list + " FROM " + name + " ", add: add,
		put: fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s", add, strings.Join(names[:keys], ", "), strings.Join(updates, ", "))}
}

func (t table[T]) list(ctx context.Context, r Reader, clauses string, args ...any) ([]T, error) {
	return scanAll(ctx, r, func(v *T) []any { return t.fields(r.store, v) }, t.selectAll+clauses, args...)
}

func (t table[T]) get(ctx context.Context, r Reader, clauses string, args ...any) (v T, err error) {
	all, err := t.list(ctx, r, clauses, args...)
	if err != nil {
		return v, err
	}
	if len(all) == 0 {
		return v, core.NewError(core.NotFound, t.notFound)
	}
	return all[0], nil
}

func (t table[T]) insert(ctx context.Context, tx *Tx, v *T) error {
	return tx.exec(ctx, t.add, t.fields(tx.store, v)...)
}

func (t table[T]) save(ctx context.Context, tx *Tx, v *T) error {
	return tx.exec(ctx, t.put, t.fields(tx.store, v)...)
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

func scanBytes(src any) []byte {
	if text, ok := src.(string); ok {
		return []byte(text)
	}
	data, _ := src.([]byte)
	return append([]byte(nil), data...)
}

// asJSON stores a value as JSON text.
type asJSON struct{ v any }

func (j asJSON) Scan(src any) error { return json.Unmarshal(scanBytes(src), j.v) }

func (j asJSON) Value() (driver.Value, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(j.v)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// asText stores JSON exactly as it is.
type asText struct{ v *json.RawMessage }

func (t asText) Scan(src any) error {
	if *t.v = scanBytes(src); len(*t.v) == 0 {
		*t.v = nil
	}
	return nil
}

func (t asText) Value() (driver.Value, error) { return string(*t.v), nil }

// sealed stores a secret encrypted, and bound to the id of its row.
type sealed struct {
	sealer *secret.Sealer
	rowID  *string
	v      *secret.Value
}

func (s sealed) Scan(src any) error {
	data, err := s.sealer.Open(scanBytes(src), *s.rowID)
	*s.v = secret.Value(data)
	return err
}

func (s sealed) Value() (driver.Value, error) { return s.sealer.Seal([]byte(*s.v), *s.rowID), nil }
