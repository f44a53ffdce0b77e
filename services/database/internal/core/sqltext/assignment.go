package sqltext

// Assignment gives a value to one column.
type Assignment struct {
	Column string
	Value  Fragment
	// Partial is set where only an element or a field of the column is assigned, as in a[1] = 2.
	Partial bool
	// Item is above 0 in (a, b) = (SELECT …). Value is then the whole sub-select, and Item counts its columns from 1.
	Item int

	// table is the qualifier that MySQL allows before the column.
	table Name
}

func (c *cursor) assignments() ([]Assignment, error) {
	var all []Assignment
	for more := true; more; more = c.take(",") {
		if c.sees("(") {
			row, err := c.rowAssignment()
			if err != nil {
				return nil, err
			}
			all = append(all, row...)
			continue
		}
		a, err := c.assignment()
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

var equalsSign = set("=")

func (c *cursor) assignment() (Assignment, error) {
	parts, err := c.path()
	if err != nil {
		return Assignment{}, err
	}
	a := Assignment{Column: parts[0]}
	switch last := len(parts) - 1; {
	case c.engine == PostgreSQL && (last > 0 || c.sees("[")):
		a.Partial = true
		c.until(equalsSign)
	case c.engine == MySQL && last > 0:
		a.Column = parts[last]
		a.table = nameOf(parts[:last])
	case last > 0:
		return Assignment{}, c.unexpected()
	}
	if !c.takeEquals() {
		return Assignment{}, c.unexpected()
	}
	a.Value, err = c.expression(afterValue)
	return a, err
}

// takeEquals also takes MySQL's := and SQLite's ==.
func (c *cursor) takeEquals() bool { return c.take(":", "=") || c.take("=", "=") || c.take("=") }

// rowAssignment reads (a, b) = (1, 2) and (a, b) = (SELECT …).
func (c *cursor) rowAssignment() ([]Assignment, error) {
	list, _ := c.group()
	columns, err := c.nameList(list)
	if err != nil {
		return nil, err
	}
	if !c.takeEquals() {
		return nil, c.unexpected()
	}
	c.take("ROW")
	inside, ok := c.group()
	if !ok || !c.done() && !afterValue[c.next()] {
		return nil, c.unexpected()
	}
	var row []Assignment
	if queryStarts[c.key(inside.start)] {
		query := c.fragment(stretch{inside.start - 1, inside.end + 1})
		for i, column := range columns {
			row = append(row, Assignment{Column: column, Value: query, Item: i + 1})
		}
		return row, nil
	}
	values, err := c.valueList(inside)
	if err != nil {
		return nil, err
	}
	if len(values) != len(columns) {
		return nil, notUnderstood("a row of values that does not match its columns")
	}
	for i, column := range columns {
		row = append(row, Assignment{Column: column, Value: values[i]})
	}
	return row, nil
}
