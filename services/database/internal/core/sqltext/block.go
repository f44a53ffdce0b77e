package sqltext

import "slices"

var (
	accountObjects = set("USER ROLE")
	routineVerbs   = set("CALL DO EXECUTE LOAD")
)

// Compound reports a block of statements, which MariaDB runs outside a stored program too.
func (s Statement) Compound() bool {
	return s.engine == MySQL && (s.Verb == "BEGIN" || blockVerbs[s.Verb] || s.key(1) == ":")
}

// Opaque reports a MySQL statement that can change rows, or commit, without its first word saying so.
func (s Statement) Opaque() bool {
	switch s.Verb {
	case "SET":
		callsFunction := s.Mentions("(") && s.key(1) != "PASSWORD"
		return s.key(1) == "STATEMENT" || callsFunction
	case "ANALYZE":
		return !s.Mentions("TABLE", "TABLES")
	}
	return s.Verb == "" || routineVerbs[s.Verb]
}

// Stepwise reports DDL that MariaDB carries out in steps, of which an error leaves the earlier ones done:
// one that lists several objects or accounts, or that drops a table in order to replace it.
func (s Statement) Stepwise() bool {
	if s.Verb == "CREATE" && s.key(1) == "OR" && s.key(3) == "TABLE" {
		return true
	}
	from := 0
	switch {
	case s.Verb == "DROP", accountObjects[s.key(1)]:
	case s.Verb == "GRANT", s.Verb == "REVOKE":
		from = slices.IndexFunc(s.tokens, func(t token) bool { return t.key == "TO" || t.key == "FROM" })
	default:
		return false
	}
	return slices.ContainsFunc(s.tokens[max(from, 0):], func(t token) bool { return t.key == "," })
}

// FillsTable reports a statement other than INSERT that stores rows, and that the engine counts:
// LOAD DATA, COPY … FROM, and CREATE TABLE … SELECT.
func (s Statement) FillsTable() bool {
	switch s.Verb {
	case "LOAD":
		return s.key(1) == "DATA" || s.key(1) == "XML"
	case "COPY":
		return s.key(1) != "(" && s.Mentions("FROM")
	case "CREATE":
		head := s.tokens[:min(len(s.tokens), 5)] // the longest is CREATE OR REPLACE TEMPORARY TABLE
		return slices.ContainsFunc(head, func(t token) bool { return t.key == "TABLE" }) &&
			slices.ContainsFunc(s.tokens, func(t token) bool { return t.key == "SELECT" })
	}
	return false
}

// PlansWrite reports an EXPLAIN of a statement that changes rows, which the engine plans and does not run.
func (s Statement) PlansWrite() bool {
	if !explainVerbs[s.Verb] {
		return false
	}
	verb, runs := s.explains()
	return rowVerbs[verb] && !runs
}
