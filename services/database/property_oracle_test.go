package main

import (
	"cmp"
	"database/sql"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// dumpedCell is a value as the test's own connection reads it.
type dumpedCell struct{ shown, exact sql.NullString }

// dumpedRow has a cell for each of randomTable.columns, so the tag comes first.
type dumpedRow []dumpedCell

// dump has the rows of each table, in an order that depends only on their values.
type dump map[*randomTable][]dumpedRow

func (r dumpedRow) String() string {
	var cells []string
	for _, c := range r {
		if c.shown.Valid {
			cells = append(cells, fmt.Sprintf("%.40q", c.shown.String))
		} else {
			cells = append(cells, "NULL")
		}
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

func compareCells(a, b dumpedCell) int { return strings.Compare(a.exact.String, b.exact.String) }

// readings returns the expressions for a dumpedCell.
func (w *world) readings(c randomColumn) string {
	shown := cmp.Or(c.shown, by(w.target, "CASE WHEN @ IS NOT NULL THEN format('%s', @) END", "CAST(@ AS char)",
		"CASE typeof(@) WHEN 'blob' THEN hex(@) WHEN 'real' THEN quote(@) ELSE CAST(@ AS text) END"))
	exact := by(w.target, shown, "concat(hex(@), ' ', "+shown+")", "quote(@)")
	return strings.ReplaceAll(shown+", "+exact, "@", w.quote(c.name))
}

func (w *world) dump() dump {
	tables := dump{}
	for _, t := range w.tables() {
		var readings []string
		for _, c := range t.columns() {
			readings = append(readings, w.readings(c))
		}
		rows, err := w.admin.Query("SELECT " + strings.Join(readings, ", ") + " FROM " + t.name)
		must(w.t, err)
		for rows.Next() {
			row := make(dumpedRow, len(readings))
			var into []any
			for i := range row {
				into = append(into, &row[i].shown, &row[i].exact)
			}
			must(w.t, rows.Scan(into...))
			tables[t] = append(tables[t], row)
		}
		must(w.t, rows.Err())
		slices.SortFunc(tables[t], func(a, b dumpedRow) int { return slices.CompareFunc(a, b, compareCells) })
	}
	return tables
}

// counters reads where the tables' generated keys stand.
func (w *world) counters() (all string) {
	for _, t := range w.tables() {
		if !t.generatedKey {
			continue
		}
		var name, state string
		query := by(w.target, "SELECT is_called, last_value FROM %s_id_seq", "SHOW CREATE TABLE %s",
			"SELECT count(*), total(seq) FROM sqlite_sequence WHERE name = '%s'")
		must(w.t, w.admin.QueryRow(fmt.Sprintf(query, t.name)).Scan(&name, &state))
		all += name + " " + state + "\n"
	}
	return all
}

// rowChange is what became of one row. A new row has no before, and a deleted one no after.
type rowChange struct{ before, after dumpedRow }

func (c rowChange) kind() protocol.Change {
	switch {
	case c.before == nil:
		return protocol.ChangeInsert
	case c.after == nil:
		return protocol.ChangeDelete
	}
	return protocol.ChangeUpdate
}

func (c rowChange) changed() bool { return !slices.Equal(c.before, c.after) }

// pairRows follows each row of a table from one dump to another, also those that stay as they are.
func pairRows(before, after []dumpedRow) (changes []rowChange) {
	after = slices.Clone(after)
	for _, old := range before {
		change := rowChange{before: old}
		if i := slices.IndexFunc(after, func(r dumpedRow) bool { return r[0] == old[0] }); i >= 0 {
			change.after = after[i]
			after = slices.Delete(after, i, i+1)
		}
		changes = append(changes, change)
	}
	for _, added := range after {
		changes = append(changes, rowChange{after: added})
	}
	return changes
}

// wantSame compares two dumps. After an undo, a stamp that a trigger sets may differ.
func (w *world) wantSame(what string, want, got dump, undone bool) {
	w.t.Helper()
	for _, t := range w.tables() {
		for _, c := range pairRows(want[t], got[t]) {
			if undone && t.triggered && c.kind() == protocol.ChangeUpdate {
				c = rowChange{c.before[:len(c.before)-1], c.after[:len(c.after)-1]}
			}
			if c.changed() {
				w.t.Fatalf("%s, a row of %s differs:\n was %v\n is  %v", what, t.name, c.before, c.after)
			}
		}
	}
}

// wantEffect checks that a preview has shown what happened between two dumps, and nothing else.
func (w *world) wantEffect(p *protocol.Preview, before, after dump) {
	w.t.Helper()
	var inAll int64
	for _, t := range w.tables() {
		changes := pairRows(before[t], after[t])
		for _, kind := range []protocol.Change{protocol.ChangeInsert, protocol.ChangeUpdate, protocol.ChangeDelete} {
			ofKind := slices.DeleteFunc(slices.Clone(changes), func(c rowChange) bool { return c.kind() != kind })
			inAll += w.wantChanges(p, t, kind, ofKind)
		}
	}
	if p.RowsInAll != nil && *p.RowsInAll != inAll {
		w.t.Fatalf("rows_in_all is %d, and the preview's tables have %d", *p.RowsInAll, inAll)
	}
}

// wantChanges checks one kind of change to one table, and returns the preview's count.
func (w *world) wantChanges(p *protocol.Preview, t *randomTable, kind protocol.Change, changes []rowChange) int64 {
	w.t.Helper()
	var count, changed int64
	for _, c := range changes {
		if c.changed() {
			changed++
		}
	}
	most := int64(len(changes)) // an UPDATE also counts a row that it leaves as it is
	for _, shown := range p.Tables {
		if shown.Name != t.name || shown.Change != kind {
			continue
		}
		count += shown.Count
		if !shown.Cascade && int64(len(shown.Rows)) < min(shown.Count, 3) {
			w.t.Fatalf("the preview has %d of %d rows of %s", len(shown.Rows), shown.Count, t.name)
		}
		for _, row := range shown.Rows {
			i := slices.IndexFunc(changes, func(c rowChange) bool { return showsChange(t, shown.Columns, row, c) })
			if i < 0 {
				w.t.Fatalf("no %s of %s (%s) is the one shown:\n%+v\n%+v\nThey were:\n%v",
					kind, t.name, w.names(t.columns()), shown.Columns, row, changes)
			}
			changes = slices.Delete(changes, i, i+1)
		}
	}
	if count < changed || count > most {
		w.t.Fatalf("%s of %s: the preview counts %d rows, and %d changed", kind, t.name, count, changed)
	}
	return count
}

func (c rowChange) String() string { return fmt.Sprintf("%v to %v\n", c.before, c.after) }

func showsChange(t *randomTable, columns []protocol.PreviewColumn, row protocol.PreviewRow, c rowChange) bool {
	if (row.Before == nil) != (c.before == nil) || (row.After == nil) != (c.after == nil) {
		return false
	}
	updated := c.kind() == protocol.ChangeUpdate
	for i, column := range t.columns() {
		differs := updated && c.before[i] != c.after[i]
		at := slices.IndexFunc(columns, func(shown protocol.PreviewColumn) bool { return shown.Name == column.name })
		switch {
		case at < 0 && differs:
			return false
		case at < 0:
		case c.before != nil && !showsCell(column, row.Before[at], c.before[i]):
			return false
		case c.after == nil:
		case row.After[at].SetWhenRun:
			if updated && !row.After[at].Changed {
				return false
			}
		case !showsCell(column, row.After[at], c.after[i]), updated && row.After[at].Changed != differs:
			return false
		}
	}
	return true
}

func showsCell(column randomColumn, cell protocol.PreviewCell, real dumpedCell) bool {
	text := real.shown.String
	switch {
	case cell.SetWhenRun:
		return false
	case cell.Null || !real.shown.Valid:
		return cell.Null == !real.shown.Valid
	case cell.Cut:
		return cell.Text != "" && strings.HasPrefix(text, cell.Text)
	case cell.Text == text, column.sql == "boolean" && strings.HasPrefix(cell.Text, text):
		return true
	}
	for _, prefix := range []string{`\x`, "0x"} {
		if digits, isHex := strings.CutPrefix(cell.Text, prefix); isHex {
			if !utf8.ValidString(text) { // SQLite's text may be any bytes
				text = hex.EncodeToString([]byte(text))
			}
			return strings.EqualFold(digits, strings.TrimPrefix(text, `\x`))
		}
	}
	if column.floatBits == 0 {
		return false
	}
	shown, shownErr := strconv.ParseFloat(cell.Text, column.floatBits)
	stored, storedErr := strconv.ParseFloat(text, column.floatBits)
	return shownErr == nil && storedErr == nil && shown == stored
}
