package sqltext

// TriggerHead says when a trigger of SQLite fires. SQLite keeps that only in the CREATE TRIGGER.
type TriggerHead struct {
	// Timing is BEFORE, AFTER or INSTEAD OF.
	Timing string
	// Event is INSERT, UPDATE or DELETE.
	Event string
	Table string
	// Skips is set if the trigger can keep a row from being written, with RAISE(IGNORE).
	Skips bool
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
		if _, err := c.plainName(); err != nil {
			return TriggerHead{}, false
		}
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
	for i := c.at; i < c.end && head.Timing == "BEFORE"; i++ {
		head.Skips = head.Skips || c.key(i) == "RAISE" && c.key(i+2) == "IGNORE"
	}
	return head, true
}
