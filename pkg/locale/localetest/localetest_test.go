package localetest

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// recorder keeps a check's complaints in place of failing the test.
type recorder struct {
	testing.TB
	complaints []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.complaints = append(r.complaints, fmt.Sprintf(format, args...))
}

func (r *recorder) expect(wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if !slices.ContainsFunc(r.complaints, func(got string) bool { return strings.Contains(got, want) }) {
			r.TB.Errorf("no complaint says %q", want)
		}
	}
	if len(r.complaints) != len(wanted) {
		r.TB.Errorf("got %q, want %d complaints", r.complaints, len(wanted))
	}
}

func TestCheckSourceFindsEachKindOfMistake(t *testing.T) {
	r := &recorder{TB: t}
	CheckSource(r, locale.New(os.DirFS("testdata/shop")), "./testdata/shop")
	r.expect(
		"the catalog lacks shop.misspelt",
		"shop.sold_out has 1 blanks, but gets 0 arguments",
		"nothing uses shop.forgotten",
		`shop.mismatched: "%s costs %d" and "%d 元的 %s" have different blanks`,
	)
}

func TestCheckCardFindsWhatIsNotTranslated(t *testing.T) {
	schema := json.RawMessage(`{"properties": {"item": {"description": "What to buy."}}}`)
	r := &recorder{TB: t}
	CheckCard(r, &protocol.Card{
		Tools:        []protocol.Tool{{ID: "buy", Title: "Buy", InputSchema: schema}},
		AuthFlows:    []protocol.AuthFlow{{Steps: []string{"Open the shop."}}},
		Translations: map[string]map[string]string{locale.Chinese: {"Buy": "购买"}},
	})
	r.expect("What to buy.", "Open the shop.")
}
