package card_test

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

func TestTheServersCardIsTranslated(t *testing.T) {
	host, err := client.New(servertest.Start(t).URL, "")
	if err != nil {
		t.Fatal(err)
	}
	card, err := host.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	localetest.CheckCard(t, card)
}
