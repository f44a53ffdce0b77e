package core

import (
	"cmp"
	"encoding/json"
	"strings"
)

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ")

// ToolArguments reads the arguments of a /tool command: a JSON object, also one whose quotes
// a phone's keyboard has curled.
func (c Command) ToolArguments() (arguments json.RawMessage, ok bool) {
	text := cmp.Or(c.Arguments, "{}")
	if !json.Valid([]byte(text)) {
		text = straightQuotes.Replace(text)
	}
	arguments = json.RawMessage(text)
	// An object that is nested too deeply is let through, so that its call can fail with that reason.
	return arguments, text[0] == '{' && (json.Valid(arguments) || TooDeep(arguments))
}
