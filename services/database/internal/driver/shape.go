package driver

import (
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

// Events is a set of the ways in which rows change.
type Events uint8

// The events.
const (
	OnInsert Events = 1 << iota
	OnUpdate
	OnDelete
	OnTruncate
)

// Has reports whether the set has any of the events.
func (e Events) Has(events Events) bool { return e&events != 0 }

// Shape is what decides how a statement changes a table, for the session's account.
type Shape struct {
	// Name has the table's schema, and finds it again in any session. Only is set if its heirs are left out.
	Name sqltext.Name
	Only bool
	// Label is what people call it, and SQL what a statement does, without ONLY.
	Label, SQL string
	// Relatives has the names of the tables that share rows with it: its partitions, heirs and parents.
	Relatives []string

	Fields []TableField
	// Key has the places in Fields of columns that are readable, never NULL, and tell the rows apart. It may be nil.
	Key []int
	// Uniques has the places of the columns of each unique index that is on whole columns and all rows.
	// OtherUniques is set if there is a further one, or an exclusion constraint.
	Uniques      [][]int
	OtherUniques bool
	// WasThere is SQL for RETURNING, which is NULL for a row that an upsert has inserted, and not for one that it has
	// updated. It is empty where there is none, or where no other writer can come between a plan and its statement.
	WasThere string
	// Covered means that a query may read all the columns from an index, and so in another order than a write does.
	Covered bool
	// Checked is set if the table has a CHECK constraint. Only an engine that Resolves need tell.
	Checked bool
	// Orphans has an entry for each of the table's own foreign keys that its rows may break.
	Orphans []Orphans
	// References has the foreign keys that point at the table.
	References []Reference
	// Unseen says where further ones may be, which the catalog keeps from the account.
	Unseen   Unseen
	Triggers []Trigger

	// Denied has the changes that the account may certainly not make.
	Denied Events
	// Unlockable is for the engine's own Speller.Lock.
	Unlockable bool
	// Partial means that the account may not see every row.
	Partial bool
	// Filters is not nil if the account may change other rows than it sees. It has the conditions that a row must
	// meet for OnUpdate and OnDelete, which call the table by its bare name. No RETURNING is added on such a table.
	Filters map[Events]string

	// Opaque has the changes that cannot be foreseen, as of a view. WhyOpaque says why, with a blank for the Label.
	Opaque    Events
	WhyOpaque locale.Code
	// NoUndo says why no change can be undone, and Caveats what a preview cannot know. Each has a blank for the Label.
	NoUndo  locale.Code
	Caveats []locale.Code
	// NoRollback marks a table without transactions. Its guard is compared before the statement, and not after.
	NoRollback bool
}

// Unseen is a part of a server that an account cannot see.
type Unseen int

// The parts. Foreign keys from other schemas are rare, so those call only for a warning.
const (
	UnseenSchemas Unseen = iota + 1
	UnseenTables
)

// TableField is a column of a Shape.
type TableField struct {
	Name string
	// Type changes whenever the meaning of an exact value does. Detail is for the engine's own Speller.
	Type   string
	Detail any
	// Fold, unless it is nil, gives one form to the exact values that a key takes for equal, such as 'a' and 'A'.
	Fold func(exact string) string
	// Lossy, unless it is nil, reports an exact value that Literal cannot give back.
	Lossy func(exact string) bool
	// NotNull is set if a statement that stores NULL fails.
	NotNull bool
	// Default is SQL for the value of a column that an INSERT leaves out. It is empty for NULL.
	Default string
	// Serial marks a column whose default is a generated key. NullIsSerial means that NULL asks for one too,
	// and ZeroIsSerial that 0 does.
	Serial, NullIsSerial, ZeroIsSerial bool
	// Generated is the expression of a computed column, which is never written.
	Generated string
	// Stamped has the changes at which a trigger or the column's definition may set it.
	Stamped Events
	// Clock marks a column that can hold a time. If it is Stamped, a difference in it alone does not stop an undo.
	Clock bool
	// Resolves marks a column with a constraint that replaces or skips rows, instead of failing the statement.
	Resolves bool
	// Implicit marks a column that an INSERT without a list of columns leaves out.
	Implicit bool
	// Unreadable marks a column that the account may not read. Denied has the changes that may not name it.
	Unreadable bool
	Denied     Events
}

// Action is what a foreign key does to the rows that refer to a row that goes, or changes.
type Action int

// The actions. Restrict also stands for NO ACTION.
const (
	Restrict Action = iota
	Cascade
	SetNull
	SetDefault
)

// Reference is a foreign key, as the table that it points at sees it.
type Reference struct {
	// Table and Only name the table that has the key, for Session.Shape.
	Table sqltext.Name
	Only  bool
	// Columns are that table's, and Referenced the places in Fields of those that they point at.
	Columns    []string
	Referenced []int
	// Compared, unless it is nil, has for each of Columns the SQL that the key compares, with %s for the column.
	Compared []string
	// Cleared has the Columns that SET NULL or SET DEFAULT sets on a delete, if not all.
	Cleared            []string
	OnDelete, OnUpdate Action
	// Deferred means that the key may be checked only at the commit.
	Deferred bool
	// Hidden means that the account cannot find all the rows that refer.
	Hidden bool
}

// Orphans finds the rows that refer to a parent which is not there.
type Orphans struct {
	// Places are those of the foreign key's columns in Fields.
	Places []int
	// Condition is true of such a row. It calls the table by its bare name.
	Condition string
}

// Trigger is a trigger that is enabled.
type Trigger struct {
	Name   string
	Events Events
	// OnlyStamps means that it does nothing but set columns of its own row, which are marked as Stamped.
	OnlyStamps bool
}
