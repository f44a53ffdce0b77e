package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

func TestEveryTextIsTranslated(t *testing.T) {
	card, err := started(t, "").host.Connector.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	localetest.CheckCard(t, card)
	localetest.CheckSource(t, driver.Texts, "./internal/...")
}
