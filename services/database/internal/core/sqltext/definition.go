package sqltext

import "strings"

// TableDefinition has what SQLite keeps only in a table's CREATE statement.
type TableDefinition struct {
	Columns []ColumnDefinition
	// Checked is set if the table or a column has a CHECK constraint.
	Checked bool
	// Defers is set if a foreign key of the table is checked only at the commit.
	Defers bool
}

// ColumnDefinition is a column of a TableDefinition.
type ColumnDefinition struct {
	Name string
	// Collation is in upper case, and BINARY if none is given.
	Collation string
	// Generated is the expression of a computed column.
	Generated string
	// Resolves is set if a constraint on the column has ON CONFLICT REPLACE or ON CONFLICT IGNORE.
	Resolves bool
}

var tableConstraints = set("CONSTRAINT PRIMARY UNIQUE CHECK FOREIGN")

// ReadTableDefinition reads a CREATE TABLE that SQLite has accepted. Every error wraps ErrNotUnderstood.
func ReadTableDefinition(statement string) (TableDefinition, error) {
	c, err := openText(statement, Dialect{Engine: SQLite})
	if err != nil {
		return TableDefinition{}, err
	}
	c.until(openBracket)
	if !c.sees("(") {
		return TableDefinition{}, c.unexpected()
	}
	table := TableDefinition{Checked: c.Calls("CHECK")}
	for _, item := range c.items(c.at) {
		if item.start == item.end {
			return TableDefinition{}, c.unexpected()
		}
		if tableConstraints[c.key(item.start)] {
			c.within(item).tableConstraints(&table)
		} else {
			c.within(item).columnDefinition(&table)
		}
	}
	return table, nil
}

func (c *cursor) columnDefinition(table *TableDefinition) {
	column := ColumnDefinition{Name: c.spelling(c.at), Collation: "BINARY"}
	for c.at++; !c.done(); c.at = c.after(c.at) {
		switch {
		case c.sees("COLLATE") && c.at+1 < c.end:
			column.Collation = upper(c.spelling(c.at + 1))
		case c.sees("AS", "("):
			column.Generated = c.fragment(stretch{c.at + 2, c.partners[c.at+1]}).String()
		case c.seesResolution():
			column.Resolves = true
		case c.seesDeferral():
			table.Defers = true
		}
	}
	table.Columns = append(table.Columns, column)
}

// tableConstraints reads one or more, since SQLite needs no comma between them.
func (c *cursor) tableConstraints(table *TableDefinition) {
	for ; !c.done(); c.at = c.after(c.at) {
		table.Defers = table.Defers || c.seesDeferral()
		if !c.seesResolution() || c.key(c.at-1) != ")" {
			continue
		}
		for i := c.partners[c.at-1]; i < c.at; i++ {
			for n := range table.Columns {
				if SQLite.SameColumn(table.Columns[n].Name, c.spelling(i)) {
					table.Columns[n].Resolves = true
				}
			}
		}
	}
}

func (c *cursor) seesResolution() bool {
	return c.sees("ON", "CONFLICT", "REPLACE") || c.sees("ON", "CONFLICT", "IGNORE")
}

func (c *cursor) seesDeferral() bool {
	return c.sees("DEFERRABLE", "INITIALLY", "DEFERRED") && c.key(c.at-1) != "NOT"
}

// spelling is the text of any token without its quotes. SQLite takes a string for a name in a definition.
func (s *scan) spelling(i int) string {
	if s.is(i, symbol) {
		return s.key(i)
	}
	return s.unquoted(s.tokens[i])
}

// DefaultValue turns what SQLite reports as a column's default into an expression.
// A lone name there, bare or quoted, is a string.
func DefaultValue(text string) string {
	c, err := openText(text, Dialect{Engine: SQLite})
	if err != nil || c.end != 1 || !c.isName(0) || constantWords[c.key(0)] {
		return text
	}
	return "'" + strings.ReplaceAll(c.spelling(0), "'", "''") + "'"
}

var constantWords = set(clockWords + "NULL TRUE FALSE")
