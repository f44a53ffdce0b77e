package sqltext

import (
	"slices"
	"strings"
)

// inComments finds secrets in a statement that was commented out, and remarks that repeat a secret.
func (s *scan) inComments() {
	const shortest, most = 4, 100
	known := slices.DeleteFunc(slices.Clone(s.values[:min(len(s.values), most)]), func(value string) bool {
		return len(value) < shortest
	})
	for _, comment := range s.comments() {
		s.follow(comment, nil, false)
		for _, value := range known {
			for rest := comment; strings.Contains(rest.text, value); {
				at := strings.Index(rest.text, value)
				s.hide(rest.slice(at, at+len(value)))
				rest = rest.slice(at+len(value), len(rest.text))
			}
		}
	}
}

// comments returns the text of each comment, without the marks that show where it ends.
func (s *scan) comments() []passage {
	var comments []passage
	l := lexer{Dialect: s.dialect, text: s.Text}
	for l.at < len(l.text) {
		start := l.at
		if !l.skip() {
			l.scan()
			continue
		}
		text := l.text[start:l.at]
		switch {
		case len(text) < len("/**/"):
		case text[0] == '-' || text[0] == '#':
			line := strings.TrimRight(text, "\r\n")
			end := start + len(line)
			comments = append(comments, s.source.slice(end-len(strings.TrimLeft(line, "-#")), end))
		case text[0] == '/' && strings.HasSuffix(text, "*/") && !strings.Contains(text[2:], "/*"):
			comments = append(comments, s.source.slice(start+2, l.at-2))
		}
	}
	return comments
}
