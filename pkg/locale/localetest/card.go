package localetest

import (
	"encoding/json"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// CheckCard fails the test for each text of a Card that a person reads and that has no Chinese.
func CheckCard(t testing.TB, card *protocol.Card) {
	t.Helper()
	if len(card.Tools) == 0 {
		t.Fatal("the Card has no tool")
	}
	texts := []string{card.Connector.Description}
	for _, tool := range card.Tools {
		texts = append(texts, toolTexts(t, tool)...)
	}
	for _, flow := range card.AuthFlows {
		texts = append(texts, flowTexts(flow)...)
	}
	for _, rule := range card.ReadyRules {
		texts = append(texts, rule.Title, rule.Description)
	}
	for _, text := range texts {
		if text != "" && card.Translate(locale.Chinese, text) == text {
			t.Errorf("the Card has no Chinese for %q", text)
		}
	}
}

func toolTexts(t testing.TB, tool protocol.Tool) []string {
	t.Helper()
	var schema struct {
		Properties map[string]struct{ Description string }
	}
	if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
		t.Fatalf("the schema of %s: %v", tool.ID, err)
	}
	texts := []string{tool.Title, tool.Description}
	for _, argument := range schema.Properties {
		texts = append(texts, argument.Description)
	}
	return texts
}

func flowTexts(flow protocol.AuthFlow) []string {
	texts := append([]string{flow.Title, flow.Description}, flow.Steps...)
	for _, field := range flow.Fields {
		texts = append(texts, field.Label, field.HelpText)
	}
	if flow.Download != nil {
		texts = append(texts, flow.Download.Label)
	}
	return texts
}
