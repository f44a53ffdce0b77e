package sqltext

import "strings"

// IndexParts returns the columns or expressions, and the condition, of SQLite's CREATE INDEX.
// SQLite keeps them in no other form.
func IndexParts(statement string) (columns []string, condition string) {
	s := newScan(&findings{}, Dialect{Engine: SQLite}, passage{text: statement}, nil, 0, false)
	open := 0
	for open < len(s.tokens) && s.key(open) != "(" {
		open++
	}
	if open == len(s.tokens) {
		return nil, ""
	}
	for _, item := range s.items(open) {
		if item.start == item.end {
			continue
		}
		first, last := s.tokens[item.start], s.tokens[item.end-1]
		column := statement[first.start:last.end]
		if first.kind == name && item.end == item.start+1 {
			column = s.unquoted(first)
		}
		columns = append(columns, column)
	}
	if where := s.after(open); s.key(where) == "WHERE" {
		condition = strings.TrimSpace(statement[s.tokens[where].end:])
	}
	return columns, condition
}
