package sqltext

// Conflict is what an INSERT does with a row that is there already.
type Conflict struct {
	// Columns are those of the unique key, if the clause names one by plain columns and with no condition.
	Columns []string
	// Target is all between ON CONFLICT and DO. Where it is empty, the clause is about every unique key.
	Target Fragment
	// Constraint is the name after ON CONSTRAINT.
	Constraint string
	// Nothing is set for DO NOTHING.
	Nothing bool
	Set     []Assignment
	Where   Fragment
}

func (c *cursor) insert(w *Write) error {
	if !c.take("INTO") && c.engine != MySQL {
		return c.unexpected()
	}
	var err error
	w.Target, err = c.table(false)
	if err != nil {
		return err
	}
	if err := c.insertedColumns(w); err != nil {
		return err
	}
	for _, whose := range []string{"SYSTEM", "USER"} {
		if c.take("OVERRIDING", whose, "VALUE") {
			w.Modifiers = append(w.Modifiers, "OVERRIDING "+whose+" VALUE")
		}
	}
	if err := c.insertedRows(w); err != nil {
		return err
	}
	for c.take("ON") {
		conflict, err := c.conflict()
		if err != nil {
			return err
		}
		w.Conflicts = append(w.Conflicts, conflict)
	}
	return nil
}

func (c *cursor) insertedColumns(w *Write) error {
	if c.take("(", ")") || !c.sees("(") || c.startsQuery(c.at) {
		return nil
	}
	list, _ := c.group()
	var err error
	w.Columns, err = c.nameList(list)
	return err
}

var afterInserted = set("ON RETURNING ;")

func (c *cursor) insertedRows(w *Write) error {
	start := c.at
	switch {
	case c.take("DEFAULT", "VALUES"):
		w.Rows = [][]Fragment{nil}
		return nil
	case c.engine == MySQL && w.Columns == nil && c.take("SET"):
		return c.assignedRow(w)
	case c.take("VALUES"), c.engine == MySQL && c.take("VALUE"):
		if err := c.valueRows(w); err != nil {
			return err
		}
		if c.done() || afterInserted[c.next()] {
			return nil
		}
		// With UNION, ORDER BY or LIMIT after them, the rows are a query.
		w.Rows = nil
		c.at = start
	}
	if !c.startsQuery(start) || w.RowAlias != "" {
		return c.unexpected()
	}
	var err error
	w.Query, err = c.expression(afterInserted)
	return err
}

func (c *cursor) valueRows(w *Write) error {
	for more := true; more; more = c.take(",") {
		c.take("ROW")
		list, ok := c.group()
		if !ok {
			return c.unexpected()
		}
		row, err := c.valueList(list)
		if err != nil {
			return err
		}
		if w.Columns != nil && len(row) != len(w.Columns) || w.Rows != nil && len(row) != len(w.Rows[0]) {
			return notUnderstood("a row of values that does not match its columns")
		}
		w.Rows = append(w.Rows, row)
	}
	if c.engine != MySQL || !c.take("AS") {
		return nil
	}
	var err error
	w.RowAlias, err = c.plainName()
	return err
}

// assignedRow reads MySQL's INSERT … SET.
func (c *cursor) assignedRow(w *Write) error {
	assignments, err := c.assignments()
	if err != nil {
		return err
	}
	if c.key(c.at-2) == "AS" {
		return notUnderstood("an alias after SET")
	}
	var row []Fragment
	for _, a := range assignments {
		w.Columns = append(w.Columns, a.Column)
		row = append(row, a.Value)
	}
	w.Rows = [][]Fragment{row}
	return nil
}

var doKeyword = set("DO")

// conflict reads what follows ON.
func (c *cursor) conflict() (conflict Conflict, err error) {
	if c.take("DUPLICATE", "KEY", "UPDATE") {
		conflict.Set, err = c.assignments()
		return conflict, err
	}
	if !c.take("CONFLICT") {
		return Conflict{}, c.unexpected()
	}
	target := c.until(doKeyword)
	conflict.Target = c.fragment(target)
	// An expression or a collation is no name, and leaves only Target to tell the key.
	if key := c.within(target); key.take("ON", "CONSTRAINT") {
		conflict.Constraint, _ = key.plainName()
	} else if list, ok := key.group(); ok && key.done() {
		if columns, err := c.nameList(list); err == nil {
			conflict.Columns = columns
		}
	}
	if c.take("DO", "NOTHING") {
		conflict.Nothing = true
		return conflict, nil
	}
	if !c.take("DO", "UPDATE", "SET") {
		return Conflict{}, c.unexpected()
	}
	conflict.Set, err = c.assignments()
	if err != nil {
		return Conflict{}, err
	}
	if c.take("WHERE") {
		conflict.Where, err = c.expression(afterInserted)
	}
	return conflict, err
}
