// Package spreadsheet keeps exported text from running in a spreadsheet.
package spreadsheet

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NeedsApostrophe reports whether a spreadsheet could take the cell for a formula, unless it gets a ' in front.
func NeedsApostrophe(cell []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(cell, func(r rune) bool { return r <= ' ' || r == '\ufeff' || unicode.IsSpace(r) }))
	return strings.ContainsRune("=+-@＝＋－＠", first) || len(cell) > 0 && (cell[0] == '\t' || cell[0] == '\r')
}
