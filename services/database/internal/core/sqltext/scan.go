package sqltext

import (
	"strconv"
	"strings"
)

// scan searches one text for secrets: the call's statement, or a statement inside one of its strings.
// This file finds its way through expressions. Each rule that run applies knows one kind of place.
type scan struct {
	*findings
	Statement
	dialect Dialect
	source  passage
	// args are the values of the placeholders.
	args  []passage
	depth int
	// runs is false for a string that merely looks like a statement.
	runs bool

	// partners has, for each bracket, CASE and END, the index of its other half.
	partners     map[int]int
	placeholders map[int]placeholder
	// evaluated marks the strings that were read as part of a longer text.
	evaluated map[int]bool
	// holders has the names that stand in the place of a password.
	holders map[string]bool
	// unclosed is set if the text ends inside a string.
	unclosed bool
	// showsRows is set for a SELECT that reads tables and stores nothing.
	showsRows bool
	// sawBuilt is set once the text was found to run a string.
	sawBuilt bool
	clause   clause
	steps    int
}

// placeholder is a $1, ? or :name, which ends before the token end.
type placeholder struct{ arg, end int }

// stretch is a range of tokens.
type stretch struct{ start, end int }

func newScan(f *findings, d Dialect, source passage, args []passage, depth int, runs bool) *scan {
	tokens, ambiguous := lex(source.text, d)
	s := &scan{
		findings:     f,
		Statement:    Statement{Text: source.text, engine: d.Engine, tokens: tokens},
		dialect:      d,
		source:       source,
		args:         args,
		depth:        depth,
		runs:         runs,
		partners:     map[int]int{},
		placeholders: map[int]placeholder{},
		evaluated:    map[int]bool{},
		holders:      map[string]bool{},
		unclosed:     d.endsOpen(source.text, tokens),
	}
	if ambiguous {
		s.distrust(errSecretExtent)
	}
	s.showsRows = s.key(0) == "SELECT" && s.Mentions("FROM") && !s.Mentions("INTO", "INSERT")
	s.pairBrackets()
	s.numberPlaceholders()
	return s
}

func (s *scan) run() {
	if s.depth > 0 && s.runs {
		s.noteCode()
	}
	for i := range s.tokens {
		s.followClause(i)
		s.inAccount(i)
		s.byName(i)
		s.byColumnList(i)
		s.inCall(i)
		s.inCode(i)
		s.inString(i)
		if s.steps > maxStepsPerToken*(len(s.tokens)+maxDepth) {
			s.hide(s.source)
			s.suspect(errIntricate)
			return
		}
	}
	s.inVariables()
	if s.runs {
		s.inComments()
	}
}

// key is Statement.key, and counts the scan's work.
func (s *scan) key(i int) string {
	s.steps++
	return s.Statement.key(i)
}

func (s *scan) distrust(reason error) {
	if s.runs {
		s.suspect(reason)
	}
}

func (s *scan) pairBrackets() {
	var open []int
	for i, t := range s.tokens {
		switch t.key {
		case "(", "[":
			open = append(open, i)
		case "CASE":
			if s.key(i-1) != "END" {
				open = append(open, i)
			}
		case ")", "]", "END":
			last := len(open) - 1
			if last >= 0 && (t.key == "END") == (s.key(open[last]) == "CASE") {
				s.partners[open[last]] = i
				s.partners[i] = open[last]
				open = open[:last]
			}
		}
	}
	for _, i := range open {
		s.partners[i] = len(s.tokens)
	}
}

// numberPlaceholders also takes those of the wrong engine: the statement will fail, but its secret is as real.
func (s *scan) numberPlaceholders() {
	count := 0
	named := map[string]int{}
	for i, t := range s.tokens {
		if t.key == "" || !strings.Contains("?$:@", t.key[:1]) {
			continue
		}
		end := i + 1
		if t.kind == symbol && s.touches(end) && s.tokens[end].kind == word {
			end++
		}
		text := s.Text[t.start:s.tokens[end-1].end]
		n, err := strconv.Atoi(text[1:])
		switch {
		case text[0] == '?' && err != nil:
			n = count + 1
			end = i + 1
		case text[0] == '?', text[0] == '$' && err == nil && s.engine != SQLite:
		case s.engine == SQLite && len(text) > 1:
			if named[text] == 0 {
				named[text] = count + 1
			}
			n = named[text]
		default:
			continue
		}
		count = max(count, n)
		s.placeholders[i] = placeholder{arg: n - 1, end: end}
	}
}

// touches reports whether token i follows the one before it without a gap.
func (s *scan) touches(i int) bool {
	return 0 < i && i < len(s.tokens) && s.tokens[i-1].end == s.tokens[i].start
}

func (s *scan) is(i int, kind tokenKind) bool {
	s.steps++
	return 0 <= i && i < len(s.tokens) && s.tokens[i].kind == kind
}

// label is the word, name or string at i, in upper case. A long string has none.
func (s *scan) label(i int) string {
	const maxBytes = 256
	if (s.is(i, name) || s.is(i, literal)) && s.tokens[i].end-s.tokens[i].start <= maxBytes {
		return upper(s.unquoted(s.tokens[i]))
	}
	return s.key(i)
}

// after is the index that follows token i, or the group that it opens.
func (s *scan) after(i int) int {
	return min(max(i, s.partners[i])+1, len(s.tokens))
}

// items splits the group that opens at i at its commas.
func (s *scan) items(i int) []stretch {
	var items []stretch
	start, end := i+1, s.partners[i]
	for at := start; at < end; at = s.after(at) {
		if s.key(at) == "," {
			items = append(items, stretch{start, at})
			start = at + 1
		}
	}
	if start < end {
		items = append(items, stretch{start, end})
	}
	return items
}

var stringPrefixes = set("N X B BINARY TEXT VARCHAR BYTEA")

// skipPrefix passes what may stand before a string, as in N'…' and _utf8mb4'…'.
func (s *scan) skipPrefix(i int) int {
	if s.is(i+1, literal) && (stringPrefixes[s.key(i)] || s.is(i, word) && s.key(i)[0] == '_') {
		return i + 1
	}
	return i
}

// constant reads the placeholder, or the string and those that continue it, at i. If there is none, end is i.
func (s *scan) constant(i int) (value passage, end int) {
	if p, ok := s.placeholders[i]; ok {
		if p.arg < 0 || p.arg >= len(s.args) {
			return invented(unknown), p.end
		}
		return s.repeat(s.args[p.arg]), p.end
	}
	var b passageBuilder
	for end = s.skipPrefix(i); s.is(end, literal); end++ {
		piece, _ := s.dialect.unquote(s.source, s.tokens[end])
		b.add(piece)
	}
	return b.passage(), end
}

func (s *scan) isConstant(i int) bool {
	_, isPlaceholder := s.placeholders[i]
	return isPlaceholder || s.is(s.skipPrefix(i), literal)
}

// termEnd passes one constant, name, call or group. If none starts at i, it returns i.
func (s *scan) termEnd(i int) int {
	if p, ok := s.placeholders[i]; ok {
		return p.end
	}
	i = s.skipPrefix(i)
	switch {
	case s.is(i, literal):
		for s.is(i, literal) {
			i++
		}
		return i
	case s.key(i) == "(", s.key(i) == "CASE":
		return s.after(i)
	case s.key(i) == "@" && s.is(i+1, word):
		return i + 2
	case !s.is(i, word) && !s.is(i, name):
		return i
	}
	for parts := 0; s.key(i+1) == "." && i+2 < len(s.tokens) && parts < maxDepth; parts++ {
		i += 2
	}
	if s.key(i+1) == "(" || s.key(i+1) == "[" {
		i++
	}
	return s.after(i)
}

// pair reports whether the tokens at i spell the operator of two symbols.
func (s *scan) pair(i int, operator string) bool {
	return s.key(i) == operator[:1] && s.key(i+1) == operator[1:]
}

// skipCasts passes each ::type at i.
func (s *scan) skipCasts(i int) int {
	for s.pair(i, "::") {
		i = s.termEnd(i + 2)
	}
	return i
}

// operand is the value that starts at i: one term, or several joined by ||.
func (s *scan) operand(i int) stretch {
	end := s.skipCasts(s.termEnd(i))
	for s.pair(end, "||") && s.engine != MySQL {
		end = s.skipCasts(s.termEnd(end + 2))
	}
	return stretch{i, end}
}

// termBefore is the constant or the call that ends before token i, if there is one.
func (s *scan) termBefore(i int) stretch {
	end := i
	if s.pair(end-3, "::") {
		end -= 3
	}
	open, closes := s.partners[end-1]
	switch {
	case closes && s.key(end-1) == ")" && s.is(open-1, word):
		return stretch{open - 1, end}
	case s.isConstant(end - 1):
		return stretch{end - 1, end}
	case s.placeholders[end-2].end == end && end > 0:
		return stretch{end - 2, end}
	}
	return stretch{}
}
