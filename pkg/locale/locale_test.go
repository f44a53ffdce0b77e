package locale

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
)

func folder(contents ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, content := range contents {
		files[fmt.Sprintf("texts/%d.yaml", i)] = &fstest.MapFile{Data: []byte(content)}
	}
	return files
}

var network = New(folder(`net.timed_out: {en: timed out, zh-CN: 已超时}`))

var shop = New(folder(`
shop.name: {en: Acme, zh-CN: 艾克米}
shop.visit: {en: Visit %s, zh-CN: 访问%s}
shop.sale: {en: "50% off {{today}}", zh-CN: "{{today}} 五折"}
shop.unreachable: {en: "cannot reach the shop %s: %v", zh-CN: 无法连接商店 %s：%v}
`, `
cart.items:
  en: {one: "%s has %d item", other: "%s has %d items"}
  zh-CN: "%s 有 %d 件商品"
`), network)

func TestIn(t *testing.T) {
	nested := shop.Error("shop.unreachable", shop.Text("shop.name"), shop.Error("net.timed_out"))
	for _, c := range [][2]string{
		{shop.English("cart.items", "Ann", 1), "Ann has 1 item"},
		{shop.English("cart.items", "Ann", int64(0)), "Ann has 0 items"},
		{shop.In(Chinese, "cart.items", "%d{{.}}", 1), "%d{{.}} 有 1 件商品"},
		{shop.In("fr", "shop.name"), "Acme"},
		{shop.English("shop.sale"), "50% off {{today}}"},
		{shop.In(Chinese, "net.timed_out"), "已超时"},
		{shop.English("shop.unknown"), "shop.unknown"},
		{nested.Error(), "cannot reach the shop Acme: timed out"},
		{shop.In(Chinese, "shop.visit", nested), "访问无法连接商店 艾克米：已超时"},
		{Text{}.String(), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestErrorsMatchByCodeAndKeepTheirCause(t *testing.T) {
	err := fmt.Errorf("buy: %w", shop.Error("shop.unreachable", "Acme", io.EOF))
	if !HasCode(err, "shop.unreachable") || HasCode(err, "shop.name") || !errors.Is(err, io.EOF) {
		t.Errorf("%v does not match as it should", err)
	}
}

func TestTranslationsOfACard(t *testing.T) {
	want := map[string]string{
		"timed out":                "已超时",
		"Acme":                     "艾克米",
		"Visit %s":                 "访问%s",
		"Visit Acme":               "访问艾克米",
		"50% off {{today}}":        "{{today}} 五折",
		"cannot reach the shop %s": "无法连接商店 %s",
		"%s has %d item":           "%s 有 %d 件商品",
		"%s has %d items":          "%s 有 %d 件商品",
	}
	got := shop.Translations(shop.Text("shop.visit", shop.Text("shop.name")))[Chinese]
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTranslationsOfOneSubject(t *testing.T) {
	want := map[string]string{"%s has %d item": "%s 有 %d 件商品", "%s has %d items": "%s 有 %d 件商品"}
	if got := shop.TranslationsOf("cart")[Chinese]; !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTranslateFinishedEnglish(t *testing.T) {
	card := map[string]string{"no line": "没有线路"}
	for text, want := range map[string]string{
		"cannot reach the shop B: no line: timed out": "无法连接商店 B：没有线路：已超时",
		"Visit the manual for this error":             "Visit the manual for this error",
	} {
		if got := shop.Translate(Chinese, card, text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
		if got := shop.Translate(English, card, text); got != text {
			t.Errorf("%q gave %q in English", text, got)
		}
	}
}

func TestAMalformedCatalogNamesItsFault(t *testing.T) {
	const good = "a.b: {en: x, zh-CN: y}\n"
	for want, files := range map[string]fstest.MapFS{
		"texts/0.yaml: a.b needs both":      folder("a.b: {en: x}"),
		"field zh not found":                folder("a.b: {en: x, zh: y}"),
		"already defined":                   folder(good + good),
		"texts/1.yaml: a.b is also defined": folder(good, good),
	} {
		if _, err := readEntries(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
