package core

import (
	"strings"
	"unicode/utf8"
)

// Clip cuts s to at most n bytes between characters, and marks the cut with an ellipsis.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Trim drops what pasting adds around a field: a BOM and white space.
func Trim(s string) string {
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(s), "\ufeff\u200b"))
}

// Storable replaces what PostgreSQL refuses in text: NUL and bytes that are not UTF-8.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\x00", "\ufffd")
}
