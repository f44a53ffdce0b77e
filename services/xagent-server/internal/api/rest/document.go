package rest

import (
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// documentConfig holds what the OpenAPI document says of the API as a whole.
func documentConfig(version string) huma.Config {
	c := huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title:       "xAgent",
				Version:     strings.TrimSpace(version),
				Description: "Times are Unix milliseconds. Errors are RFC 9457 problems.",
			},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
	}
	// A body in which a misspelt field would do harm turns this off for itself.
	c.AllowAdditionalPropertiesByDefault = true
	return c
}

// schemaName calls userView "User", and keeps the protocol's types apart from ours.
// Generated clients know these names, so renaming a view or a request type changes the API.
func schemaName(t reflect.Type, hint string) string {
	name := strings.ReplaceAll(huma.DefaultSchemaNamer(t, hint), "View", "")
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[problem]() {
		return "ErrorModel" // huma's name for it, which generated clients know
	}
	if t.PkgPath() == reflect.TypeFor[protocol.Card]().PkgPath() {
		return "Protocol" + name
	}
	return name
}

// describe documents a field whose description is too long for its doc tag.
// Call it from the TransformSchema method of the field's type, which huma calls when it makes the document.
func describe(schema *huma.Schema, field, description string) {
	schema.Properties[field].Description = description
}
