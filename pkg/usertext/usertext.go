// Package usertext takes off what editors, shells and pasting put around text, such as a byte order mark.
// Call it once, where a file, a body or a typed value comes in, so that the code further in never sees such marks.
// It does no I/O, so any layer may import it.
package usertext

import (
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ByteOrderMark is for code that writes the mark, or that must know it in the middle of a text.
const ByteOrderMark = '\ufeff'

const zeroWidthSpace = '\u200b'

// Decode returns a file or a body in UTF-8, without a byte order mark. Notepad writes such a mark, and
// Windows PowerShell writes UTF-16 with one. Bytes that have no mark come back unchanged, valid or not.
func Decode(data []byte) []byte {
	// The decoder replaces what it cannot read, so it never fails.
	decoded, _, _ := transform.Bytes(utf.BOMOverride(transform.Nop), data)
	return decoded
}

// Trim returns a pasted or typed value without the white space and the invisible marks at its ends.
func Trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool {
		return unicode.IsSpace(r) || IsInvisibleMark(r)
	})
}

// IsInvisibleMark reports whether r is a byte order mark or a zero-width space.
func IsInvisibleMark(r rune) bool {
	return r == ByteOrderMark || r == zeroWidthSpace
}

// TrimKeepingSpaces is Trim for a value whose spaces count, such as a password.
// It takes off only line breaks and byte order marks.
func TrimKeepingSpaces(value string) string {
	return strings.Trim(value, "\r\n"+string(ByteOrderMark))
}
