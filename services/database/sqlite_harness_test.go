package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// liteFile is a SQLite resource whose tables a test replaces, case by case.
type liteFile struct {
	*session
	caseName string
}

// onLiteFile runs a subtest for each name, on one connector.
func onLiteFile[T any](t *testing.T, cases map[string]T, test func(liteFile, T)) {
	t.Parallel()
	s := newTarget(t, lite).connect("", "")
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			own := *s.target
			own.t = t
			f := liteFile{&session{&own, s.Channel, s.connector, t}, name}
			for _, drop := range f.column(`SELECT 'DROP ' || type || ' IF EXISTS "' || name || '"' FROM sqlite_schema
				WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%' ORDER BY rowid`) {
				f.exec(drop)
			}
			test(f, c)
		})
	}
}

func (f liteFile) column(query string) (values []string) {
	rows, err := f.admin.Query(query)
	must(f.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(f.t, rows.Scan(&value))
		values = append(values, value)
	}
	must(f.t, rows.Err())
	return values
}

// contents has a line for each row of the tables t, c and g, with the class and all the bytes of each value.
func (f liteFile) contents() (lines []string) {
	for _, table := range f.column("SELECT name FROM sqlite_schema WHERE name IN ('t', 'c', 'g')") {
		cells := f.column(`SELECT format('quote("%w") || iif(typeof("%w") = ''text'', hex("%w"), '''')',
			name, name, name)
			FROM pragma_table_xinfo('` + table + `') WHERE hidden <> 1`)
		lines = append(lines, f.column(fmt.Sprintf("SELECT concat_ws(' ', '%s', %s) FROM %[1]s",
			table, strings.Join(cells, ", ")))...)
	}
	slices.Sort(lines)
	return lines
}

func (f liteFile) wantContents(when string, want []string) {
	f.t.Helper()
	if got := f.contents(); !slices.Equal(got, want) {
		f.t.Fatalf("%s the rows are\n%s\nand not\n%s", when, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// approved previews a call, and runs it under its guard.
func (f liteFile) approved(toolID string, arguments any) (p *protocol.Preview, undoID string, err error) {
	f.t.Helper()
	raw, err := json.Marshal(arguments)
	must(f.t, err)
	call := protocol.Invoke{ToolID: toolID, Arguments: raw}
	call.Context.CallID = protocol.NewID("call")
	before := f.contents()
	d, err := f.Link.Describe(f.t.Context(), f.ID, "", call)
	f.wantContents("after the preview", before)
	if err != nil {
		return nil, "", err
	}
	call.Context.Guard = d.Guard
	ack, err := f.Link.Invoke(f.t.Context(), f.ID, "", call)
	if err != nil {
		return d.Preview, "", err
	}
	var out struct {
		UndoID string `json:"undo_id"`
	}
	must(f.t, json.Unmarshal(ack.Result, &out))
	return d.Preview, out.UndoID, nil
}

func (f liteFile) change(sql string) (p *protocol.Preview, undoID string) {
	f.t.Helper()
	p, undoID, err := f.approved("db_execute_sql", args{SQL: sql})
	must(f.t, err)
	return p, undoID
}

func (f liteFile) undo(undoID string) (redoID string, err error) {
	f.t.Helper()
	_, redoID, err = f.approved("db_undo", map[string]string{"undo_id": undoID})
	return redoID, err
}

// roundTrip makes a change, undoes it, and undoes that in turn.
func (f liteFile) roundTrip(sql string) (p *protocol.Preview, before, after []string) {
	f.t.Helper()
	before = f.contents()
	p, undoID := f.change(sql)
	after = f.contents()
	if !p.Undoable {
		f.t.Fatalf("there is no undo: %s %s", p.Unavailable, p.NoUndo)
	}
	redoID, err := f.undo(undoID)
	must(f.t, err)
	f.wantContents("after the undo", before)
	_, err = f.undo(redoID)
	must(f.t, err)
	f.wantContents("after the undo of the undo", after)
	return p, before, after
}

// sketch writes the rows of a preview as they will be, with ? for a value that is set when run.
func sketch(p *protocol.Preview) string {
	var rows []string
	for _, table := range p.Tables {
		for _, row := range table.Rows {
			cells := row.After
			if cells == nil {
				cells = row.Before
			}
			text := string(table.Change) + " " + table.Name
			for _, cell := range cells {
				switch {
				case cell.SetWhenRun:
					text += " ?"
				case cell.Null:
					text += " NULL"
				default:
					text += " " + cell.Text
				}
			}
			rows = append(rows, text)
		}
	}
	return strings.Join(rows, "; ")
}
