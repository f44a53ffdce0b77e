package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrNotUnderstood marks a statement whose structure cannot be told for certain. The engine may still run it.
var ErrNotUnderstood = errors.New("the form of the statement is not understood")

func notUnderstood(what string) error { return fmt.Errorf("%w: %s", ErrNotUnderstood, what) }

// Name is a name without its quotes. On PostgreSQL, a name that had none is in lower case.
type Name struct{ Schema, Name string }

// String joins the parts with a dot, and quotes neither.
func (n Name) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// SameColumn reports whether two names, as this package returns them, mean one column.
func (e Engine) SameColumn(a, b string) bool {
	switch e {
	case MySQL:
		return strings.EqualFold(a, b)
	case SQLite:
		return upper(a) == upper(b)
	}
	return a == b
}

// LowerASCII folds only A to Z, as PostgreSQL does for a name, and SQLite under NOCASE.
func LowerASCII(s string) string {
	folded := []byte(s)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

var (
	// gluedKeyword is a number that some engines end where the keyword starts, as in 1e0WHERE.
	gluedKeyword = regexp.MustCompile(`^\d.*(FROM|WHERE|ORDER|LIMIT|RETURNING|SET|ON|JOIN|USING|FOR|INTO)$`)
	// labelWords are keywords that PostgreSQL takes for a column's label after AS.
	labelWords = set("FROM WHERE ORDER LIMIT RETURNING ON USING CASE END FOR")
)

// outline prepares a statement for reading its structure: its brackets are paired, its placeholders are
// numbered, and a word that only looks like a keyword, as in t.order and :limit, has no key.
// With an error, the outline is still there, but its clauses cannot be trusted.
func (s Statement) outline() (*scan, error) {
	s.tokens = slices.Clone(s.tokens)
	o := &scan{Statement: s, partners: map[int]int{}, placeholders: map[int]placeholder{}}
	o.numberPlaceholders()
	for i := range o.placeholders {
		if s.engine == PostgreSQL && o.key(i) != "$" {
			delete(o.placeholders, i) // there, ? is an operator
		}
	}
	var err error
	if s.ambiguous {
		err = notUnderstood("a /*! */ comment")
	}
	for i := range o.tokens {
		if err == nil {
			err = o.checkToken(i)
		}
		if o.is(i, word) && o.onlyNames(i) {
			o.tokens[i].key = ""
		}
	}
	o.pairBrackets()
	if err == nil {
		err = o.checkBrackets()
	}
	return o, err
}

// checkToken refuses what the engine may split into other tokens than the lexer does.
func (s *scan) checkToken(i int) error {
	key := s.key(i)
	p, isPlaceholder := s.placeholders[i]
	switch {
	case s.tokens[i].conditional:
		return notUnderstood("a /*! */ comment")
	case s.isNumber(i) && gluedKeyword.MatchString(key), key == `\` && s.key(i+1) != "N":
		return notUnderstood("a value that runs into a keyword")
	case s.engine == SQLite && key == "#":
		return notUnderstood("a placeholder of an unusual form")
	case !isPlaceholder:
		return nil
	}
	runsOn := s.touches(p.end) && (s.isNumber(p.end) || s.engine == SQLite && s.key(p.end) == "(" && key != "?")
	foreign := s.engine == MySQL && (key != "?" || p.end > i+1)
	if p.arg < 0 || runsOn || foreign || key == ":" && s.key(i-1) == ":" {
		return notUnderstood("a placeholder of an unusual form")
	}
	return nil
}

func (s *scan) checkBrackets() error {
	closers := map[string]string{"(": ")", "[": "]"}
	for i, t := range s.tokens {
		partner, paired := s.partners[i]
		closer, opens := closers[t.key]
		if opens && s.key(partner) != closer || (t.key == ")" || t.key == "]") && !paired {
			return notUnderstood("brackets that do not match")
		}
	}
	return nil
}

// onlyNames reports a place where even a reserved word is a name.
func (s *scan) onlyNames(i int) bool {
	switch before := s.key(i - 1); {
	case s.placeholders[i-1].end > i:
		return true
	case before == ".":
		return !s.isNumber(i) && !s.isNumber(i-2)
	case before == "@":
		return s.engine == MySQL && s.touches(i)
	default:
		return s.engine == PostgreSQL && before == "AS" && labelWords[s.key(i)]
	}
}

func (s *scan) isNumber(i int) bool {
	return s.is(i, word) && isDigit(s.Text[s.tokens[i].start])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isName reports a quoted name, or a word that is neither a number nor part of a placeholder.
func (s *scan) isName(i int) bool {
	if !s.is(i, word) {
		return s.is(i, name)
	}
	if _, isPlaceholder := s.placeholders[i]; isPlaceholder || s.placeholders[i-1].end > i {
		return false
	}
	return !s.isNumber(i) || s.engine == MySQL && !mysqlNumber.MatchString(s.key(i))
}

// mysqlNumber tells a number from a name such as 2fa_codes.
var mysqlNumber = regexp.MustCompile(`^(\d+(E\d*)?|0X[0-9A-F]+|0B[01]+)$`)

// dotted reads a name such as a.b.c at i. It has no parts if there is none.
func (s *scan) dotted(i int) (parts []string, end int) {
	for end = i; s.isName(i); i += 2 {
		part := s.unquoted(s.tokens[i])
		if s.engine == PostgreSQL && s.is(i, word) {
			part = LowerASCII(part)
		}
		parts = append(parts, part)
		end = i + 1
		if s.key(end) != "." {
			break
		}
	}
	return parts, end
}

// nameOf keeps the last two parts: a third can only be the current database, or a column's schema.
func nameOf(parts []string) Name {
	n := Name{Name: parts[len(parts)-1]}
	if len(parts) > 1 {
		n.Schema = parts[len(parts)-2]
	}
	return n
}
