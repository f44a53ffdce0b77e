package sqltext

import "strings"

// Uses is what a fragment calls and mentions. The lists may repeat an entry, and err towards holding too much.
type Uses struct {
	// Functions are the calls, without what is only syntax, such as IN (…), CAST(…) and varchar(10).
	Functions []Name
	// Niladic has CURRENT_TIMESTAMP and its like, and NEXT VALUE FOR, in upper case.
	Niladic []string
	// Names has all that may be a column, with its qualifier as the Schema.
	Names []Name
	// Tables are those that sub-selects and joins read. They include names that a WITH defines.
	Tables []Name
	// Types are those after :: and in CAST. Of a type of several words, only the first is here.
	Types []Name
	// Operators has each run of PostgreSQL's operator characters.
	Operators []string
	// Strings are the values of the string literals.
	Strings []string

	// Subquery is set for a SELECT.
	Subquery bool
	// Limits is set where the engine may choose which rows to take: LIMIT, FETCH, DISTINCT ON and TABLESAMPLE.
	Limits bool
	// Variables is set for MySQL's @a and @@a.
	Variables bool
	// Assigns is set for MySQL's := and for SELECT … INTO.
	Assigns bool
	// Locks is set for FOR UPDATE and its like.
	Locks bool
	// Writes is set for an INSERT, UPDATE, DELETE or MERGE, as PostgreSQL allows inside WITH.
	Writes bool
}

const (
	commonSyntax = `ALL AND AS BETWEEN CASE CAST DISTINCT ELSE EXCEPT EXISTS FROM GROUP HAVING IN INTERSECT IS JOIN
		LIMIT NOT ON OR SELECT THEN UNION USING WHEN WHERE `
	clockWords = "CURRENT_TIMESTAMP CURRENT_DATE CURRENT_TIME "
)

var (
	// syntaxWords may stand before a bracket, and are never a function that somebody could define.
	syntaxWords = [...]map[string]bool{
		PostgreSQL: set(commonSyntax + `ANY SOME ARRAY ROW VALUES LIKE ILIKE TO LATERAL OFFSET OVERLAPS SYMMETRIC ONLY
			COALESCE NULLIF GREATEST LEAST EXTRACT TRIM SUBSTRING POSITION OVERLAY FOR BOTH LEADING TRAILING PLACING
			GROUPING INTERVAL NUMERIC DECIMAL VARCHAR CHAR TIMESTAMP TIME RETURNING`),
		MySQL: set(commonSyntax + `ANY SOME ROW LIKE RLIKE REGEXP XOR DIV INTERVAL BINARY DECIMAL LATERAL STRAIGHT_JOIN
			PARTITION INDEX KEY FOR`),
		SQLite: set(commonSyntax + "VALUES ESCAPE RETURNING"),
	}
	// syntaxAfter has the words that are syntax only after one of certain others.
	syntaxAfter = map[string]map[string]bool{
		"BY": set("ORDER GROUP PARTITION"), "OVER": set(")"), "FILTER": set(")"), "AGAINST": set(")"),
		"ZONE": set("TIME"), "MATERIALIZED": set("AS NOT"), "VARYING": set("CHARACTER CHAR BIT"),
		"FIRST": set("FETCH"), "NEXT": set("FETCH"), "SETS": set("GROUPING"),
	}
	niladicWords = [...]map[string]bool{
		PostgreSQL: set(clockWords + `LOCALTIME LOCALTIMESTAMP CURRENT_USER CURRENT_ROLE SESSION_USER SYSTEM_USER USER
			CURRENT_CATALOG CURRENT_SCHEMA`),
		MySQL:  set(clockWords + `LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME UTC_TIMESTAMP CURRENT_USER CURRENT_ROLE`),
		SQLite: set(clockWords),
	}
	lockWords    = set("UPDATE SHARE NO KEY")
	limitWords   = set("LIMIT OFFSET FETCH TABLESAMPLE")
	endsTables   = set("WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT RETURNING SELECT VALUES WITH")
	beforeTables = set("ONLY LATERAL")
)

// Uses reads the parts of the fragment that came from a statement or from Expression.
func (f Fragment) Uses() Uses {
	var uses Uses
	for _, p := range f.pieces {
		if p.source == nil {
			continue
		}
		r := useReader{cursor: p.source.within(p.tokens), uses: &uses, expectsTable: p.listsTables}
		r.level.inTables = p.listsTables
		r.level.inQuery = r.sees("FROM") // as in what follows the items of a SELECT
		for !r.done() {
			r.step()
		}
	}
	return uses
}

// CallsWith reports whether the fragment calls an upper-case function with just so many arguments.
func (f Fragment) CallsWith(function string, arguments int) bool {
	for _, p := range f.pieces {
		for i := p.tokens.start; i < p.tokens.end; i++ {
			if p.source.key(i+1) == "(" && p.source.identifier(i) == function && len(p.source.items(i+1)) == arguments {
				return true
			}
		}
	}
	return false
}

type useReader struct {
	*cursor
	uses *Uses
	// level is that of the innermost open bracket, and outer has the others.
	level        bracketLevel
	outer        []bracketLevel
	expectsTable bool
}

type bracketLevel struct{ inQuery, inTables, inCast bool }

func (r *useReader) step() {
	expectsTable := r.expectsTable
	r.expectsTable = false
	switch {
	case r.is(r.at, literal):
		r.uses.Strings = append(r.uses.Strings, r.unquoted(r.tokens[r.at]))
		if expectsTable && r.engine == SQLite { // it takes a string for a table's name
			r.uses.Tables = append(r.uses.Tables, Name{Name: r.unquoted(r.tokens[r.at])})
		}
		r.at++
	case r.is(r.at, symbol):
		r.readSymbol(expectsTable)
	case !r.isName(r.at):
		r.at++
	case expectsTable && r.engine != SQLite && beforeTables[r.next()]:
		r.expectsTable = true
		r.at++
	default:
		r.noteKeyword()
		r.readName(expectsTable)
	}
}

const operatorCharacters = "+-*/<>=~!@#%^&|`?"

func (r *useReader) readSymbol(expectsTable bool) {
	i, key := r.at, r.next()
	r.at++
	switch {
	case key == "(" || key == "[":
		r.outer = append(r.outer, r.level)
		r.expectsTable = expectsTable && r.key(i-1) != "IN"
		r.level = bracketLevel{inTables: r.expectsTable, inCast: r.key(i-1) == "CAST"}
	case (key == ")" || key == "]") && len(r.outer) > 0:
		r.level = r.outer[len(r.outer)-1]
		r.outer = r.outer[:len(r.outer)-1]
	case key == ",":
		r.expectsTable = r.level.inTables
	case r.engine == MySQL:
		r.uses.Variables = r.uses.Variables || key == "@"
		r.uses.Assigns = r.uses.Assigns || key == ":" && r.sees("=")
	case r.engine == PostgreSQL && strings.Contains(operatorCharacters, key):
		for !r.done() && r.is(r.at, symbol) && r.touches(r.at) && strings.Contains(operatorCharacters, r.next()) {
			key += r.next()
			r.at++
		}
		r.uses.Operators = append(r.uses.Operators, key)
	}
}

// noteKeyword follows the clauses of sub-selects.
func (r *useReader) noteKeyword() {
	i, key := r.at, r.next()
	if endsTables[key] && r.startsClause(i) && r.key(i+1) != "ORDINALITY" {
		r.level.inTables = false
	}
	switch {
	case key == "SELECT":
		r.level.inQuery = true
		r.uses.Subquery = true
	case key == "FROM" && r.level.inQuery && r.startsClause(i):
		r.level.inTables = true
		r.expectsTable = true
	case key == "JOIN" && r.startsClause(i), key == "STRAIGHT_JOIN" && r.level.inTables:
		r.expectsTable = true
	case key == "TABLE", key == "IN" && r.engine == SQLite && r.key(i+1) != "(":
		r.expectsTable = true
		r.uses.Subquery = true
	case limitWords[key] && r.level.inQuery, key == "TABLESAMPLE", key == "LIMIT", r.sees("DISTINCT", "ON"):
		r.uses.Limits = true
	case key == "FOR" && lockWords[r.key(i+1)], r.sees("LOCK", "IN"):
		r.uses.Locks = true
	case key == "INTO" && r.level.inQuery:
		r.uses.Assigns = true
	case r.writesAt(i) && (i == 0 || r.key(i-1) == "(" || r.key(i-1) == ")"):
		r.uses.Writes = true
	case r.engine == MySQL && (r.sees("NEXT", "VALUE", "FOR") || r.sees("PREVIOUS", "VALUE", "FOR")):
		r.uses.Niladic = append(r.uses.Niladic, key+" VALUE FOR")
	}
}

func (r *useReader) readName(expectsTable bool) {
	i, key := r.at, r.next()
	parts, end := r.dotted(i)
	r.at = end
	if len(parts) > 1 {
		key = ""
	}
	name := nameOf(parts)
	before := r.key(i - 1)
	switch {
	case before == ":" && r.key(i-2) == ":", before == "AS" && r.level.inCast:
		r.uses.Types = append(r.uses.Types, name)
	case niladicWords[r.engine][key]:
		r.uses.Niladic = append(r.uses.Niladic, key)
	case syntaxWords[r.engine][key] && r.key(end) == "(", syntaxAfter[key][before], r.isKeyword(key):
	case r.key(end) == "(" && r.namesColumns(i, end):
	case r.key(end) == "(", before == "." && r.engine == PostgreSQL: // PostgreSQL reads (x).f as f(x)
		r.uses.Functions = append(r.uses.Functions, name)
	case expectsTable:
		r.uses.Tables = append(r.uses.Tables, name)
	case before != "@" || r.engine != MySQL:
		r.uses.Names = append(r.uses.Names, name)
	}
}

var reservedWords = set(commonSyntax + "NULL DEFAULT TABLE ORDER VALUES")

// isKeyword is false for what may be a name, and for MySQL's functions VALUES(a) and DEFAULT(a).
func (r *useReader) isKeyword(key string) bool {
	if r.sees("(") {
		return false
	}
	if key == "WITH" || key == "CAST" {
		return r.engine != SQLite || r.isName(r.at) && !reservedWords[r.next()]
	}
	return reservedWords[key]
}

// namesColumns tells t(a, b) as an alias, or as a table of WITH, from a call.
func (s *scan) namesColumns(i, open int) bool {
	switch s.key(i - 1) {
	case "AS":
		return true
	case ")":
		owner := s.key(s.partners[i-1] - 1)
		return s.engine != SQLite && owner != "ON" && owner != "OPERATOR" && s.key(i) != "OPERATOR"
	}
	after := s.after(open)
	if s.key(after) != "AS" {
		return false
	}
	body := after + 1
	if s.key(body) == "NOT" {
		body++
	}
	if s.key(body) == "MATERIALIZED" {
		body++
	}
	return s.key(body) == "(" && s.startsQuery(body)
}
