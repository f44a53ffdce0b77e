package tool

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestTheShortcutAcceptsNothingThatTheValidatorRefuses(t *testing.T) {
	wholes := []string{`"type":"object"`, `"type":"array"`, `"type":"object","required":["a"]`, `"type":"object","required":["c"]`,
		`"type":"object","additionalProperties":false`, `"type":"object","maxProperties":1`, `"type":"object","patternProperties":{"a":false}`,
		`"type":"object","dependentRequired":{"a":["b"]}`, `"type":"object","not":{}`}
	properties := []string{`{"type":"string"}`, `{"type":"string","description":"d"}`, `{"type":"string","enum":["y"]}`, `{"type":"string","minLength":2}`,
		`{"type":"integer"}`, `{"type":["string"],"const":"y"}`, `false`, `{}`}
	values := []map[string]any{{}, {"a": "x"}, {"a": 1.0}, {"a": nil}, {"b": "x"}, {"a": "x", "b": "x"}, {"a": "x", "c": "x"}}
	taken := 0
	for _, whole := range wholes {
		for _, property := range properties {
			schema := fmt.Sprintf(`{%s,"properties":{"a":%s,"b":{"type":"string"}}}`, whole, property)
			c, err := NewChecker(json.RawMessage(schema))
			if err != nil {
				t.Fatal(schema, err)
			}
			for _, v := range values {
				if c.plainlyFits(v) {
					if taken++; c.schema.Validate(v) != nil {
						t.Errorf("%v passed %s", v, schema)
					}
				}
			}
		}
	}
	if taken == 0 || !echo.checker.plainlyFits(map[string]any{"sql": "SELECT 1"}) {
		t.Error("the shortcut is not taken")
	}
}
