package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// NotKept stands for an argument that may hold a secret, in a call that its connector has not described.
const NotKept = "[not kept]"

// Withhold puts NotKept in the place of every argument but the plain ones, the resource and the file.
func Withhold(arguments json.RawMessage, plain []string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(arguments, &members) != nil || members == nil {
		return json.RawMessage("{}")
	}
	withheld := false
	for name := range members {
		if name != protocol.ArgResourceKey && name != protocol.ArgFileRef && !slices.Contains(plain, name) {
			members[name] = json.RawMessage(`"` + NotKept + `"`)
			withheld = true
		}
	}
	if !withheld {
		return arguments
	}
	kept, _ := json.Marshal(members) // they were read as JSON
	return kept
}

// HasPlaceholder reports whether arguments were copied from a call whose own were hidden or not kept.
func HasPlaceholder(arguments json.RawMessage) bool {
	found := false
	eachString(arguments, func(value string, _ span) {
		if value == NotKept || strings.Contains(value, protocol.Hidden) {
			found = true
		}
	})
	return found
}

// Between returns the values that a call's arguments hold, and that the copy which is shown does not,
// together with the other spellings of them that the connector gave.
func Between(arguments, shown json.RawMessage, spellings ...string) Secrets {
	spellings = slices.DeleteFunc(slices.Clone(spellings), isKeystroke)
	hidden := missing(decode(arguments), decode(shown))
	return Secrets{}.With(slices.Concat(hidden, spellings)...)
}

// isKeystroke reports whether a whole value is one character, such as a digit of a one-time code.
// That is hidden in its own call, but is no word to take out of a conversation.
func isKeystroke(value string) bool { return utf8.RuneCountInString(value) == 1 }

func decode(text json.RawMessage) any {
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	var value any
	_ = dec.Decode(&value) // what is not JSON holds no values
	return value
}

// missing walks two decoded JSON values side by side, and returns the texts and numbers that only the first has.
func missing(value, shown any) []string {
	var found []string
	switch value := value.(type) {
	case map[string]any:
		members, _ := shown.(map[string]any)
		for name, member := range value {
			found = append(found, missing(member, members[name])...)
		}
	case []any:
		items, _ := shown.([]any)
		for i, item := range value {
			var counterpart any
			if i < len(items) {
				counterpart = items[i]
			}
			found = append(found, missing(item, counterpart)...)
		}
	case json.Number:
		if _, stillANumber := shown.(json.Number); !stillANumber {
			found = append(found, value.String())
		}
	case string:
		text, _ := shown.(string)
		if !isKeystroke(value) {
			found = missingText(value, text)
		}
	}
	return found
}

// missingText returns what stands in text where shown has placeholders.
// If the two do not line up, it returns all from their first difference to their last.
func missingText(text, shown string) []string {
	around := strings.Split(shown, protocol.Hidden)
	rest, startsAlike := strings.CutPrefix(text, around[0])
	rest, endsAlike := strings.CutSuffix(rest, around[len(around)-1])
	if len(around) == 1 || !startsAlike || !endsAlike {
		return []string{difference(text, shown)}
	}
	var found []string
	for _, next := range around[1 : len(around)-1] {
		value, after, ok := strings.Cut(rest, next)
		if !ok {
			return []string{difference(text, shown)}
		}
		found = append(found, value)
		rest = after
	}
	return append(found, rest)
}

// difference returns text without the start and the end that it shares with other.
func difference(text, other string) string {
	a, b := []rune(text), []rune(other)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return string(a)
}
