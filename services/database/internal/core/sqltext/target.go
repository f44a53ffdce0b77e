package sqltext

import (
	"slices"
	"strings"
)

// Table is a table as a statement names it.
type Table struct {
	Name
	Alias string
	// Only is PostgreSQL's ONLY, which leaves out the tables that inherit from this one.
	Only bool
	// Source is the table as it was written, with ONLY, its partitions, its alias and its index hints.
	Source Fragment
	// Ref is the SQL that qualifies the table's columns: its alias, or else its name, as it was written.
	Ref string
}

// notAliases may follow a table's name.
var notAliases = set(`SET WHERE USING ON JOIN INNER LEFT RIGHT CROSS NATURAL STRAIGHT_JOIN USE FORCE IGNORE FOR
	INDEXED NOT PARTITION`)

// tableName passes a table's name, with PostgreSQL's ONLY before it or * after it.
func (c *cursor) tableName() (Table, error) {
	start := c.at
	t := Table{Only: c.engine == PostgreSQL && c.take("ONLY")}
	nameStart := c.at
	parts, err := c.path()
	if err != nil {
		return Table{}, err
	}
	t.Name = nameOf(parts)
	t.Ref = c.fragment(stretch{nameStart, c.at}).String()
	if c.engine == PostgreSQL {
		c.take("*")
	}
	t.Source = c.tableList(stretch{start, c.at})
	return t, nil
}

// table passes a table with all that belongs to it. INSERT takes an alias only after AS.
func (c *cursor) table(bareAlias bool) (Table, error) {
	start := c.at
	t, err := c.tableName()
	if err != nil {
		return Table{}, err
	}
	if c.engine == MySQL && c.take("PARTITION") {
		c.group()
	}
	if c.take("AS") || bareAlias && !c.done() && c.isName(c.at) && !notAliases[c.next()] {
		t.Alias, err = c.plainName()
		if err != nil {
			return Table{}, err
		}
		t.Ref = c.fragment(stretch{c.at - 1, c.at}).String()
	}
	c.indexHints()
	t.Source = c.tableList(stretch{start, c.at})
	return t, nil
}

var (
	hintVerbs   = set("USE FORCE IGNORE")
	openBracket = set("(")
)

func (c *cursor) indexHints() {
	switch c.engine {
	case SQLite:
		if c.sees("INDEXED", "BY") && c.at+2 < c.end {
			c.at += 3
		}
		c.take("NOT", "INDEXED")
	case MySQL:
		for hintVerbs[c.next()] {
			c.until(openBracket)
			c.group()
		}
	}
}

// onlyTarget reads a stretch that holds the target and nothing else.
func (s *scan) onlyTarget(w *Write, tokens stretch) error {
	c := s.within(tokens)
	var err error
	w.Target, err = c.table(true)
	if err != nil {
		return err
	}
	w.From = w.Target.Source
	return c.finish()
}

var joinKeyword = set("JOIN")

// otherTables reads what follows UPDATE's FROM or DELETE's USING.
func (c *cursor) otherTables(w *Write) error {
	tables := c.until(lastKeywords)
	if tables.start == tables.end {
		return c.unexpected()
	}
	format := "%s, %s"
	if c.engine == SQLite && c.within(tables).until(joinKeyword) != tables {
		format = "%s, (%s)" // SQLite's comma binds as tightly as JOIN, so the target would become part of the join
	}
	w.Joined = true
	w.From = Format(format, w.Target.Source, c.tableList(tables))
	return nil
}

// deletedTables reads the list in MySQL's DELETE a, b.* FROM ….
func (s *scan) deletedTables(list stretch) ([]Name, error) {
	c := s.within(list)
	var names []Name
	for more := true; more; more = c.take(",") {
		parts, err := c.path()
		if err != nil {
			return nil, err
		}
		c.take(".", "*")
		names = append(names, nameOf(parts))
	}
	return names, c.finish()
}

var beforeJoined = set(", JOIN STRAIGHT_JOIN")

// chooseTarget finds, among MySQL's joined tables, the one that all the names mean. With no names it is the first.
func (s *scan) chooseTarget(w *Write, list stretch, names []Name) error {
	c := s.within(list)
	if c.until(beforeJoined) == list {
		if err := s.onlyTarget(w, list); err != nil {
			return err
		}
		if slices.ContainsFunc(names, func(n Name) bool { return findTable([]Table{w.Target}, n) < 0 }) {
			return notUnderstood("which of its tables it changes")
		}
		return nil
	}
	var tables []Table
	for c.at = list.start; !c.done(); c.at++ {
		if c.sees("(") && !queryStarts[c.key(c.at+1)] { // a name could mean one of these, and seem to fit another
			return notUnderstood("tables in brackets")
		}
		if !c.sees("(") && !c.sees("LATERAL") {
			t, err := c.table(true)
			if err != nil {
				return err
			}
			tables = append(tables, t)
		}
		c.until(beforeJoined)
	}
	chosen := 0
	for i, name := range names {
		found := findTable(tables, name)
		if i > 0 && found != chosen {
			return notUnderstood("it changes several tables")
		}
		chosen = found
	}
	if chosen < 0 || len(tables) == 0 {
		return notUnderstood("which of its tables it changes")
	}
	w.Target = tables[chosen]
	w.Joined = true
	w.From = s.tableList(list)
	return nil
}

// findTable returns the index of the one table that a qualifier means, or -1. Whether case matters
// depends on the server's settings, so a qualifier that fits two tables but for its case means neither.
func findTable(tables []Table, qualifier Name) int {
	fits := func(t Table) bool {
		if qualifier.Schema != "" && t.Schema != "" && !strings.EqualFold(qualifier.Schema, t.Schema) {
			return false
		}
		if t.Alias != "" {
			return strings.EqualFold(t.Alias, qualifier.Name)
		}
		return strings.EqualFold(t.Name.Name, qualifier.Name)
	}
	found := slices.IndexFunc(tables, fits)
	if slices.ContainsFunc(tables[found+1:], fits) {
		return -1
	}
	return found
}
