// Package spreadsheet keeps exported text from running in a spreadsheet.
package spreadsheet

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// NeedsApostrophe reports whether a spreadsheet could take the cell for a formula, unless it gets a ' in front.
func NeedsApostrophe(cell []byte) bool {
	if len(cell) > 0 && (cell[0] == '\t' || cell[0] == '\r') {
		return true
	}
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(cell, isSkipped))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}

// isSkipped reports whether a spreadsheet may pass over a character in front of a formula.
func isSkipped(r rune) bool {
	return r <= ' ' || r == usertext.ByteOrderMark || unicode.IsSpace(r)
}
