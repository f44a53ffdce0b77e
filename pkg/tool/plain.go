package tool

import (
	"encoding/json"
	"slices"
)

// plainStrings lists the arguments for which any string will do, if the schema says nothing more about
// the arguments as a whole than which are required. Most calls have only such, and need no validator.
func plainStrings(schema json.RawMessage) map[string]bool {
	var whole, properties map[string]json.RawMessage
	if json.Unmarshal(schema, &whole) != nil || !isOnly(whole, `"object"`, "properties", "required", "additionalProperties") ||
		json.Unmarshal(whole["properties"], &properties) != nil {
		return nil
	}
	plain := map[string]bool{}
	for name, text := range properties {
		var property map[string]json.RawMessage
		plain[name] = json.Unmarshal(text, &property) == nil && isOnly(property, `"string"`)
	}
	return plain
}

// isOnly reports whether a schema has a type, and apart from words for people only the given keywords.
func isOnly(schema map[string]json.RawMessage, kind string, keywords ...string) bool {
	for keyword := range schema {
		if keyword != "type" && keyword != "title" && keyword != "description" && !slices.Contains(keywords, keyword) {
			return false
		}
	}
	return string(schema["type"]) == kind
}

// plainlyFits is true only where the validator would agree.
func (c *Checker) plainlyFits(values map[string]any) bool {
	for name, v := range values {
		if _, isString := v.(string); !isString || !c.plain[name] {
			return false
		}
	}
	return c.plain != nil && !slices.ContainsFunc(c.schema.Schema().Required, func(name string) bool { return values[name] == nil })
}
