package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// member is one name and value of a JSON object. Values stay raw, so that no number is ever rounded.
type member struct {
	name  string
	value json.RawMessage
}

// members lists an object's members in their order, a repeated name too. It reports whether data is an object.
func members(data []byte) ([]member, bool) {
	d := json.NewDecoder(bytes.NewReader(data))
	open, _ := d.Token()
	if open != json.Delim('{') || !json.Valid(data) {
		return nil, false
	}
	var all []member
	for d.More() {
		name, _ := d.Token() // data is valid
		m := member{name: fmt.Sprint(name)}
		_ = d.Decode(&m.value)
		all = append(all, m)
	}
	return all, true
}

func valueOf(all []member, name string) json.RawMessage {
	if i := slices.IndexFunc(all, func(m member) bool { return m.name == name }); i >= 0 {
		return all[i].value
	}
	return nil
}

// plain is a string's text, and any other value's JSON.
func plain(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// readable is plain, with a long list or object spread over lines.
func readable(value json.RawMessage) string {
	if bytes.HasPrefix(value, []byte(`"`)) {
		return plain(value)
	}
	return indented(value)
}

const (
	// lineBytes is the size up to which a list or object stays on one line.
	lineBytes = 90
	// maxIndentedDepth bounds the work and the output, which grow with the depth times the size.
	maxIndentedDepth = 8
)

// indented changes nothing in JSON but the white space between its tokens.
func indented(data []byte) string {
	var compact bytes.Buffer
	if json.Compact(&compact, data) != nil {
		return string(data)
	}
	var out strings.Builder
	spread(&out, compact.Bytes(), 0)
	return out.String()
}

// spread writes a compact JSON value, with each item of a long list or object on a line of its own.
func spread(out *strings.Builder, value []byte, depth int) {
	isObject := value[0] == '{'
	isList := value[0] == '['
	if len(value) <= lineBytes || depth == maxIndentedDepth || (!isObject && !isList) {
		out.Write(value)
		return
	}
	indent := strings.Repeat("  ", depth)
	d := json.NewDecoder(bytes.NewReader(value))
	_, _ = d.Token() // value is valid
	for from := 0; d.More(); from = int(d.InputOffset()) {
		if isObject {
			_, _ = d.Token()
		}
		var item json.RawMessage
		_ = d.Decode(&item)
		// Before an item stand a bracket or a comma, and in an object its name with a colon.
		before := string(value[from : int(d.InputOffset())-len(item)])
		out.WriteString(before[:1] + "\n  " + indent)
		if isObject {
			out.WriteString(before[1:] + " ")
		}
		spread(out, item, depth+1)
	}
	out.WriteString("\n" + indent)
	out.WriteByte(value[len(value)-1])
}

// exact renders text so that what is seen is what is there: each hidden character is shown by its code.
func exact(text string) templ.Component {
	var b strings.Builder
	shown := 0
	for at, character := range core.HiddenCharacters(text) {
		b.WriteString(html.EscapeString(text[shown:at]))
		fmt.Fprintf(&b, `<mark class="codepoint">%U</mark>`, character)
		shown = at + utf8.RuneLen(character)
	}
	b.WriteString(html.EscapeString(text[shown:]))
	return templ.Raw(b.String())
}

// hidesCharacters reports whether exact would mark anything in a call's arguments.
func hidesCharacters(arguments []member) bool {
	return slices.ContainsFunc(arguments, func(m member) bool {
		return core.HidesCharacters(m.name) || core.HidesCharacters(plain(m.value))
	})
}

// size puts a result's number of bytes in words. It is empty for any other member.
func (m member) size() string {
	isSize := strings.HasSuffix(m.name, "byte_size") || strings.HasSuffix(m.name, "_bytes") || m.name == "bytes"
	count, err := strconv.ParseInt(string(m.value), 10, 64)
	if !isSize || err != nil || count < 0 {
		return ""
	}
	return core.ByteSize(count)
}

const maxGistBytes = 200

// gist is a call's arguments on one line.
func gist(arguments json.RawMessage) string {
	all, _ := members(arguments)
	var parts []string
	for _, m := range all {
		if m.name != "resource_key" {
			parts = append(parts, core.Clip(plain(m.value), maxGistBytes))
		}
	}
	words := strings.Fields(strings.Join(parts, " · "))
	return core.Clip(strings.Join(words, " "), maxGistBytes)
}
