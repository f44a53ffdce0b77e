package core

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// Flatten puts a page's text on one line, without the characters that could reorder what a person reads.
func Flatten(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case unicode.Is(unicode.Bidi_Control, r), r == usertext.ByteOrderMark:
			return -1
		}
		return r
	}, text)), " ")
}

// Clip shortens text to at most limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(0, limit-len("…"))
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
