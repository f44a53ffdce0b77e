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
	"github.com/xagent-fleet/xagent/pkg/texts"
)

// resultEncoding follows encoding/json, but an empty list is [] and HTML is not escaped.
var resultEncoding = jsonv2.JoinOptions(
	jsonv1.OmitEmptyWithLegacySemantics(true),
	jsontext.AllowInvalidUTF8(true),
	jsonv2.Deterministic(true),
)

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
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "any JSON value"},
	}})
	if err != nil {
		return nil, err
	}
	if schema.Type != "object" {
		return nil, errors.New("the arguments must be a struct")
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if property == nil {
			continue
		}
		if err := narrow(property, field.Tag); err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
	}
	return json.Marshal(schema)
}

// narrow applies a field's tags enum, min and max to its schema.
func narrow(property *jsonschema.Schema, tag reflect.StructTag) (err error) {
	// Several model APIs refuse a list of types; Check takes null for an absent argument anyway.
	if len(property.Types) == 2 && property.Types[0] == "null" {
		property.Type = property.Types[1]
		property.Types = nil
	}
	if values, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			property.Enum = append(property.Enum, value)
		}
	}
	if text, ok := tag.Lookup("min"); ok {
		property.Minimum, err = parseBound(text)
		if err != nil {
			return err
		}
	}
	if text, ok := tag.Lookup("max"); ok {
		property.Maximum, err = parseBound(text)
	}
	return err
}

func parseBound(text string) (*float64, error) {
	bound, err := strconv.ParseFloat(text, 64)
	return &bound, err
}

// Checker checks arguments against an input schema. Hosts use it too, before they ask for approval.
type Checker struct {
	schema *jsonschema.Resolved
}

// NewChecker compiles an input schema. It fetches no remote reference.
func NewChecker(schema json.RawMessage) (*Checker, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return nil, err
	}
	// The validator refuses every value under a draft that it does not know. The drafts agree on what tools use.
	if strings.Contains(s.Schema, "draft-07") {
		s.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		s.Schema = ""
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Checker{resolved}, nil
}

var validatorPrefix = regexp.MustCompile(`validating (root|/properties/)`)

// Check reports, as invalid_arguments, why args do not fit. A null counts as an absent
// optional argument. An unknown resource_key is let through, since the kit routes by it.
func (c *Checker) Check(args json.RawMessage) error {
	var values map[string]any
	if len(args) > 0 {
		if err := jsonv2.Unmarshal(args, &values, jsontext.AllowInvalidUTF8(true)); err != nil {
			return Errorf(protocol.CodeInvalidArguments, "%s", texts.English("invoke.arguments_not_object"))
		}
	}
	if values == nil {
		values = map[string]any{}
	}
	schema := c.schema.Schema()
	for name, value := range values {
		absent := value == nil && !slices.Contains(schema.Required, name)
		onlyRoutes := name == protocol.ArgResourceKey && schema.Properties[name] == nil
		if absent || onlyRoutes {
			delete(values, name)
		}
	}
	if err := c.schema.Validate(values); err != nil {
		text := strings.TrimPrefix(validatorPrefix.ReplaceAllString(err.Error(), ""), ": ")
		return unfit(fmt.Sprintf("%.500s", text))
	}
	return nil
}

func unfit(reason string) error {
	return Errorf(protocol.CodeInvalidArguments, "%s", texts.English("invoke.arguments_unfit", reason))
}
