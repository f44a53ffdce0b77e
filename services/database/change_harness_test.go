package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	executeTool = "db_execute_sql"
	undoTool    = "db_undo"
)

type statementList struct {
	Statements []args `json:"statements"`
}

func listOf(statements ...string) (list statementList) {
	for _, sql := range statements {
		list.Statements = append(list.Statements, args{SQL: sql})
	}
	return list
}

type undoOf struct {
	UndoID string `json:"undo_id"`
}

// changeResult is what the tests read of the result of a write or an undo.
type changeResult struct {
	result
	InAll   int    `json:"rows_in_all"`
	UndoID  string `json:"undo_id"`
	Results []result
}

func invocation(t testing.TB, toolID string, a any, context protocol.CallContext) protocol.Invoke {
	raw, err := json.Marshal(a)
	must(t, err)
	context.CallID = protocol.NewID("call")
	return protocol.Invoke{ToolID: toolID, Arguments: raw, Context: context}
}

func (s *session) tryDescribe(toolID string, a any, context protocol.CallContext) (protocol.Description, error) {
	return s.Link.Describe(s.t.Context(), s.ID, "", invocation(s.t, toolID, a, context))
}

func (s *session) tryChange(toolID string, a any, context protocol.CallContext) (out changeResult, err error) {
	ack, err := s.Link.Invoke(s.t.Context(), s.ID, "", invocation(s.t, toolID, a, context))
	if err == nil {
		err = json.Unmarshal(ack.Result, &out)
	}
	return out, err
}

func (s *session) change(toolID string, a any, context protocol.CallContext) changeResult {
	s.t.Helper()
	out, err := s.tryChange(toolID, a, context)
	if err != nil {
		s.t.Fatalf("%s %.300v: %s: %v", toolID, a, protocol.CodeOf(err), err)
	}
	return out
}

// approve previews a call, and runs it as it was shown.
func (s *session) approve(toolID string, a any) (*protocol.Preview, changeResult) {
	s.t.Helper()
	d := s.describe(toolID, a)
	out := s.change(toolID, a, protocol.CallContext{Guard: d.Guard, Undoable: d.Preview.Undoable})
	if d.Preview.Undoable && out.UndoID == "" {
		s.t.Fatalf("%.300v has no undo_id, although one was promised", a)
	}
	return d.Preview, out
}

func (s *session) wantFailure(err error, code protocol.Code, part string) {
	s.t.Helper()
	if err == nil || protocol.CodeOf(err) != code || !strings.Contains(err.Error(), part) {
		s.t.Errorf("got %s (%v), want %s with %q", protocol.CodeOf(err), err, code, part)
	}
}

// rowsOf returns the rows of some tables, a line for each, read through the test's own connection.
func (d *target) rowsOf(tables ...string) string {
	d.t.Helper()
	var lines []string
	for _, table := range tables {
		lines = append(lines, d.lines("SELECT '"+table+"', x.* FROM "+table+" x")...)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (d *target) lines(query string) (lines []string) {
	d.t.Helper()
	rows, err := d.admin.Query(query)
	must(d.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(d.t, err)
	for rows.Next() {
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		must(d.t, rows.Scan(cells...))
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = "NULL"
			if value := cell.(*sql.NullString); value.Valid {
				texts[i] = value.String
			}
		}
		lines = append(lines, strings.Join(texts, " "))
	}
	must(d.t, rows.Err())
	return lines
}

func wantText(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got %.2000s\nwant %.2000s", what, got, want)
	}
}

// outline writes a preview's tables, as in "update t: 1 10>11 a, 2 20>? b". A ? is set when run.
func outline(p *protocol.Preview) string {
	var tables []string
	for _, table := range p.Tables {
		var rows []string
		for _, row := range table.Rows {
			rows = append(rows, outlineRow(row, table.Columns))
		}
		slices.Sort(rows)
		if more := table.Count - int64(len(rows)); more != 0 {
			rows = []string{fmt.Sprintf("%d rows", table.Count)}
		}
		head := string(table.Change) + " " + table.Name
		if table.Cascade {
			head = "then " + head
		}
		tables = append(tables, strings.TrimSpace(head+": "+strings.Join(rows, ", ")))
	}
	return strings.Join(tables, "; ")
}

// outlineRow leaves out the rowid that SQLite adds to a table whose own key could be NULL.
func outlineRow(row protocol.PreviewRow, columns []protocol.PreviewColumn) string {
	text := func(cell protocol.PreviewCell) string {
		switch {
		case cell.SetWhenRun:
			return "?"
		case cell.Null:
			return "NULL"
		}
		return cell.Text
	}
	cells := make([]string, len(columns))
	if len(columns) > 0 && columns[len(columns)-1].Name == "rowid" {
		cells = cells[:len(cells)-1]
	}
	for i := range cells {
		switch {
		case row.After == nil:
			cells[i] = text(row.Before[i])
		case row.After[i].Changed:
			cells[i] = text(row.Before[i]) + ">" + text(row.After[i])
		default:
			cells[i] = text(row.After[i])
		}
	}
	return strings.Join(cells, " ")
}

// sayings joins all the sentences of a preview.
func sayings(p *protocol.Preview) string {
	return strings.Join(append(slices.Clone(p.Warnings), p.Unavailable, p.NoUndo), " ")
}

// withFamily adds to t's rows children in c that go with them, grandchildren in g, and notes that only lose them.
func (d *target) withFamily() []string {
	d.exec(`CREATE TABLE c (id int PRIMARY KEY, t_id int,
			FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE);
		CREATE TABLE g (id int PRIMARY KEY, c_id int, FOREIGN KEY (c_id) REFERENCES c (id) ON DELETE CASCADE);
		CREATE TABLE note (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE SET NULL);
		INSERT INTO c VALUES (11, 1), (12, 1), (21, 2); INSERT INTO g VALUES (111, 11); INSERT INTO note VALUES (7, 1)`)
	return []string{"t", "c", "g", "note"}
}
