package sqltext

import (
	"cmp"
	"slices"
	"strings"
)

// A secret this long cannot be part of an ordinary word.
const distinctSecret = 8

// HideIn puts a placeholder for each secret in a text that may quote it, such as an error or a value.
func HideIn(message string, secrets []string, placeholder string) string {
	if len(secrets) == 0 {
		return message
	}
	values := slices.Clone(secrets)
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var text strings.Builder
	for at := 0; at < len(message); {
		width := secretAt(message, at, values)
		if width == 0 {
			text.WriteByte(message[at])
			at++
			continue
		}
		text.WriteString(placeholder)
		at += width
	}
	return text.String()
}

// cutMarks follow a value that a server, or the driver, has cut short.
var cutMarks = []string{"...", "…", "' at line", "' for key"}

// secretAt returns the length of the secret, or of the start of one that was cut short, at a place in the message.
func secretAt(message string, at int, values []string) int {
	for _, value := range values {
		n := 0
		for n < len(value) && at+n < len(message) && message[at+n] == value[n] {
			n++
		}
		if n == 0 {
			continue
		}
		ownWord := !insideWord(message, at) && !insideWord(message, at+n)
		cut := slices.ContainsFunc(cutMarks, func(mark string) bool { return strings.HasPrefix(message[at+n:], mark) })
		whole := n == len(value) && (n >= distinctSecret || ownWord)
		if whole || cut && ownWord {
			return n
		}
	}
	return 0
}

func insideWord(text string, at int) bool {
	isLetter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }
	return 0 < at && at < len(text) && isLetter(text[at-1]) && isLetter(text[at])
}
