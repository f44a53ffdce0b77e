// Package redact takes secrets out of text and JSON. A connector says what is secret, by describing a call
// with a placeholder in its arguments. This package finds the values behind it, and hides them elsewhere.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// shortSecret is the length below which a secret counts only as a whole word.
// Otherwise the password "x" would take a letter out of every "example".
const shortSecret = 8

// tellingStart is the length from which the start of a secret gives something away.
const tellingStart = 3

// Secrets is values that must not be shown or stored.
type Secrets []string

// With adds values, each also as it is spelt inside a JSON string, which is how a /tool command holds it.
func (s Secrets) With(values ...string) Secrets {
	all := slices.Clone(s)
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value == "" {
			continue
		}
		quoted, _ := jsontext.AppendQuote(nil, value) // bytes that are not UTF-8 are replaced, and reported
		all = append(all, value, string(quoted[1:len(quoted)-1]))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Text puts the placeholder in the place of each secret.
func (s Secrets) Text(text string) string {
	// A placeholder that is already there stays whole, even if a password is "secret".
	parts := strings.Split(text, protocol.Hidden)
	for i, part := range parts {
		parts[i] = cover(part, s.spansIn(part))
	}
	return strings.Join(parts, protocol.Hidden)
}

// CutText is Text for one that was cut short, perhaps in the middle of a secret.
func (s Secrets) CutText(text string) string {
	text = s.Text(text)
	start := len(text)
	for _, value := range s {
		for length := min(len(value), len(text)); length >= tellingStart; length-- {
			if strings.HasSuffix(text, value[:length]) {
				start = min(start, len(text)-length)
			}
		}
	}
	if start == len(text) {
		return text
	}
	return text[:start] + protocol.Hidden
}

func (s Secrets) spansIn(text string) []span {
	var found []span
	for _, value := range s {
		for from := 0; from < len(text); {
			offset := strings.Index(text[from:], value)
			if offset < 0 {
				break
			}
			at := span{from + offset, from + offset + len(value)}
			if len(value) < shortSecret && (insideWord(text, at.start) || insideWord(text, at.end)) {
				from = at.start + 1
				continue
			}
			found = append(found, at)
			from = at.end
		}
	}
	return found
}

// insideWord reports whether the bytes on both sides of a position are ASCII letters, digits or underscores.
func insideWord(text string, position int) bool {
	inWord := func(b byte) bool {
		return b == '_' || ('0' <= b && b <= '9') || ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z')
	}
	return position > 0 && position < len(text) && inWord(text[position-1]) && inWord(text[position])
}

// cover replaces spans by the placeholder. Those that overlap share one.
func cover(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, at := range spans {
		if at.start >= done {
			out.WriteString(text[done:at.start])
			out.WriteString(protocol.Hidden)
		}
		done = max(done, at.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// JSON hides the secrets in the string values of a JSON text, and leaves every other byte as it is.
// What is not JSON is treated as plain text.
func (s Secrets) JSON(text json.RawMessage) json.RawMessage {
	if len(s) == 0 || len(text) == 0 {
		return text
	}
	var out []byte
	done := 0
	valid := eachString(text, func(value string, at span) {
		hidden := s.Text(value)
		if hidden == value {
			return
		}
		out = append(out, text[done:at.start]...)
		out, _ = jsontext.AppendQuote(out, hidden) // bytes that are not UTF-8 are replaced, and reported
		done = at.end
	})
	if !valid {
		return json.RawMessage(s.Text(string(text)))
	}
	return append(out, text[done:]...)
}

// eachString visits the string values of a JSON text, but not the names of members. It reports whether it is JSON.
func eachString(text json.RawMessage, visit func(value string, at span)) bool {
	if !json.Valid(text) {
		return false
	}
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	dec := jsontext.NewDecoder(bytes.NewReader(text), lenient...)
	for {
		before := int(dec.InputOffset())
		token, err := dec.ReadToken()
		if err != nil {
			return true // the end, since the text is valid
		}
		container, tokens := dec.StackIndex(dec.StackDepth())
		isName := container == '{' && tokens%2 == 1
		if token.Kind() == '"' && !isName {
			start := before + bytes.IndexByte(text[before:], '"')
			visit(token.String(), span{start, int(dec.InputOffset())})
		}
	}
}
