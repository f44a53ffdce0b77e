package texts_test

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/texts"
)

func TestTheCatalogAgreesWithTheKit(t *testing.T) {
	localetest.CheckSource(t, texts.Catalog,
		"../client", "../connector", "../internal/wire", "../protocol", "../secret", "../tool")
}

func TestAReasonIsTranslatedAfterItHasCrossedTheWire(t *testing.T) {
	finished := texts.English("link.unreachable", secret.Reason(context.DeadlineExceeded))
	if finished != "the connector cannot be reached: timed out" {
		t.Errorf("the English is %q", finished)
	}
	if got := texts.Catalog.Translate(locale.Chinese, nil, finished); got != "无法连接到连接器：已超时" {
		t.Errorf("the Chinese is %q", got)
	}
}
