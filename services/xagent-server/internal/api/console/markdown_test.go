package console

import (
	"strings"
	"testing"
)

func TestAnAnswerKeepsItsNumbersAndItsBold(t *testing.T) {
	for source, want := range map[string]string{
		"10~20件，单价30~40元":            "<p>10~20件，单价30~40元</p>",
		"3*450 + 2*680":              "<p>3*450 + 2*680</p>",
		"**结论：**龙井":                  "<strong>结论：</strong>龙井",
		"[](https://shop.example/a)": ">https://shop.example/a</a>",
	} {
		var page strings.Builder
		if err := markdown(source).Render(t.Context(), &page); err != nil || !strings.Contains(page.String(), want) {
			t.Errorf("%q is shown as %q: %v", source, page.String(), err)
		}
	}
}
