package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxBytes is the longest statement.
const MaxBytes = 1 << 20

// ErrSeveral refuses a text that holds more than one statement.
var ErrSeveral = errors.New("a call runs one statement; send each statement in a call of its own")

// Statement is one statement. Bodies with semicolons of their own (CREATE TRIGGER, BEGIN ATOMIC)
// need a grammar to delimit, so there the engine must be the one to refuse a second statement.
type Statement struct {
	// Text is what to send. Positions in it are those of the caller's text.
	Text string
	// Verb is the main keyword in upper case: DELETE for WITH … DELETE. It is empty if it cannot be told.
	Verb string

	engine Engine
	tokens []token
	// ambiguous is set when the tokens depend on whether the server runs a /*! */ comment.
	ambiguous bool
}

// Parse refuses an empty text, several statements, and transaction control.
func Parse(text string, d Dialect) (Statement, error) {
	switch {
	case len(text) > MaxBytes:
		return Statement{}, fmt.Errorf("the statement is longer than %d bytes; pass large values in params", MaxBytes)
	case strings.IndexByte(text, 0) >= 0:
		return Statement{}, errors.New("the statement holds a NUL character")
	}
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		text = " " + rest // the server counts positions in characters
	}
	tokens, ambiguous := lex(text, d)
	for !ambiguous && len(tokens) > 0 { // drop the closing semicolons
		last := tokens[len(tokens)-1]
		if last.key != ";" || last.conditional {
			break
		}
		text = text[:last.start]
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 && !ambiguous {
		return Statement{}, errors.New("sql holds no statement")
	}
	s := Statement{Text: text, engine: d.Engine, tokens: tokens, ambiguous: ambiguous}
	if !ambiguous {
		s.Verb = s.verbAt(0)
	}
	switch {
	case s.mayHaveBody():
	case slices.ContainsFunc(tokens, func(t token) bool { return t.key == ";" }) && s.Verb != "":
		return Statement{}, ErrSeveral
	case transactionVerbs[s.Verb], (s.Verb == "START" || s.Verb == "PREPARE") && s.key(1) == "TRANSACTION":
		return Statement{}, errors.New("each call is a transaction of its own, so " + s.Verb + " has no use here")
	}
	return s, nil
}

// mayHaveBody reports a statement whose semicolons may belong to a body: a definition, or one of MariaDB's blocks.
func (s Statement) mayHaveBody() bool {
	if s.Verb == "CREATE" || s.Verb == "ALTER" {
		return true
	}
	notAtomic := s.Verb == "BEGIN" && s.key(1) == "NOT"
	labeled := s.key(1) == ":"
	return s.engine == MySQL && (notAtomic || labeled || blockVerbs[s.Verb])
}

func set(words string) map[string]bool {
	m := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		m[w] = true
	}
	return m
}

var (
	transactionVerbs = set("BEGIN COMMIT END ROLLBACK ABORT SAVEPOINT RELEASE XA")
	blockVerbs       = set("IF CASE LOOP WHILE REPEAT FOR DECLARE")
	queryVerbs       = set("SELECT VALUES TABLE")
	rowVerbs         = set("INSERT UPDATE DELETE MERGE REPLACE")
	beforeName       = set("WITH RECURSIVE , SET BY USING CYCLE")
)

func (s Statement) key(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].key
}

// identifier is the word or quoted name at i, in upper case.
func (s Statement) identifier(i int) string {
	if s.tokens[i].kind == name {
		return upper(s.unquoted(s.tokens[i]))
	}
	return s.tokens[i].key
}

func (s Statement) unquoted(t token) string {
	if t.kind == word {
		return s.Text[t.start:t.end]
	}
	value, _ := Dialect{Engine: s.engine}.unquote(passage{text: s.Text}, t)
	return value.text
}

// verbAt finds the main keyword of the statement that starts at token i.
func (s Statement) verbAt(i int) string {
	for s.key(i) == "(" {
		i++
	}
	if i >= len(s.tokens) || s.tokens[i].kind != word || s.tokens[i].conditional {
		return ""
	}
	if s.key(i) != "WITH" {
		return s.key(i)
	}
	for depth := 0; i < len(s.tokens); i++ {
		switch key := s.key(i); {
		case s.tokens[i].conditional:
			return ""
		case key == "(":
			depth++
		case key == ")":
			depth--
		case depth == 0 && (queryVerbs[key] || rowVerbs[key]) && !beforeName[s.key(i-1)]:
			return key
		}
	}
	return "SELECT" // only a query may stand in brackets after WITH
}

// ChangesRows reports an INSERT, UPDATE, DELETE, MERGE or REPLACE.
func (s Statement) ChangesRows() bool { return rowVerbs[s.Verb] }

// Countable reports whether the engine's count of affected rows covers all that the statement names.
func (s Statement) Countable() bool {
	if s.engine != PostgreSQL {
		return s.ChangesRows()
	}
	depth := 0
	for i, t := range s.tokens {
		switch before := s.key(i - 1); {
		case t.key == "(":
			depth++
		case t.key == ")":
			depth--
		case depth > 0 && s.writesAt(i) && (before == "(" || before == ")"):
			return false
		}
	}
	return s.ChangesRows()
}

// writesAt tells a statement's first word from a function or a column of the same name.
func (s Statement) writesAt(i int) bool {
	return rowVerbs[s.key(i)] && s.key(i) != "REPLACE" && i+1 < len(s.tokens) && s.tokens[i+1].kind != symbol
}

// Mentions reports whether a word or quoted name of the statement is one of these upper-case ones.
func (s Statement) Mentions(words ...string) bool {
	for i := range s.tokens {
		if slices.Contains(words, s.identifier(i)) {
			return true
		}
	}
	return false
}

// Names lists, once each, the words and quoted names that could be tables.
func (s Statement) Names() []string {
	var names []string
	for _, t := range s.tokens {
		if t.kind == name || (t.kind == word && strings.Trim(t.key, "0123456789") != "") {
			names = append(names, s.unquoted(t))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Calls reports whether the statement calls one of these upper-case functions.
func (s Statement) Calls(functions ...string) bool {
	for i := range s.tokens {
		if s.key(i+1) == "(" && slices.Contains(functions, s.identifier(i)) {
			return true
		}
	}
	return false
}

// ReadsSetting reports a MySQL system variable, such as @@port.
func (s Statement) ReadsSetting() bool {
	for i := 0; s.engine == MySQL && i < len(s.tokens); i++ {
		if s.key(i) == "@" && s.key(i+1) == "@" {
			return true
		}
	}
	return false
}
