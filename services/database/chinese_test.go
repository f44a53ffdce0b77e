package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

func TestTheCardIsTranslated(t *testing.T) {
	t.Parallel()
	card, err := startConnector(t, newTarget(t, lite).config("", "")).Card(t.Context())
	must(t, err)
	texts := []string{card.Connector.Name, card.Connector.Description}
	for _, tool := range card.Tools {
		var schema struct {
			Properties map[string]struct{ Description string }
		}
		must(t, json.Unmarshal(tool.InputSchema, &schema))
		texts = append(texts, tool.Title, tool.Description)
		for _, argument := range schema.Properties {
			texts = append(texts, argument.Description)
		}
	}
	for _, flow := range card.AuthFlows {
		texts = append(texts, flow.Title, flow.Description)
		for _, field := range flow.Fields {
			texts = append(texts, field.Label, field.HelpText)
		}
	}
	if len(card.Tools) == 0 || len(card.AuthFlows) == 0 {
		t.Fatal("the Card has no tool or no flow")
	}
	for _, text := range texts {
		translated := strings.ContainsFunc(card.Translations["zh-CN"][text], func(r rune) bool {
			return unicode.Is(unicode.Han, r)
		})
		if text != "" && !translated {
			t.Errorf("there is no Chinese for %q", text)
		}
	}
}
