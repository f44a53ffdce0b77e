package sqltext

import "regexp"

// passwordFollows matches the end of a statement that is being built, where its password comes next.
var passwordFollows = regexp.MustCompile(`(?i)(password|identified\s+by)[\s=']*$`)

// variableAt is the name of the variable that fills the stretch, or empty. A column looks the same.
func (s *scan) variableAt(term stretch) string {
	if s.key(term.start) == "@" {
		term.start++
	}
	if term.end != term.start+1 || !s.is(term.start, word) || declarationWords[s.key(term.start)] {
		return ""
	}
	return s.key(term.start)
}

// join adds a piece to a statement that is being built, and notes a variable that gives it its password.
func (s *scan) join(b *passageBuilder, piece passage) {
	const lookBack = 64
	if piece.variable != "" {
		text := b.passage().text
		if passwordFollows.MatchString(text[max(0, len(text)-lookBack):]) {
			s.holders[piece.variable] = true
		}
	}
	b.add(piece)
}

// inVariables hides the values of the variables that the text uses as passwords, whatever their names.
func (s *scan) inVariables() {
	declares := false
	for i, t := range s.tokens {
		declares = declares || t.key == "DECLARE"
		switch {
		case !s.holders[t.key]:
		case s.key(i-1) == "@" && s.key(i+1) == "=":
			s.hideValue(s.operand(i+2), unlessFiller, 0)
		case declares && s.key(i+1) != "=": // which may be a test of a column
			s.hideDefault(i+1, unlessFiller)
		}
	}
}
