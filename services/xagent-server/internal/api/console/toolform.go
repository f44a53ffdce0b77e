package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Prefixes keep a tool's argument names apart from our fields.
const (
	argumentPrefix = "arg."
	uploadPrefix   = "upload."
)

// parameter is one property of a tool's input schema.
type parameter struct {
	name, description string
	// kind is the JSON type, or empty if several are allowed.
	kind     string
	required bool
	// needsText means that the schema sets a least length.
	needsText bool
	// options holds the allowed values, if they are few.
	options []json.RawMessage
	preset  json.RawMessage
	// itemNeeds names what each object of a list must have.
	itemNeeds []string
}

// parameters reads a schema: the resource first, then what is required, and otherwise in the schema's order.
func parameters(schema json.RawMessage) []parameter {
	top, _ := members(schema)
	properties, _ := members(valueOf(top, "properties"))
	var required []string
	_ = json.Unmarshal(valueOf(top, "required"), &required) // it may be absent
	var all []parameter
	for _, property := range properties {
		p := readParameter(property)
		p.required = slices.Contains(required, p.name)
		all = append(all, p)
	}
	slices.SortStableFunc(all, func(a, b parameter) int { return cmp.Compare(a.rank(), b.rank()) })
	return all
}

func readParameter(property member) parameter {
	schema, _ := members(property.value)
	minLength := plain(valueOf(schema, "minLength"))
	p := parameter{
		name:        property.name,
		description: plain(valueOf(schema, "description")),
		kind:        onlyKind(valueOf(schema, "type")),
		needsText:   minLength != "" && minLength != "0",
		preset:      valueOf(schema, "default"),
	}
	items, _ := members(valueOf(schema, "items"))
	_ = json.Unmarshal(valueOf(items, "required"), &p.itemNeeds) // it may be absent
	err := json.Unmarshal(valueOf(schema, "enum"), &p.options)
	if err != nil && p.kind == "boolean" {
		p.options = []json.RawMessage{[]byte("true"), []byte("false")}
	}
	return p
}

// onlyKind reads a schema's "type", which is one name or a list. It is empty if the list has several besides null.
func onlyKind(declared json.RawMessage) string {
	var kinds []string
	if err := json.Unmarshal(declared, &kinds); err != nil {
		return plain(declared)
	}
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "null" })
	if len(kinds) != 1 {
		return ""
	}
	return kinds[0]
}

// rank orders the fields of a form.
func (p parameter) rank() int {
	switch {
	case p.name == protocol.ArgResourceKey:
		return 0
	case p.required:
		return 1
	}
	return 2
}

// oneLine matches the names of text arguments that never hold a line break.
var oneLine = regexp.MustCompile(`(^|_)(id|key|ref|url|path|name|table|schema|signal|cursor)$`)

func (p parameter) multiline() bool {
	switch p.kind {
	case "integer", "number":
		return false
	case "string":
		return !oneLine.MatchString(p.name)
	}
	return true
}

// takesEmptyText reports whether an empty field is sent as an empty text. An optional one is left out instead.
func (p parameter) takesEmptyText() bool {
	namesSomething := p.name == protocol.ArgResourceKey || p.name == protocol.ArgFileRef
	return p.kind == "string" && p.required && !p.needsText && len(p.options) == 0 && !namesSomething
}

// encode turns what was typed into the argument's JSON, or into nil to leave it out. Numbers keep every digit.
func (p parameter) encode(typed string) (json.RawMessage, error) {
	trimmed := core.Trim(typed)
	for _, option := range p.options {
		if trimmed != "" && plain(option) == trimmed {
			return option, nil
		}
	}
	switch {
	case p.kind == "string" && p.multiline() && (typed != "" || p.required):
		return quote(typed), nil
	case trimmed == "" && !p.takesEmptyText():
		return nil, nil
	case p.kind == "string":
		return quote(trimmed), nil
	case json.Valid([]byte(trimmed)):
		return []byte(trimmed), nil
	case p.kind == "":
		return quote(typed), nil
	case p.kind == "integer" || p.kind == "number":
		return nil, core.NewError(core.Invalid, "form.not_a_number", p.name)
	}
	return nil, core.NewError(core.Invalid, "form.not_json", p.name, p.example())
}

func (p parameter) example() string {
	switch {
	case p.preset != nil:
		return plain(p.preset)
	case p.kind == "array" && len(p.itemNeeds) > 0:
		var needed []string
		for _, name := range p.itemNeeds {
			needed = append(needed, string(quote(name))+`: "…"`)
		}
		item := "{" + strings.Join(needed, ", ") + "}"
		return "[" + item + ", " + item + "]"
	case p.kind == "array":
		return `[1, "two"]`
	case p.kind == "object":
		return `{"name": "value"}`
	}
	return ""
}

// quote writes a text as a JSON string, on one line.
func quote(text string) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSpace(out.Bytes())
}

// encodeArguments makes a call's arguments from the values of its form.
func encodeArguments(params []parameter, typed func(field string) string) (json.RawMessage, error) {
	var parts []string
	for _, p := range params {
		value, err := p.encode(cmp.Or(typed(uploadPrefix+p.name), typed(argumentPrefix+p.name)))
		if err != nil {
			return nil, err
		}
		if value != nil {
			parts = append(parts, string(quote(p.name))+":"+string(value))
		}
	}
	return []byte("{" + strings.Join(parts, ",") + "}"), nil
}
