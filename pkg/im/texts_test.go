package im

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
)

func TestTheCatalogFitsTheSource(t *testing.T) {
	t.Parallel()
	localetest.CheckSource(t, texts, ".")
}
