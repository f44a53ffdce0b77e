package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
	"github.com/xagent-fleet/xagent/pkg/texts"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

func TestTheCatalogAgreesWithTheSource(t *testing.T) {
	t.Parallel()
	localetest.CheckSource(t, core.Texts, "./...")
}

func TestTheCardIsTranslated(t *testing.T) {
	t.Parallel()
	card, err := startConnector(t, newTarget(t, lite).config("", "")).Card(t.Context())
	must(t, err)
	localetest.CheckCard(t, card)

	refused := errors.Join(errors.New("dial"), syscall.ECONNREFUSED)
	for _, cause := range []error{io.EOF, context.DeadlineExceeded, errors.New("other"), refused} {
		reason := driver.NetworkError(cause).Error()
		got := texts.Catalog.Translate(locale.Chinese, card.Translations[locale.Chinese], reason)
		if strings.Contains(got, " ") {
			t.Errorf("%q is translated as %q", reason, got)
		}
	}
}
