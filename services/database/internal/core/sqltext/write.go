package sqltext

import (
	"slices"
	"strings"
)

// Write is the structure of an INSERT, UPDATE or DELETE of one table. A clause that is absent is empty.
type Write struct {
	// Verb is INSERT, UPDATE or DELETE. REPLACE is an INSERT with the modifier REPLACE.
	Verb string
	// With is the leading WITH, keyword included. Its Uses tell whether it writes.
	With Fragment
	// Modifiers are words such as IGNORE, REPLACE and OVERRIDING SYSTEM VALUE. SQLite's OR is left out.
	Modifiers []string
	// Target is the table that is written. Where MySQL joins tables and no column of SET has a qualifier,
	// it is the first one. The caller must therefore check that Target has the columns of Set.
	Target Table
	// Joined is set if other tables take part in an UPDATE or DELETE.
	Joined bool
	// From has all the tables of an UPDATE or DELETE, Target included, as they would follow FROM in a SELECT.
	From Fragment
	// Set has the assignments of an UPDATE, in order.
	Set []Assignment
	// These clauses are without their keywords.
	Where, OrderBy, Limit, Returning Fragment

	// Columns is the column list of an INSERT, or nil.
	Columns []string
	// Rows are the VALUES of an INSERT. DEFAULT VALUES is one row with no values, and MySQL's SET is one row.
	Rows [][]Fragment
	// Query gives the rows of an INSERT that has no Rows.
	Query Fragment
	// RowAlias is the name in MySQL's VALUES (…) AS name.
	RowAlias string
	// Conflicts has each ON CONFLICT, or the one ON DUPLICATE KEY UPDATE.
	Conflicts []Conflict
}

// Has reports whether the statement has a modifier.
func (w *Write) Has(modifier string) bool { return slices.Contains(w.Modifiers, modifier) }

// Pieces lists all of the statement that is evaluated.
func (w *Write) Pieces() []Fragment {
	all := []Fragment{w.With, w.From, w.Where, w.OrderBy, w.Limit, w.Query, w.Returning}
	assignments := slices.Clone(w.Set)
	for _, conflict := range w.Conflicts {
		all = append(all, conflict.Where)
		assignments = append(assignments, conflict.Set...)
	}
	for _, a := range assignments {
		all = append(all, a.Value)
	}
	for _, values := range w.Rows {
		all = append(all, values...)
	}
	return all
}

// Write reads the structure of an INSERT, REPLACE, UPDATE or DELETE. Every error wraps ErrNotUnderstood.
// It does not check expressions, so a statement with a structure may still be one that the engine refuses.
func (s Statement) Write() (*Write, error) {
	c, err := s.open()
	if err != nil {
		return nil, err
	}
	return c.write()
}

func (c *cursor) write() (*Write, error) {
	start := c.at
	defined, err := c.with()
	if err != nil {
		return nil, err
	}
	w := &Write{With: c.fragment(stretch{start, c.at}), Verb: c.next()}
	read := c.insert
	switch {
	case c.take("INSERT"):
	case c.engine != PostgreSQL && c.take("REPLACE"):
		w.Verb = "INSERT"
		w.Modifiers = []string{"REPLACE"}
	case c.take("UPDATE"):
		read = c.update
	case c.take("DELETE"):
		read = c.delete
	default:
		return nil, notUnderstood("it is no INSERT, UPDATE or DELETE")
	}
	c.modifiers(w)
	if err := read(w); err != nil {
		return nil, err
	}
	if err := c.lastClauses(w); err != nil {
		return nil, err
	}
	// The write would still mean the table, but a SELECT with the same clauses would read the rows of the WITH.
	shadows := func(t withTable) bool { return strings.EqualFold(t.name, w.Target.Name.Name) }
	if w.Verb != "INSERT" && w.Target.Schema == "" && slices.ContainsFunc(defined, shadows) {
		return nil, notUnderstood("a WITH that has the name of its table")
	}
	return w, nil
}

type withTable struct {
	name string
	body stretch
}

// with passes a leading WITH, if there is one, and returns what it defines.
func (c *cursor) with() (tables []withTable, err error) {
	if !c.take("WITH") {
		return nil, nil
	}
	c.take("RECURSIVE")
	for more := true; more; more = c.take(",") {
		name, err := c.plainName()
		if err != nil {
			return nil, err
		}
		c.group()
		if !c.take("AS") {
			return nil, c.unexpected()
		}
		c.take("NOT")
		c.take("MATERIALIZED")
		body, ok := c.group()
		if !ok {
			return nil, c.unexpected()
		}
		tables = append(tables, withTable{name, body})
	}
	return tables, nil
}

var (
	mysqlModifiers = set("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE")
	resolutions    = set("ROLLBACK ABORT FAIL IGNORE REPLACE")
)

func (c *cursor) modifiers(w *Write) {
	if c.engine == SQLite && c.sees("OR") && resolutions[c.key(c.at+1)] {
		w.Modifiers = append(w.Modifiers, c.key(c.at+1))
		c.at += 2
	}
	for c.engine == MySQL && (mysqlModifiers[c.next()] || w.Verb == "DELETE" && c.sees("QUICK")) {
		w.Modifiers = append(w.Modifiers, c.next())
		c.at++
	}
}

var (
	lastKeywords = set("WHERE ORDER LIMIT RETURNING ;")
	afterValue   = set(", FROM WHERE ORDER LIMIT RETURNING ON ;")
	setKeyword   = set("SET")
)

// lastClauses takes them in any order, since SQLite and MariaDB put RETURNING in different places.
func (c *cursor) lastClauses(w *Write) error {
	for !c.done() {
		var clause *Fragment
		switch {
		case c.take("RETURNING"):
			clause = &w.Returning
		case w.Verb == "INSERT":
		case c.sees("WHERE", "CURRENT", "OF"):
		case c.take("WHERE"):
			clause = &w.Where
		case c.take("ORDER", "BY"):
			clause = &w.OrderBy
		case c.take("LIMIT"):
			clause = &w.Limit
		}
		if clause == nil || !clause.Empty() {
			return c.unexpected()
		}
		var err error
		*clause, err = c.expression(lastKeywords)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) update(w *Write) error {
	tables := c.until(setKeyword)
	if !c.take("SET") {
		return c.unexpected()
	}
	var err error
	w.Set, err = c.assignments()
	if err != nil {
		return err
	}
	if c.engine == MySQL {
		var targets []Name
		for _, a := range w.Set {
			if a.table != (Name{}) {
				targets = append(targets, a.table)
			}
		}
		return c.chooseTarget(w, tables, targets)
	}
	if err := c.onlyTarget(w, tables); err != nil {
		return err
	}
	if c.take("FROM") {
		return c.otherTables(w)
	}
	return nil
}

var afterDeleted = set("FROM USING WHERE ORDER LIMIT RETURNING ;")

func (c *cursor) delete(w *Write) error {
	from := c.take("FROM")
	first := c.until(afterDeleted)
	if c.engine == MySQL && (from && c.take("USING") || !from && c.take("FROM")) {
		targets, err := c.deletedTables(first)
		if err != nil {
			return err
		}
		return c.chooseTarget(w, c.until(lastKeywords), targets)
	}
	if !from {
		return c.unexpected()
	}
	if err := c.onlyTarget(w, first); err != nil {
		return err
	}
	if c.engine == PostgreSQL && c.take("USING") {
		return c.otherTables(w)
	}
	return nil
}
