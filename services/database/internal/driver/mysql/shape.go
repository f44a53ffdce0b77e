package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// MariaDB answers a query of information_schema by opening tables. It opens only one if the query compares
// both its schema and its name with constants, and has no join. So a Shape takes several small queries.

const anyChange = driver.OnInsert | driver.OnUpdate | driver.OnDelete

// catalogDialect is how the catalog quotes, whatever the session's mode.
var catalogDialect = sqltext.Dialect{Engine: sqltext.MySQL}

// foreignModes change what the functions in a preview's queries mean.
var foreignModes = []string{"ORACLE", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH"}

var events = map[string]driver.Events{"INSERT": driver.OnInsert, "UPDATE": driver.OnUpdate, "DELETE": driver.OnDelete}

// about runs a query whose two placeholders take a table's schema and name. As literals they save a round trip.
func (s *transactionSession) about(ctx context.Context, table sqltext.Name, sql string) (driver.Strings, error) {
	schema := cmp.Or(table.Schema, s.schema)
	return s.query(ctx, fmt.Sprintf(strings.ReplaceAll(sql, "?", "%s"), textLiteral(schema), textLiteral(table.Name)))
}

func (s *transactionSession) Shape(ctx context.Context, table sqltext.Name, _ bool) (*driver.Shape, error) {
	t, err := s.shape(ctx, table)
	return t, s.rejection(ctx, err)
}

func (s *transactionSession) shape(ctx context.Context, table sqltext.Name) (*driver.Shape, error) {
	rows, err := s.about(ctx, table, `SELECT table_schema, table_name, table_type,
			engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'YES')
		FROM information_schema.tables WHERE table_schema = ? AND table_name = ?`)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	schema, name, kind, rollsBack := rows[0][0], rows[0][1], rows[0][2], rows[0][3] == "1"
	t := &driver.Shape{
		Name:  sqltext.Name{Schema: schema, Name: name},
		Label: name,
		SQL:   quoteName(schema) + "." + quoteName(name),
	}
	if !s.sameTable(schema, s.schema) {
		t.Label = schema + "." + name
	}
	switch {
	case kind != "BASE TABLE" && kind != "SYSTEM VERSIONED":
		t.Opaque, t.WhyOpaque = anyChange, "shape.view"
	case slices.ContainsFunc(foreignModes, s.hasMode):
		t.Opaque, t.WhyOpaque = anyChange, "mysql.foreign_mode"
	case !rollsBack:
		t.NoRollback, t.NoUndo = true, "mysql.no_transactions"
	}
	for _, add := range []func(context.Context, *driver.Shape) error{
		s.addFields, s.addKeys, s.addTriggers, s.addReferences, s.addLimits,
	} {
		if err := add(ctx, t); err != nil {
			return nil, err
		}
	}
	s.shapes[table] = t
	return t, nil
}

// sameTable compares the names of tables or schemas as the server does.
func (s *transactionSession) sameTable(a, b string) bool {
	return a == b || s.foldsNames && strings.EqualFold(a, b)
}

// place is -1 for a column that the account cannot see.
func place(t *driver.Shape, column string) int {
	return slices.IndexFunc(t.Fields, func(c driver.TableField) bool { return strings.EqualFold(c.Name, column) })
}

// groups splits rows into runs that agree in their first columns.
func groups(rows driver.Strings, columns int) (all []driver.Strings) {
	for i, row := range rows {
		if i == 0 || !slices.Equal(row[:columns], rows[i-1][:columns]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], row)
	}
	return all
}

// addKeys takes the primary key as the Key, or else the first unique index that can serve.
func (s *transactionSession) addKeys(ctx context.Context, t *driver.Shape) error {
	rows, err := s.about(ctx, t.Name, `SELECT index_name, column_name, sub_part, non_unique
		FROM information_schema.statistics WHERE table_schema = ? AND table_name = ?
		ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`)
	if err != nil {
		return err
	}
	var indexes [][]int
	for _, index := range groups(rows, 1) {
		var places []int
		whole, identifies := true, true
		for _, part := range index {
			i := place(t, part[1])
			places = append(places, i)
			if i >= 0 {
				typeOf(&t.Fields[i]).indexed = true
			}
			whole = whole && i >= 0 && part[2] == ""
			identifies = identifies && i >= 0 && !t.Fields[i].Unreadable && !typeOf(&t.Fields[i]).nullable
		}
		indexes = append(indexes, places)
		if index[0][3] != "0" {
			continue
		}
		if whole {
			t.Uniques = append(t.Uniques, places)
		} else {
			t.OtherUniques = true
		}
		if identifies && t.Key == nil {
			t.Key = places
		}
	}
	t.Covered = slices.ContainsFunc(indexes, func(index []int) bool { return covers(t, index) })
	return nil
}

// covers reports whether an index other than the Key holds every column. InnoDB adds the Key to each.
func covers(t *driver.Shape, index []int) bool {
	for i := range t.Fields {
		if !slices.Contains(index, i) && !slices.Contains(t.Key, i) {
			return false
		}
	}
	return !slices.Equal(index, t.Key)
}

// leavesKeysAlone reports whether the session is for one statement, which cannot set off a foreign key to the table.
// That spares the search for them, for which MariaDB opens every table of the server.
func (s *transactionSession) leavesKeysAlone(t *driver.Shape) bool {
	if !s.alone {
		return false
	}
	w, err := s.checked.Write()
	if err != nil || w.Verb != "UPDATE" || w.Target.Name.Name != t.Name.Name {
		return false
	}
	return !slices.ContainsFunc(t.Fields, func(c driver.TableField) bool {
		assigned := slices.ContainsFunc(w.Set, func(a sqltext.Assignment) bool {
			return strings.EqualFold(a.Column, c.Name)
		})
		// A foreign key needs an index on both sides.
		return typeOf(&c).indexed && (assigned || c.Generated != "" || c.Stamped != 0)
	})
}

// InnoDB takes SET DEFAULT for RESTRICT.
var actions = map[string]driver.Action{"CASCADE": driver.Cascade, "SET NULL": driver.SetNull}

// addReferences looks through all the schemas that the account can see.
func (s *transactionSession) addReferences(ctx context.Context, t *driver.Shape) error {
	if !s.checksKeys || s.leavesKeysAlone(t) {
		return nil
	}
	keys, err := s.about(ctx, t.Name, `SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule,
			unique_constraint_schema, referenced_table_name
		FROM information_schema.referential_constraints WHERE unique_constraint_schema = ? AND referenced_table_name = ?
			AND constraint_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
		ORDER BY 1, 2, 3`)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if !s.sameTable(key[5], t.Name.Schema) || !s.sameTable(key[6], t.Name.Name) {
			continue
		}
		r := driver.Reference{
			Table: sqltext.Name{Schema: key[0], Name: key[1]}, OnDelete: actions[key[3]], OnUpdate: actions[key[4]],
		}
		if r.Table == t.Name { // InnoDB refuses an update that would cascade within one table
			r.OnUpdate = driver.Restrict
		}
		columns, err := s.about(ctx, r.Table, `SELECT constraint_name, column_name, referenced_column_name
			FROM information_schema.key_column_usage
			WHERE table_schema = ? AND table_name = ? AND referenced_column_name IS NOT NULL ORDER BY ordinal_position`)
		if err != nil {
			return err
		}
		for _, column := range columns {
			if column[0] != key[2] {
				continue
			}
			if i := place(t, column[2]); i >= 0 {
				r.Columns = append(r.Columns, column[1])
				r.Referenced = append(r.Referenced, i)
			} else {
				r.Hidden = true
			}
		}
		r.Hidden = r.Hidden || r.Columns == nil
		t.References = append(t.References, r)
	}
	return nil
}

func (s *transactionSession) addTriggers(ctx context.Context, t *driver.Shape) error {
	rows, err := s.about(ctx, t.Name, `SELECT trigger_name, event_manipulation, action_timing, action_statement
		FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ? ORDER BY 1`)
	if err != nil {
		return err
	}
	for _, row := range rows {
		trigger := driver.Trigger{Name: row[0]}
		for event := range strings.SplitSeq(row[1], ",") {
			trigger.Events |= events[event]
		}
		var columns []string
		if row[2] == "BEFORE" {
			columns, trigger.OnlyStamps, err = s.stamps(ctx, t, row[3])
		}
		if err != nil {
			return err
		}
		if row[2] == "BEFORE" && row[3] == "" && trigger.Events.Has(driver.OnInsert) {
			leaveToTrigger(t)
		}
		for _, column := range columns {
			if i := place(t, column); i >= 0 {
				t.Fields[i].Stamped |= trigger.Events
			}
		}
		t.Triggers = append(t.Triggers, trigger)
	}
	return nil
}

// stamps returns the columns that a trigger may set, and whether it does nothing else.
func (s *transactionSession) stamps(
	ctx context.Context, t *driver.Shape, body string,
) (columns []string, only bool, err error) {
	if body == "" { // MariaDB hides it from an account without the privilege TRIGGER. Most triggers set a time.
		for _, c := range t.Fields {
			if c.Clock {
				columns = append(columns, c.Name)
			}
		}
		return columns, false, nil
	}
	stamp, only := sqltext.Stamps(body, s.dialect)
	if !only {
		return stamp.Columns, false, nil
	}
	safety, err := s.callSafety(ctx, stamp.Uses, func() string { return body })
	return stamp.Columns, safety != driver.Unsafe, err
}

// addLimits notes what the account may not do, and what the catalog may have kept from it.
func (s *transactionSession) addLimits(ctx context.Context, t *driver.Shape) error {
	granted, err := s.grants(ctx)
	if err != nil {
		return err
	}
	schema, name := t.Name.Schema, t.Name.Name
	if !granted.allow("SELECT", schema, name) { // then the catalog lists only some columns
		t.NoUndo = "mysql.hidden_columns"
	} else if !granted.allow("DELETE", schema, name) {
		t.Denied |= driver.OnDelete
	}
	t.Unlockable = !granted.allow("UPDATE", schema, name) && !granted.allow("DELETE", schema, name)
	if !s.mariaDB && !granted.allow("TRIGGER", schema, name) {
		t.Caveats = append(t.Caveats, "mysql.hidden_triggers")
		leaveToTrigger(t)
	}
	switch {
	case t.NoRollback: // it has no foreign keys
	case !s.seesForeignKeys(granted, schema):
		t.Unseen = driver.UnseenTables
	case !s.seesForeignKeys(granted, ""):
		t.Unseen = driver.UnseenSchemas
	}
	return nil
}

// seesForeignKeys reports whether the catalog lists all those of a schema, or with no schema those of the server.
// MariaDB leaves out the foreign keys of a table that the account may only read.
func (s *transactionSession) seesForeignKeys(granted grants, schema string) bool {
	has := func(privilege string) bool { return granted.allow(privilege, schema, "") }
	return has("SELECT") && (!s.mariaDB || has("INSERT") || has("UPDATE") || has("DELETE") || has("REFERENCES"))
}
