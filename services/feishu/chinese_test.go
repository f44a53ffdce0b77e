package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im/imtest"
)

func TestEveryTextIsTranslated(t *testing.T) {
	card, err := started(t).host.Connector.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	imtest.CardIsTranslated(t, card)
	files := []string{"internal/api/*.go", "internal/driver/lark/*.go"}
	imtest.SourceIsTranslated(t, card.Translations["zh-CN"], "Feishu", files,
		"xAgent Assistant", "Feishu user ", "a press has no message to ask about", "application/json; charset=utf-8")
}
