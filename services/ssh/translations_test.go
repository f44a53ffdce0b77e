package main

import (
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"testing"
)

func TestCardHasChineseForAllThatAPersonReads(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	card, err := r.Card(t.Context())
	must(t, err)
	texts := append(reasons(t), "connection refused")
	for _, field := range card.AuthFlows[0].Fields {
		texts = append(texts, field.Label, field.HelpText)
	}
	for _, tool := range card.Tools {
		var schema struct {
			Properties map[string]struct{ Description string }
		}
		must(t, json.Unmarshal(tool.InputSchema, &schema))
		texts = append(texts, tool.Title, tool.Description)
		for _, property := range schema.Properties {
			texts = append(texts, property.Description)
		}
	}
	for _, text := range texts {
		if text != "" && card.Translations["zh-CN"][text] == "" {
			t.Errorf("%q has no translation", text)
		}
	}
}

// reasons returns every constant of the file that words a host's status.
func reasons(t *testing.T) []string {
	files := gotoken.NewFileSet()
	file, err := parser.ParseFile(files, "internal/driver/reasons.go", nil, 0)
	must(t, err)
	checked, err := new(types.Config).Check("driver", files, []*ast.File{file}, nil)
	must(t, err)
	var texts []string
	for _, name := range checked.Scope().Names() {
		texts = append(texts, constant.StringVal(checked.Scope().Lookup(name).(*types.Const).Val()))
	}
	return texts
}
