package notice

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Code keeps any text on one line and free of markup.
func Code(text string) string {
	text = oneLine(text)
	mark := ticks(text, 1)
	if len(mark) > 1 || text == "" {
		text = " " + text + " "
	}
	return mark + text + mark
}

// oneLine puts a text on one line, and reveals its hidden characters.
func oneLine(text string) string { return reveal(strings.Join(strings.Fields(text), " ")) }

// Fence keeps any text as it is, in a code block.
func Fence(language, text string) string {
	mark := ticks(text, 3)
	return mark + language + "\n" + text + "\n" + mark
}

// ticks returns a run of backticks that text does not hold, and that is no shorter than length.
func ticks(text string, length int) string {
	run := 0
	for _, c := range []byte(text) {
		if c != '`' {
			run = 0
			continue
		}
		run++
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}

// reveal writes hidden characters as JSON escapes.
func reveal(s string) string {
	var b strings.Builder
	done := 0
	for at, r := range core.HiddenCharacters(s) {
		b.WriteString(s[done:at])
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		done = at + utf8.RuneLen(r)
	}
	return b.String() + s[done:]
}
