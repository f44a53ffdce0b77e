package usertext

import "strings"

// PrivateMark starts each line of a chat message that is only for the person who reads it, such as a row of a preview.
const PrivateMark = "┆ "

// WithoutPrivateLines returns what may be kept of a message, and shown to a model when somebody quotes it.
func WithoutPrivateLines(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, PrivateMark) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
