package core

import (
	"strings"
	"unicode/utf8"
)

// Fit returns the longest start of data, as valid UTF-8, that has at most maxBytes, and at
// most maxJSON once escaped. It cuts no character; a byte that is not UTF-8 becomes U+FFFD.
// Used is how much of data that is, and cost its escaped size.
func Fit(data []byte, maxBytes, maxJSON int) (text string, used, cost int) {
	var out strings.Builder
	out.Grow(min(len(data), maxBytes))
	for used < len(data) {
		r, size := utf8.DecodeRune(data[used:])
		width := utf8.RuneLen(r)
		escaped := width
		switch {
		case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
			escaped = 2
		case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029':
			escaped = 6 // the worst that any encoder on the way makes of it
		}
		if out.Len()+width > maxBytes || cost+escaped > maxJSON {
			break
		}
		out.WriteRune(r)
		used, cost = used+size, cost+escaped
	}
	return out.String(), used, cost
}
