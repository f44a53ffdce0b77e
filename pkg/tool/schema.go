package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// resultEncoding follows encoding/json, but an empty list is [] and HTML is not escaped.
var resultEncoding = jsonv2.JoinOptions(jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true), jsonv2.Deterministic(true))

// argumentDecoding reads 5.0 into an int, as JSON Schema allows.
var argumentDecoding = jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(text []byte, n *int) error {
	if exact, err := strconv.Atoi(string(text)); err == nil || string(text) == "null" {
		*n = exact
		return nil
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return errors.New("not a whole number in range")
	}
	*n = int(f)
	return nil
}))

func schemaFor[In any]() (json.RawMessage, error) {
	anyJSON := &jsonschema.Schema{Description: "any JSON value"}
	s, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): anyJSON}})
	if err != nil {
		return nil, err
	}
	if s.Type != "object" {
		return nil, errors.New("the arguments must be a struct")
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		p := s.Properties[name]
		if p == nil {
			continue
		}
		// Several model APIs refuse a list of types; Check takes null for an absent argument anyway.
		if len(p.Types) == 2 && p.Types[0] == "null" {
			p.Type, p.Types = p.Types[1], nil
		}
		if values, ok := field.Tag.Lookup("enum"); ok {
			for v := range strings.SplitSeq(values, ",") {
				p.Enum = append(p.Enum, v)
			}
		}
		for tag, bound := range map[string]**float64{"min": &p.Minimum, "max": &p.Maximum} {
			if text, ok := field.Tag.Lookup(tag); ok {
				f, err := strconv.ParseFloat(text, 64)
				if err != nil {
					return nil, fmt.Errorf("field %s: %w", name, err)
				}
				*bound = &f
			}
		}
	}
	return json.Marshal(s)
}

// Checker checks arguments against an input schema. Hosts use it too, before they ask for approval.
type Checker struct {
	schema *jsonschema.Resolved
	plain  map[string]bool
}

// NewChecker compiles an input schema. It fetches no remote reference.
func NewChecker(schema json.RawMessage) (*Checker, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return nil, err
	}
	// The validator refuses every value under a draft that it does not know. The drafts agree on what tools use.
	if !strings.Contains(s.Schema, "draft-07") {
		s.Schema = ""
	} else {
		s.Schema = "http://json-schema.org/draft-07/schema#"
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Checker{resolved, plainStrings(schema)}, nil
}

var validatorPrefix = regexp.MustCompile(`validating (root|/properties/)`)

// Check reports, as invalid_arguments, why args do not fit. A null counts as an absent
// optional argument. An unknown resource_key is let through, since the kit routes by it.
func (c *Checker) Check(args json.RawMessage) error {
	var whole any // unlike a map, this is filled without reflection
	var err error
	if len(args) > 0 {
		err = jsonv2.Unmarshal(args, &whole, jsontext.AllowInvalidUTF8(true))
	}
	values, isObject := whole.(map[string]any)
	if err != nil || !isObject && whole != nil {
		return Errorf(protocol.CodeInvalidArguments, "the arguments must be one JSON object, with each name once")
	}
	s := c.schema.Schema()
	for name, v := range values {
		if (v == nil && !slices.Contains(s.Required, name)) || (name == protocol.ArgResourceKey && s.Properties[name] == nil) {
			delete(values, name)
		}
	}
	if c.plainlyFits(values) {
		return nil
	}
	if values == nil {
		values = map[string]any{}
	}
	if err := c.schema.Validate(values); err != nil {
		text := strings.TrimPrefix(validatorPrefix.ReplaceAllString(err.Error(), ""), ": ")
		return Errorf(protocol.CodeInvalidArguments, "the arguments do not fit the tool: %.500s", text)
	}
	return nil
}
