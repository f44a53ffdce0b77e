package console

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// result is a tool's result, taken apart for showing.
type result struct {
	columns []column
	rows    [][]json.RawMessage
	// moreRows counts the rows beyond maxTableRows.
	moreRows  int
	truncated bool
	files     []core.File
	rest      []member
	// parts holds the results of a call that ran a list, such as several statements.
	parts   []result
	setback core.Setback
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

const maxTableRows = 1000

// maxParts is the longest list of results that is taken apart. A longer one is shown as JSON.
const maxParts = 200

func parseResult(data []byte) result {
	all, ok := members(data)
	if !ok {
		return result{rest: []member{{"result", data}}}
	}
	parts := parseParts(valueOf(all, "results"))
	if len(parts) > 0 {
		all = slices.DeleteFunc(all, func(m member) bool { return m.name == "results" })
	}
	r := parseMembers(all)
	r.parts = parts
	r.setback = core.SetbackOf(data)
	return r
}

// parseParts reads a list of objects, and returns nothing for any other value.
func parseParts(list json.RawMessage) []result {
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil || len(items) > maxParts {
		return nil
	}
	var parts []result
	for _, item := range items {
		all, ok := members(item)
		if !ok || valueOf(all, "files") != nil {
			return nil // only the files of the whole result are stored, and can be linked
		}
		parts = append(parts, parseMembers(all))
	}
	return parts
}

func parseMembers(all []member) result {
	var r result
	hasTable := r.readTable(all)
	hasFiles := r.readFiles(all)
	hasTruncated := json.Unmarshal(valueOf(all, "truncated"), &r.truncated) == nil
	shown := map[string]bool{"columns": hasTable, "rows": hasTable, "files": hasFiles, "truncated": hasTruncated}
	for _, m := range all {
		inner, _ := members(m.value)
		for _, in := range inner {
			r.rest = append(r.rest, member{m.name + "." + in.name, in.value})
		}
		if len(inner) == 0 && !shown[m.name] {
			r.rest = append(r.rest, m)
		}
	}
	return r
}

// hasRows reports whether a result, or one of its parts, is a table.
func (r result) hasRows() bool {
	return len(r.columns) > 0 || slices.ContainsFunc(r.parts, result.hasRows)
}

// readTable takes the members "columns" and "rows", and reports whether they make a table.
func (r *result) readTable(all []member) bool {
	var columns []column
	if err := json.Unmarshal(valueOf(all, "columns"), &columns); err != nil {
		return false
	}
	var rows [][]json.RawMessage
	if err := json.Unmarshal(valueOf(all, "rows"), &rows); err != nil {
		return false
	}
	r.columns = columns
	r.rows = rows[:min(len(rows), maxTableRows)]
	r.moreRows = len(rows) - len(r.rows)
	return true
}

// readFiles takes the member "files", and reports whether it lists stored files.
func (r *result) readFiles(all []member) bool {
	var files []core.File
	if err := json.Unmarshal(valueOf(all, "files"), &files); err != nil {
		return false
	}
	if slices.ContainsFunc(files, func(f core.File) bool { return f.ID == "" }) {
		return false
	}
	r.files = files
	return true
}

// cellClass tells NULL from the text "NULL", and lines numbers up, also those that travel as strings to stay exact.
func (r result) cellClass(i int, cell json.RawMessage) string {
	if string(cell) == "null" {
		return "null"
	}
	isNumber := len(cell) > 0 && strings.IndexByte("-0123456789", cell[0]) >= 0
	if isNumber || (i < len(r.columns) && r.columns[i].isNumeric()) {
		return "number"
	}
	return ""
}

// isNumeric reports whether a column's type is one whose numbers may travel as strings.
func (c column) isNumeric() bool {
	kind := strings.ToLower(c.Type)
	for _, part := range []string{"decimal", "numeric", "bigint"} {
		if strings.Contains(kind, part) {
			return true
		}
	}
	return kind == "int8" || kind == "integer"
}

func (r result) headClass(i int) string {
	if len(r.rows) > 0 && i < len(r.rows[0]) && r.cellClass(i, r.rows[0][i]) == "number" {
		return "number"
	}
	return ""
}
