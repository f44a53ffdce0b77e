package core

import (
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/xagent-fleet/xagent/pkg/usertext"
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

// Trim drops what pasting adds around a field: white space and invisible marks.
func Trim(s string) string { return usertext.Trim(s) }

// Keyword trims a typed choice, such as a role or a provider, and puts it in lower case.
func Keyword[T ~string](typed T) T { return T(strings.ToLower(Trim(string(typed)))) }

// Storable replaces what PostgreSQL refuses in text: NUL and bytes that are not UTF-8.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\x00", "\ufffd")
}

// ByteSize puts a size in words for a person: "300 B", "1.5 KiB" or "64 MiB".
func ByteSize(size int64) string { return humanize.IBytes(uint64(max(0, size))) }
