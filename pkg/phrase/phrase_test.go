package phrase

import "testing"

func TestLookup(t *testing.T) {
	translations := map[string]string{
		"Acme is down":          "Acme 已停机",
		"Acme answered %s":      "Acme 返回了 %s",
		"Acme answered HTTP %s": "Acme 返回了 HTTP 状态 %s",
		"the file %s is lost":   "文件 %s 已丢失",
	}
	for text, want := range map[string]string{
		"Acme is down":            "Acme 已停机",
		"Acme answered -2":        "Acme 返回了 -2",
		"Acme answered HTTP 502":  "Acme 返回了 HTTP 状态 502",
		"the file 5%s.a is lost":  "文件 5%s.a 已丢失",
		"the file is lost":        "",
		"Acme answered ":          "",
		"Acme answered -2: busy":  "",
		"Acme answered -2; retry": "",
	} {
		got, known := Lookup(translations, text)
		if known != (want != "") || (known && got != want) || (!known && got != text) {
			t.Errorf("%q gave %q, %v; want %q", text, got, known, want)
		}
	}
}
