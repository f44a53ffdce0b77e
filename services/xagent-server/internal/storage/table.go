package storage

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// field is a column with the place of its value, which is both scanned into and stored from.
type field struct {
	column string
	place  any
}

// table maps a type to its rows.
type table[T any] struct {
	name     string
	notFound locale.Code
	fields   func(*Store, *T) []field
	columns  []string
	// These are parts of statements. Replace turns an INSERT into one that replaces.
	selectAll, insertInto, oneRow, replace string
}

// newTable takes the number of leading fields that are the primary key.
func newTable[T any](name string, notFound locale.Code, keys int, fields func(*Store, *T) []field) table[T] {
	t := table[T]{name: name, notFound: notFound, fields: fields}
	for _, f := range fields(&Store{}, new(T)) {
		t.columns = append(t.columns, f.column)
	}
	var updates []string
	for _, column := range t.columns[keys:] {
		updates = append(updates, column+" = excluded."+column)
	}
	list := strings.Join(t.columns, ", ")
	key := strings.Join(t.columns[:keys], ", ")
	t.selectAll = fmt.Sprintf("SELECT %s FROM %s ", list, name)
	t.insertInto = fmt.Sprintf("INSERT INTO %s (%s) VALUES ", name, list)
	t.oneRow = placeholders(0, len(t.columns))
	t.replace = fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", key, strings.Join(updates, ", "))
	return t
}

// placeholders returns a list of count parameters that follow the parameter after, such as "($3, $4)".
func placeholders(after, count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(after+i+1)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

func (t table[T]) places(s *Store, v *T) []any {
	places := make([]any, len(t.columns))
	for i, f := range t.fields(s, v) {
		places[i] = f.place
	}
	return places
}

func (t table[T]) list(ctx context.Context, r Reader, clauses string, args ...any) ([]T, error) {
	return scanAll(ctx, r, func(v *T) []any { return t.places(r.store, v) }, t.selectAll+clauses, args...)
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
	return tx.exec(ctx, t.insertInto+t.oneRow, t.places(tx.store, v)...)
}

// save adds or replaces a row, which the transaction's scope must cover.
func (t table[T]) save(ctx context.Context, tx *Tx, needed Scope, v *T) error {
	if err := tx.require(needed); err != nil {
		return err
	}
	return tx.exec(ctx, t.insertInto+t.oneRow+t.replace, t.places(tx.store, v)...)
}

// rowsPerStatement is above 1 where each statement is a round trip.
func (r Reader) rowsPerStatement() int {
	if r.store.Postgres() {
		return 32
	}
	return 1
}

func (t table[T]) insertAll(ctx context.Context, tx *Tx, all []T) error {
	return t.writeAll(ctx, tx, all, "")
}

// saveAll is for rows that no other transaction knows of.
func (t table[T]) saveAll(ctx context.Context, tx *Tx, all []T) error {
	return t.writeAll(ctx, tx, all, t.replace)
}

func (t table[T]) writeAll(ctx context.Context, tx *Tx, all []T, onConflict string) error {
	for batch := range slices.Chunk(all, tx.rowsPerStatement()) {
		rows := []string{t.oneRow}
		args := t.places(tx.store, &batch[0])
		for i := 1; i < len(batch); i++ {
			rows = append(rows, placeholders(len(args), len(t.columns)))
			args = append(args, t.places(tx.store, &batch[i])...)
		}
		if err := tx.exec(ctx, t.insertInto+strings.Join(rows, ", ")+onConflict, args...); err != nil {
			return err
		}
	}
	return nil
}

// deleteAll removes rows by their first column.
func (t table[T]) deleteAll(ctx context.Context, tx *Tx, ids []string) error {
	for batch := range slices.Chunk(ids, tx.rowsPerStatement()) {
		args := make([]any, len(batch))
		for i, id := range batch {
			args[i] = id
		}
		query := fmt.Sprintf("DELETE FROM %s WHERE %s IN %s", t.name, t.columns[0], placeholders(0, len(args)))
		if err := tx.exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}
