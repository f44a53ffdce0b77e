package planner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const maxToolName = 64

// function is a tool as the APIs take it.
type function struct {
	id, name, description string
	schema                map[string]json.RawMessage
}

func functions(tools []*pb.Tool) []function {
	out := make([]function, 0, len(tools))
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		name := toolName(t.GetId())
		if seen[name] {
			continue
		}
		seen[name] = true
		out = append(out, function{
			id:          t.GetId(),
			name:        name,
			description: t.GetDescription(),
			schema:      objectSchema(t.GetInputSchema()),
		})
	}
	return out
}

// objectSchema fits a schema to what every API wants at its top level. One that did not fit would
// fail every request of the user. The connector still checks the arguments against the whole schema.
func objectSchema(raw []byte) map[string]json.RawMessage {
	var schema map[string]json.RawMessage
	if json.Unmarshal(raw, &schema) != nil || schema == nil {
		schema = map[string]json.RawMessage{}
	}
	for _, keyword := range []string{"$schema", "$id", "oneOf", "anyOf", "allOf", "not", "enum"} {
		delete(schema, keyword)
	}
	schema["type"] = json.RawMessage(`"object"`)
	if !isObject(schema["properties"]) {
		schema["properties"] = json.RawMessage(`{}`)
	}
	return schema
}

func isObject(raw []byte) bool { return len(raw) > 0 && raw[0] == '{' }

// toolName maps a tool id to a name that every API accepts. It depends on
// the id alone, so a name stays the same when other tools come and go.
func toolName(id string) string {
	name := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-') {
			return r
		}
		return '_'
	}, id)
	if name == "" || name[0] <= '9' { // Gemini wants a letter or an underscore first
		name = "_" + name
	}
	if name == id && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(id))
	suffix := "_" + hex.EncodeToString(sum[:6])
	return name[:min(len(name), maxToolName-len(suffix))] + suffix
}
