package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im/imtest"
)

func TestEveryTextIsTranslated(t *testing.T) {
	card, err := started(t, "").host.Connector.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	imtest.CardIsTranslated(t, card)
	files := []string{"internal/api/*.go", "internal/driver/ilink/*.go"}
	imtest.SourceIsTranslated(t, card.Translations["zh-CN"], "WeChat", files)
}
