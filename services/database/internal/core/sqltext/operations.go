package sqltext

import (
	"slices"
	"strings"
)

// Operation is one thing that a statement does.
type Operation struct {
	// Action is in lower case: update, drop table, create index.
	Action string
	// Object is empty where the action alone is reported.
	Object Name
}

// String is the text that rules match, in lower case: update customer, drop table shop.orders, create index.
func (o Operation) String() string {
	if o.Object.Name == "" {
		return o.Action
	}
	return o.Action + " " + strings.ToLower(o.Object.String())
}

// Operations is OperationList as texts.
func (s Statement) Operations() []string {
	var texts []string
	for _, operation := range s.OperationList() {
		texts = append(texts, operation.String())
	}
	return texts
}

// OperationList says what the statement does, or returns nil if its text cannot tell, as with CALL.
// What the database adds by itself (triggers, cascades, functions in a write's values) is not in the list.
func (s Statement) OperationList() []Operation {
	c, err := s.open()
	if err != nil || s.refusedCall() != "" {
		return nil
	}
	var distinct []Operation
	seen := map[Operation]bool{}
	for _, operation := range c.operations() {
		if !seen[operation] {
			distinct = append(distinct, operation)
		}
		seen[operation] = true
	}
	return distinct
}

// plainVerbs are reported without an object.
var plainVerbs = set("GRANT REVOKE COMMENT VACUUM REINDEX CLUSTER OPTIMIZE PRAGMA")

func (c *cursor) operations() []Operation {
	switch verb := c.Verb; {
	case rowVerbs[verb], queryVerbs[verb]:
		return c.rowOperations()
	case verb == "DROP", verb == "TRUNCATE":
		return c.removalOperations()
	case verb == "CREATE", verb == "ALTER":
		return c.definitionOperations()
	case plainVerbs[verb], verb == "ANALYZE" && (c.engine != MySQL || c.key(1) == "TABLE"):
		return []Operation{{Action: LowerASCII(verb)}}
	}
	return nil
}

func (c *cursor) rowOperations() []Operation {
	defined, err := c.with()
	if err != nil {
		return nil
	}
	var all []Operation
	for _, table := range defined {
		if !c.fragment(table.body).Uses().Writes {
			continue
		}
		inner := c.within(table.body).writeOperations()
		if inner == nil {
			return nil
		}
		all = append(all, inner...)
	}
	if !queryVerbs[c.Verb] {
		main := c.writeOperations()
		if main == nil {
			return nil
		}
		return append(all, main...)
	}
	// A query that is sent as a write is sent for the sake of its functions, which could do anything.
	uses := c.Whole().Uses()
	switch {
	case uses.Assigns, all == nil && (uses.Writes || len(uses.Functions) > 0):
		return nil
	case all == nil:
		return []Operation{{Action: "select"}}
	}
	return all
}

func (c *cursor) writeOperations() []Operation {
	if c.take("MERGE", "INTO") {
		return c.mergeOperations()
	}
	w, err := c.write()
	if err != nil || Concat(w.With, w.Query).Uses().Writes {
		return nil
	}
	unqualified := func(a Assignment) bool { return a.table == Name{} }
	if c.engine == MySQL && w.Joined && slices.ContainsFunc(w.Set, unqualified) {
		return nil // only the catalog knows whose column it is
	}
	all := []Operation{{LowerASCII(w.Verb), w.Target.Name}}
	if slices.ContainsFunc(w.Conflicts, func(conflict Conflict) bool { return !conflict.Nothing }) {
		all = append(all, Operation{"update", w.Target.Name})
	}
	if w.Has("REPLACE") {
		all = append(all, Operation{"delete", w.Target.Name})
	}
	return all
}

func (c *cursor) mergeOperations() []Operation {
	target, err := c.tableName()
	if err != nil {
		return nil
	}
	var all []Operation
	for ; !c.done(); c.at = c.after(c.at) {
		if c.key(c.at-1) == "THEN" && rowVerbs[c.next()] {
			all = append(all, Operation{LowerASCII(c.next()), target.Name})
		}
	}
	return all
}

func (c *cursor) removalOperations() []Operation {
	r, err := c.removal()
	if err != nil || r.Verb == "TRUNCATE" && r.Cascade { // it empties tables that it does not name
		return nil
	}
	action := "truncate"
	if r.Verb == "DROP" {
		action = "drop " + LowerASCII(r.Kind)
	}
	var all []Operation
	for _, object := range r.Objects {
		all = append(all, Operation{action, object.Name})
	}
	return all
}

var (
	definitionOptions = set(`TEMP TEMPORARY GLOBAL LOCAL UNLOGGED UNIQUE FULLTEXT SPATIAL VIRTUAL RECURSIVE CONSTRAINT
		ONLINE IGNORE`)
	namedKinds = map[string]bool{
		"TABLE": true, "VIEW": true, "MATERIALIZED VIEW": true, "FOREIGN TABLE": true,
		"SCHEMA": true, "DATABASE": true, "SEQUENCE": true,
	}
)

func (c *cursor) definitionOperations() []Operation {
	c.at++
	replaces := c.take("OR", "REPLACE")
	for definitionOptions[c.next()] {
		c.at++
	}
	kind := c.kind()
	action := LowerASCII(c.Verb + " " + kind)
	switch {
	case kind == "":
		return nil
	case !namedKinds[kind]:
		return []Operation{{Action: action}}
	}
	c.take("IF", "NOT", "EXISTS")
	c.take("IF", "EXISTS")
	object, err := c.tableName()
	// EXCHANGE PARTITION and ALL IN TABLESPACE change other tables than the one that is named first.
	if err != nil || c.Whole().Uses().Writes || c.sees("EXCHANGE") || c.sees("IN") {
		return nil
	}
	if replaces && kind != "VIEW" {
		return []Operation{{"drop " + LowerASCII(kind), object.Name}, {action, object.Name}}
	}
	return []Operation{{action, object.Name}}
}
