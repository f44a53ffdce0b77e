package fleet

import (
	"encoding/json"
	"slices"
)

// schema is a tool's input schema, opened just far enough to add or remove an argument.
// Its Card was validated, so neither decoding nor encoding fails.
type schema struct {
	members    map[string]json.RawMessage
	properties map[string]json.RawMessage
	required   []string
}

func parseSchema(text json.RawMessage) schema {
	var s schema
	_ = json.Unmarshal(text, &s.members)
	_ = json.Unmarshal(s.members["properties"], &s.properties)
	_ = json.Unmarshal(s.members["required"], &s.required)
	return s
}

func (s schema) has(argument string) bool { return s.properties[argument] != nil }

func (s schema) without(argument string) json.RawMessage {
	delete(s.properties, argument)
	s.required = slices.DeleteFunc(s.required, func(name string) bool { return name == argument })
	return s.encode()
}

// withChoice adds a required argument that names one of the connectors.
func (s schema) withChoice(argument string, connectors []string) json.RawMessage {
	if s.properties == nil {
		s.properties = map[string]json.RawMessage{}
	}
	s.properties[argument], _ = json.Marshal(map[string]any{
		"type":        "string",
		"description": "The name of the connection to use.",
		"enum":        slices.Sorted(slices.Values(connectors)),
	})
	s.required = append(s.required, argument)
	return s.encode()
}

func (s schema) encode() json.RawMessage {
	s.members["properties"], _ = json.Marshal(s.properties)
	s.members["required"], _ = json.Marshal(append([]string{}, s.required...)) // never null
	text, _ := json.Marshal(s.members)
	return text
}
