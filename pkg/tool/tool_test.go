package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

type args struct {
	SQL    string            `json:"sql" jsonschema:"One statement."`
	Mode   string            `json:"mode,omitempty" enum:"fast,safe"`
	Limit  *int              `json:"limit,omitempty" min:"1" max:"9"`
	Params []json.RawMessage `json:"params,omitempty"`
}

var echo = New(Spec{ID: "echo"}, func(_ context.Context, _ *Call, in args) (args, error) { return in, nil })

func TestTheSchemaComesFromTheType(t *testing.T) {
	schema := string(echo.Declaration().InputSchema)
	for _, want := range []string{
		`"required":["sql"]`, `"One statement."`, `"enum":["fast","safe"]`,
		`"minimum":1`, `"maximum":9`, `"additionalProperties":false`,
	} {
		if !strings.Contains(schema, want) {
			t.Errorf("%s is not in %s", want, schema)
		}
	}
	if strings.Contains(schema, "null") {
		t.Errorf("a list of types: %s", schema)
	}
}

func TestGoodArgumentsArriveExactly(t *testing.T) {
	const exact = `{"sql":"","params":[9007199254740993,0.10,null,{"a":1}]}`
	for in, want := range map[string]string{
		`{"sql":"a<b","limit":2.0,"mode":null,"resource_key":"r"}`: `{"sql":"a<b","limit":2}`,
		exact: exact,
	} {
		out, err := echo.Run(t.Context(), &Call{}, []byte(in))
		if checkErr := echo.Check([]byte(in)); checkErr != nil || string(out) != want {
			t.Errorf("%s: got %s, %v, %v", in, out, checkErr, err)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for in, want := range map[string]string{
		``: "sql", `null`: "sql", `{"sql":null}`: "sql", `{"SQL":"a"}`: "SQL",
		`{"sql":"a","mode":"x"}`: "mode", `{"sql":"a","limit":10}`: "limit",
		`{"sql":"a","limit":1.5}`: "limit", `{"sql":"a","sql":"b"}`: "each name once",
		`{"sql":"a"}{}`: "one JSON object", `"sql"`: "one JSON object",
	} {
		err := echo.Check([]byte(in))
		if protocol.CodeOf(err) != protocol.CodeInvalidArguments || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", in, err, want)
		}
	}
}

func TestSchemasOfOtherConnectors(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#",
		"http://json-schema.org/draft-07/schema",
		"https://json-schema.org/draft/2019-09/schema",
	} {
		c, err := NewChecker(fmt.Appendf(nil, `{"$schema":%q,"type":"object","required":["a"]}`, draft))
		if err != nil || c.Check([]byte(`{"a":1}`)) != nil || c.Check([]byte(`{}`)) == nil {
			t.Errorf("%s is not checked: %v", draft, err)
		}
	}
	if _, err := NewChecker([]byte(`{"$ref":"https://example.invalid/schema"}`)); err == nil {
		t.Error("a remote reference compiled")
	}
	if c, err := NewChecker([]byte(`{"$ref":"#"}`)); err == nil && c.Check(nil) == nil {
		t.Error("a schema that is its own reference took arguments")
	}
}

func TestArgumentsMustBeAStruct(t *testing.T) {
	defer func() {
		if text := fmt.Sprint(recover()); !strings.Contains(text, "tool bad: the arguments must be a struct") {
			t.Fatal(text)
		}
	}()
	New(Spec{ID: "bad"}, func(context.Context, *Call, string) (args, error) { return args{}, nil })
}
