package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im/imtest"
)

func TestEveryTextIsTranslated(t *testing.T) {
	card, err := unbound(t, "").Connector.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	imtest.CardIsTranslated(t, card)
	files := []string{"internal/api/*.go",
		"internal/driver/botapi/access.go", "internal/driver/botapi/driver.go", "internal/driver/botapi/errors.go",
		"internal/driver/botapi/files.go", "internal/driver/botapi/poll.go", "internal/driver/botapi/send.go"}
	imtest.SourceIsTranslated(t, card.Translations["zh-CN"], "Telegram", files)
}
