package sqltext

import "slices"

// Stamp describes a trigger that does nothing but set columns of the row that fired it.
type Stamp struct {
	// Columns are those that it may set.
	Columns []string
	// Uses is that of its values and conditions. Only the catalog knows whether the functions are harmless.
	Uses Uses
	// Key has the columns by which SQLite's trigger finds its row. The caller must check that they are unique.
	Key []string
}

// Stamps reads a trigger, and reports whether it only stamps its own row. The body is the source of a
// PL/pgSQL function, MySQL's ACTION_STATEMENT, or SQLite's whole CREATE TRIGGER. Of a trigger that does more,
// the Stamp has only the Columns that it is seen to set.
func Stamps(body string, d Dialect) (stamp Stamp, only bool) {
	c, err := openText(body, d)
	if err != nil {
		return Stamp{}, false
	}
	r := &stampReader{cursor: c}
	if d.Engine == SQLite {
		only = r.sqliteTrigger()
	} else {
		only = r.statement(0)
	}
	r.take(";")
	r.stamp.Uses = Concat(r.expressions...).Uses()
	if uses := r.stamp.Uses; !only || !r.done() || uses.Writes || uses.Assigns || uses.Locks {
		return Stamp{Columns: r.assignedColumns()}, false
	}
	return r.stamp, true
}

type stampReader struct {
	*cursor
	stamp       Stamp
	expressions []Fragment
}

var (
	semicolon     = set(";")
	thenKeyword   = set("THEN ;")
	beginKeyword  = set("BEGIN")
	endsStatement = set("END ELSE ELSIF ELSEIF")
)

// statement passes one statement of PL/pgSQL or MySQL, without its semicolon.
func (r *stampReader) statement(depth int) bool {
	switch {
	case depth > maxDepth:
		return false
	case r.take("BEGIN"):
		return r.statements(depth) && r.take("END")
	case r.take("IF"):
		return r.branches(depth)
	case r.engine == MySQL:
		return r.take("SET") && r.mysqlAssignments()
	case r.take("RETURN", "NEW"), r.take("NULL"):
		return true
	case r.take("NEW", "."):
		column, err := r.plainName()
		r.add(column)
		return err == nil && r.takeEquals() && r.note(semicolon)
	}
	return false
}

func (r *stampReader) statements(depth int) bool {
	for !endsStatement[r.next()] {
		if !r.statement(depth+1) || !r.take(";") {
			return false
		}
	}
	return true
}

func (r *stampReader) branches(depth int) bool {
	for more := true; more; more = r.take("ELSIF") || r.take("ELSEIF") {
		if !r.note(thenKeyword) || !r.take("THEN") || !r.statements(depth) {
			return false
		}
	}
	if r.take("ELSE") && !r.statements(depth) {
		return false
	}
	return r.take("END", "IF")
}

func (r *stampReader) mysqlAssignments() bool {
	assignments, err := r.assignments()
	for _, a := range assignments {
		if upper(a.table.String()) != "NEW" {
			return false
		}
		r.add(a.Column)
		r.expressions = append(r.expressions, a.Value)
	}
	return err == nil
}

// assignedColumns searches a whole body for what sets a column of the trigger's row, or on SQLite of its table.
func (r *stampReader) assignedColumns() []string {
	head, _ := r.within(stretch{0, r.end}).triggerHead()
	for i := range r.end {
		c := r.within(stretch{i, r.end})
		if r.engine == SQLite && c.sees("UPDATE") {
			w, err := c.within(c.until(semicolon)).write()
			if err == nil && upper(w.Target.Name.Name) == upper(head.Table) {
				for _, a := range w.Set {
					r.add(a.Column)
				}
			}
		}
		if r.engine != SQLite && beforeAssigned[r.key(i-1)] && c.take("NEW", ".") {
			if column, err := c.plainName(); err == nil && (c.takeEquals() || r.key(i-1) == "INTO") {
				r.add(column)
			}
		}
	}
	return r.stamp.Columns
}

var beforeAssigned = set("; , BEGIN THEN ELSE LOOP SET INTO")

// note passes an expression, and keeps it for Uses.
func (r *stampReader) note(until map[string]bool) bool {
	expression, err := r.expression(until)
	r.expressions = append(r.expressions, expression)
	return err == nil
}

func (r *stampReader) add(column string) {
	if !slices.ContainsFunc(r.stamp.Columns, func(known string) bool { return r.engine.SameColumn(known, column) }) {
		r.stamp.Columns = append(r.stamp.Columns, column)
	}
}

// sqliteTrigger passes a trigger whose statements all update the row that fired it.
func (r *stampReader) sqliteTrigger() bool {
	head, ok := r.triggerHead()
	if !ok || head.Timing != "AFTER" || head.Event == "DELETE" {
		return false
	}
	if r.take("WHEN") && !r.note(beginKeyword) || !r.take("BEGIN") {
		return false
	}
	for !r.take("END") {
		w, err := r.within(r.until(semicolon)).write()
		if err != nil || !r.take(";") || !r.updatesOwnRow(w, head.Table) {
			return false
		}
	}
	return true
}

func (r *stampReader) updatesOwnRow(w *Write, table string) bool {
	plain := w.Verb == "UPDATE" && !w.Joined && w.Modifiers == nil && !w.Where.Empty()
	if !plain || upper(w.Target.Name.Name) != upper(table) {
		return false
	}
	for _, a := range w.Set {
		r.add(a.Column)
		r.expressions = append(r.expressions, a.Value)
	}
	r.expressions = append(r.expressions, w.Where)
	key := r.matchedColumns(w.Where.pieces[0].tokens, table)
	if r.stamp.Key != nil && !slices.EqualFunc(r.stamp.Key, key, SQLite.SameColumn) {
		return false
	}
	r.stamp.Key = key
	return key != nil
}

var (
	andKeyword  = set("AND")
	looserWords = set("OR BETWEEN")
)

// matchedColumns returns each column a for which a condition demands a = NEW.a or a = OLD.a.
func (r *stampReader) matchedColumns(condition stretch, table string) (columns []string) {
	for r.key(condition.start) == "(" && r.partners[condition.start] == condition.end-1 {
		condition = stretch{condition.start + 1, condition.end - 1}
	}
	c := r.within(condition)
	if c.until(looserWords) != condition {
		return nil
	}
	c.at = condition.start
	for more := true; more; more = c.take("AND") {
		column, row, ok := c.within(c.until(andKeyword)).equalNames()
		if upper(column.Schema) == "NEW" || upper(column.Schema) == "OLD" {
			column, row = row, column
		}
		ownColumn := column.Schema == "" || upper(column.Schema) == upper(table)
		version := upper(row.Schema)
		if ok && ownColumn && (version == "NEW" || version == "OLD") && SQLite.SameColumn(column.Name, row.Name) {
			columns = append(columns, column.Name)
		}
	}
	return columns
}

// equalNames reads a condition that is a = b and no more.
func (c *cursor) equalNames() (left, right Name, ok bool) {
	first, err := c.path()
	if err != nil || !c.takeEquals() {
		return Name{}, Name{}, false
	}
	second, err := c.path()
	if err != nil {
		return Name{}, Name{}, false
	}
	return nameOf(first), nameOf(second), c.done()
}
