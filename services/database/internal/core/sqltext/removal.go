package sqltext

import "strings"

// Removal is the structure of a DROP, a TRUNCATE, or an ALTER TABLE that drops columns.
type Removal struct {
	// Verb is DROP, TRUNCATE or ALTER.
	Verb string
	// Kind is TABLE, SCHEMA, DATABASE, MATERIALIZED VIEW and so on.
	Kind    string
	Objects []Table
	// Columns are those that an ALTER TABLE drops.
	Columns []string
	// Alters is set if an ALTER TABLE also does something else.
	Alters bool

	IfExists, Cascade, RestartIdentity, Temporary bool
}

// objectKinds has the longer of two kinds with the same start first.
var objectKinds = strings.Split("TABLE,VIEW,MATERIALIZED VIEW,FOREIGN TABLE,INDEX,SCHEMA,DATABASE,SEQUENCE,"+
	"EVENT TRIGGER,TRIGGER,EVENT,FUNCTION,PROCEDURE,ROUTINE,AGGREGATE,TYPE,DOMAIN,EXTENSION,POLICY,RULE,"+
	"USER MAPPING,USER,ROLE,GROUP,SERVER,TABLESPACE,PUBLICATION,SUBSCRIPTION,STATISTICS,COLLATION", ",")

// kind passes the kind of object after CREATE, ALTER or DROP. It is empty for a rare one.
func (c *cursor) kind() string {
	for _, kind := range objectKinds {
		if c.take(strings.Fields(kind)...) {
			return kind
		}
	}
	if c.engine == MySQL && c.take("TABLES") {
		return "TABLE"
	}
	return ""
}

// Removal reads a statement that removes objects, or all that they hold. Every error wraps ErrNotUnderstood.
func (s Statement) Removal() (*Removal, error) {
	c, err := s.open()
	if err != nil {
		return nil, err
	}
	return c.removal()
}

func (c *cursor) removal() (*Removal, error) {
	r := &Removal{Verb: c.next(), Kind: "TABLE"}
	var err error
	switch {
	case c.take("DROP"):
		err = c.drop(r)
	case c.take("TRUNCATE"):
		err = c.truncate(r)
	case c.take("ALTER"):
		err = c.dropColumns(r)
	default:
		err = notUnderstood("it is no DROP, TRUNCATE or ALTER TABLE")
	}
	if err != nil {
		return nil, err
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	return r, nil
}

func (c *cursor) drop(r *Removal) error {
	r.Temporary = c.take("TEMPORARY")
	r.Kind = c.kind()
	if r.Kind == "" {
		return c.unexpected()
	}
	if r.Kind == "INDEX" {
		c.take("CONCURRENTLY")
	}
	r.IfExists = c.take("IF", "EXISTS")
	if err := c.objects(r); err != nil {
		return err
	}
	if c.take("ON") { // the table of an index, a trigger or a policy
		if _, err := c.path(); err != nil {
			return err
		}
	}
	if r.Kind == "DATABASE" {
		c.take("WITH")
		c.take("(", "FORCE", ")")
	}
	c.removalOptions(r)
	return nil
}

func (c *cursor) truncate(r *Removal) error {
	c.take("TABLE")
	if err := c.objects(r); err != nil {
		return err
	}
	r.RestartIdentity = c.take("RESTART", "IDENTITY")
	c.take("CONTINUE", "IDENTITY")
	c.removalOptions(r)
	return nil
}

var routineKinds = set("FUNCTION PROCEDURE ROUTINE AGGREGATE")

func (c *cursor) objects(r *Removal) error {
	for more := true; more; more = c.take(",") {
		object, err := c.tableName()
		if err != nil {
			return err
		}
		if routineKinds[r.Kind] {
			c.group()
		}
		r.Objects = append(r.Objects, object)
	}
	return nil
}

func (c *cursor) removalOptions(r *Removal) {
	c.lockWait()
	if c.take("CASCADE") {
		r.Cascade = true
	}
	c.take("RESTRICT")
}

// lockWait passes MariaDB's WAIT n and NOWAIT.
func (c *cursor) lockWait() {
	if c.sees("WAIT") && c.isNumber(c.at+1) {
		c.at += 2
	}
	c.take("NOWAIT")
}

// notColumns has what else ALTER TABLE can drop. Any other word after DROP is a column.
var notColumns = [...]map[string]bool{
	PostgreSQL: set("CONSTRAINT"),
	MySQL:      set("CONSTRAINT INDEX KEY PRIMARY FOREIGN CHECK PARTITION SYSTEM PERIOD"),
	SQLite:     set("CONSTRAINT"),
}

func (c *cursor) dropColumns(r *Removal) error {
	c.take("ONLINE")
	c.take("IGNORE")
	if !c.take("TABLE") {
		return c.unexpected()
	}
	r.IfExists = c.take("IF", "EXISTS")
	table, err := c.tableName()
	if err != nil {
		return err
	}
	r.Objects = []Table{table}
	c.lockWait()
	for more := true; more; more = c.take(",") {
		action := c.within(c.until(comma))
		if !action.take("DROP") || notColumns[c.engine][action.next()] {
			r.Alters = true
			continue
		}
		action.take("COLUMN")
		action.take("IF", "EXISTS")
		column, err := action.plainName()
		if err != nil {
			return err
		}
		r.Columns = append(r.Columns, column)
		action.removalOptions(r)
		if err := action.finish(); err != nil {
			return err
		}
	}
	if r.Columns == nil {
		return notUnderstood("it drops no column")
	}
	return nil
}
