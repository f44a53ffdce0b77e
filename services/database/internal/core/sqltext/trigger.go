package sqltext

// TriggerHead says when a trigger of SQLite fires. SQLite keeps that only in the CREATE TRIGGER.
type TriggerHead struct {
	// Timing is BEFORE, AFTER or INSTEAD OF.
	Timing string
	// Event is INSERT, UPDATE or DELETE.
	Event string
	// Columns are those of UPDATE OF, or nil.
	Columns []string
	Table   string
}

// ReadTriggerHead reads the start of SQLite's CREATE TRIGGER.
func ReadTriggerHead(statement string) (head TriggerHead, ok bool) {
	c, err := openText(statement, Dialect{Engine: SQLite})
	if err != nil {
		return TriggerHead{}, false
	}
	return c.triggerHead()
}

func (c *cursor) triggerHead() (head TriggerHead, ok bool) {
	if !c.take("CREATE", "TRIGGER") {
		return TriggerHead{}, false
	}
	c.take("IF", "NOT", "EXISTS")
	if _, err := c.path(); err != nil {
		return TriggerHead{}, false
	}
	switch {
	case c.take("AFTER"):
		head.Timing = "AFTER"
	case c.take("INSTEAD", "OF"):
		head.Timing = "INSTEAD OF"
	default:
		c.take("BEFORE")
		head.Timing = "BEFORE"
	}
	head.Event = c.next()
	if !rowVerbs[head.Event] {
		return TriggerHead{}, false
	}
	c.at++
	for more := c.take("OF"); more; more = c.take(",") {
		column, err := c.plainName()
		if err != nil {
			return TriggerHead{}, false
		}
		head.Columns = append(head.Columns, column)
	}
	if !c.take("ON") {
		return TriggerHead{}, false
	}
	table, err := c.path()
	if err != nil {
		return TriggerHead{}, false
	}
	head.Table = nameOf(table).Name
	c.take("FOR", "EACH", "ROW")
	return head, true
}
