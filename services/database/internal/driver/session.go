package driver

import (
	"context"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

// Session is one transaction, used by one goroutine. Previews, guards and undo are built on it.
// Its errors are those of a Driver. After one that is not of the kinds Rejected or BadValue, only Close is called.
// When ctx ends, a method stops its statement.
type Session interface {
	Speller

	// Check says why the database would not run a statement, as far as that shows without running any of it,
	// or any stored code. Its Params are those of the fragments in later calls, until the next Check.
	Check(ctx context.Context, r Request) error
	// Shape describes a table as a statement names it. It returns nil if there is none.
	Shape(ctx context.Context, table sqltext.Name, only bool) (*Shape, error)
	// Vet says of each piece of the checked statement what it would take to evaluate it. It looks into the views
	// that the pieces read.
	Vet(ctx context.Context, pieces []sqltext.Fragment) ([]Vetting, error)
	// Query runs a SELECT whose columns come from Speller.Exact, or are integers. Row may keep its values.
	// It calls no method of the session. After it has returned an error, only Close is called.
	Query(ctx context.Context, query sqltext.Fragment, row func([]Value) error) error
	// LockTable keeps other writers from a table until the transaction ends, if locking its rows does not.
	LockTable(ctx context.Context, t *Shape) error

	// Apply runs a caller's statement as Driver.Run does, MaxAffected included, but does not commit.
	// It refuses one that would end the transaction. If written is not nil, the engine adds its Columns
	// to the statement's RETURNING, and keeps them from the sink and the Outcome: see Written.Split.
	Apply(ctx context.Context, r Request, written *Written, sink Sink) (Outcome, error)
	// Restore runs an INSERT, UPDATE or DELETE of an undo, whose values come from Speller.Literal.
	// It stores them as they are, whatever the session's settings.
	Restore(ctx context.Context, statement sqltext.Fragment) error
	// Commit outlives ctx. If it fails, nothing has changed, unless the error's Kind is OutcomeUnknown.
	Commit(ctx context.Context) error
	// Close rolls back what was not committed, and gives up the connection.
	Close()
}

// Speller writes the parts of SQL in which the engines differ.
type Speller interface {
	// Dialect is how the session reads quotes and comments.
	Dialect() sqltext.Dialect
	Habits() Habits
	// Quote makes a name safe.
	Quote(name string) string
	// Exact selects a value of the column's type, so that Literal can give it back without loss.
	// Two values are the same if their exact forms are.
	Exact(c *TableField, value sqltext.Fragment) sqltext.Fragment
	// Stored converts a value as storing it in the column would. It reports false if that cannot be told.
	Stored(c *TableField, value sqltext.Fragment) (sqltext.Fragment, bool)
	// Literal is SQL for an exact value that is not NULL. It is stored in the column, or compared with it.
	Literal(c *TableField, exact string) sqltext.Fragment
	// Show turns an exact value that is not NULL into the text that people read.
	Show(c *TableField, exact string) string
	// Lock ends a SELECT that locks the rows of the table that it calls ref. Keys is set if the rows will be
	// deleted, or changed in a column that others refer to. It is empty where nothing can or need be locked.
	Lock(t *Shape, ref string, keys bool) string
}

// Habits are the ways in which engines run the same statement differently.
type Habits struct {
	// Returning has the changes whose statements take a RETURNING clause.
	Returning Events
	// ReturnsJoined means that RETURNING also sees the other tables of a join, so its columns need a qualifier.
	ReturnsJoined bool
	// CountsChanged means that the count of an UPDATE leaves out the rows that it matched and did not change.
	CountsChanged bool
	// AssignsInOrder means that an assignment in an UPDATE of one table sees those before it.
	AssignsInOrder bool
	// QuietCascades means that a cascade fires no trigger, and stamps no column.
	QuietCascades bool
	// CascadesAtOnce means that a DELETE cascades from each row before it looks for the next.
	CascadesAtOnce bool
	// CascadesSpelling means that a key which only changes its spelling, as from 'a' to 'A', cascades too.
	CascadesSpelling bool
	// SchemaCommits means that only queries and changes of rows can be part of a transaction.
	SchemaCommits bool
	// DropDeletes means that DROP TABLE first deletes the rows, with their cascades.
	DropDeletes bool
	// Resolves means that INSERT OR IGNORE skips, and INSERT OR REPLACE deletes, the rows that are in each other's way.
	Resolves bool
	// HiddenKeys means that a Key which is Implicit is a rowid, which nothing refers to.
	HiddenKeys bool
	// RestoresStamps means that Restore fires no trigger that only stamps.
	RestoresStamps bool
	// RowsAsValues means that a list of rows after IN is written (VALUES (1, 2), (3, 4)).
	RowsAsValues bool
	// KeepsKeys stands between the columns and VALUES of an INSERT that gives generated keys their old values.
	KeepsKeys string
	// KeyStep is the distance between the keys that one INSERT generates, where there is no RETURNING.
	KeyStep int64
}

// Value is a cell in its exact form, which may be any bytes.
type Value struct {
	Text string
	Null bool
	// Unknown marks a foreseen value that is only set when the statement runs. No engine returns one.
	Unknown bool
}

// Values copies cells.
func Values(cells []Cell) []Value {
	values := make([]Value, len(cells))
	for i, c := range cells {
		values[i] = Value{Text: string(c.Data), Null: c.Kind == Null}
	}
	return values
}

// Safety says whether a piece of SQL may be evaluated for a preview. The higher is the worse.
type Safety int

// The degrees of Safety.
const (
	// Steady gives the same value on the same data.
	Steady Safety = iota
	// Moving may be evaluated, but gives another value later, as now() does.
	Moving
	// Volatile is not evaluated, and does no more than give one value, as random() and nextval() do.
	Volatile
	// Unsafe is not evaluated, and may do anything, as a user's function may.
	Unsafe
)

// Vetting is what Session.Vet has found.
type Vetting struct {
	Safety Safety
	// Indirect marks a piece that may read tables that it does not name, as through a view.
	Indirect bool
}

// Written takes the rows that a statement has written: the old values of a DELETE, and otherwise the new ones.
type Written struct {
	// Columns is a list for RETURNING, of Count columns. It has no placeholders.
	Columns string
	Count   int
	// Appended says that the statement has a RETURNING clause of its own.
	Appended bool
	Row      func([]Value)
}

// Extend adds the columns to the text of a statement, which may end in a comment.
func (w *Written) Extend(sql string) string {
	if w.Appended {
		return sql + "\n, " + w.Columns
	}
	return sql + "\nRETURNING " + w.Columns
}

// Split returns a Sink for the extended statement, which never refuses a row. It passes the statement's own
// columns on to own, whose Outcome then has their Columns and Truncated.
func (w *Written) Split(own *Feed) Sink { return splitSink{w, own} }

type splitSink struct {
	written *Written
	own     *Feed
}

func (s splitSink) Columns(columns []Column) {
	if s.written.Appended {
		s.own.Start(columns[:len(columns)-s.written.Count])
	}
}

func (s splitSink) Row(cells []Cell) bool {
	own := len(cells) - s.written.Count
	s.written.Row(Values(cells[own:]))
	if s.written.Appended {
		s.own.Row(cells[:own])
	}
	return true
}
