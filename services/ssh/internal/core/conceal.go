package core

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	maxConcealed     = 32
	maxPasswordBytes = 1024
	// contextBytes of the text before a password tell its echo from the same word elsewhere.
	contextBytes = 8
	// wrap is what a line editor prints at the terminal's edge: a line break, and often a character twice.
	wrap = `(?:.?\n.?)?`
)

// Distinctive reports whether a password is unlikely to be in any output by chance, as "postgres" or "1234" are.
func Distinctive(password string) bool {
	const minBytes = 6
	return len(password) >= minBytes && strings.ContainsFunc(password, unicode.IsLetter) &&
		strings.ContainsFunc(password, func(r rune) bool { return !unicode.IsLetter(r) || r > unicode.MaxASCII })
}

// echoPattern matches a password in a terminal's output, as its first group. One that is not
// Distinctive matches only after the text that it was typed behind. It is nil if there is nothing to go by.
func echoPattern(before, password string) *regexp.Regexp {
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	before = strings.ToValidUTF8(before[max(len(before)-contextBytes, 0):], "")
	switch {
	case len(password) > maxPasswordBytes:
		return nil
	case Distinctive(password):
		before = ""
	case before == "":
		return nil
	default:
		before = wrapped(before) + wrap
	}
	return regexp.MustCompile(before + "(" + wrapped(password) + ")")
}

func wrapped(text string) string {
	var characters []string
	for _, r := range text {
		characters = append(characters, regexp.QuoteMeta(string(r)))
	}
	return strings.Join(characters, wrap)
}
