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

func TestTranslate(t *testing.T) {
	card := map[string]string{"Name": "名字", "Acme is down; wait": "Acme 已停机，请稍候", "see %s": "见 %s"}
	host := map[string]string{
		"no link":                  "没有连接",
		"timed out":                "已超时",
		"%s (%s) is required":      "必须填写%s（%s）",
		"%.80q has %d rows; sorry": "抱歉，%[2]d 行属于 %[1]s",
	}
	for text, want := range map[string]string{
		"":                              "",
		"no link: timed out":            "没有连接：已超时",
		"no link: Acme is down; wait":   "没有连接：Acme 已停机，请稍候",
		"no column: Name: timed out":    "no column: Name: 已超时",
		"Name (name) is required":       "必须填写名字（name）",
		`"a" has 2 rows; sorry`:         `抱歉，2 行属于 "a"`,
		"see https://a.example:8/b; ok": "见 https://a.example:8/b；ok",
		"bad: Name (name) is required":  "bad: 必须填写名字（name）",
	} {
		if got := Translate(card, host, text); got != want {
			t.Errorf("%q gave %q; want %q", text, got, want)
		}
	}
}

// A Card's keys come from a connector, so any key and any text must do.
func FuzzTranslate(f *testing.F) {
	f.Add("%s", "%[0]s %[9]d", "a: b; c")
	f.Add("100% of %.3q\xff", "%s%s", "100% of x\xff")
	f.Add("%v: %v", "", ": ; : ")
	f.Fuzz(func(t *testing.T, key, translation, text string) {
		Translate(map[string]string{key: translation}, nil, text)
		if got := Translate(nil, nil, text); got != text {
			t.Errorf("without translations, %q became %q", text, got)
		}
	})
}
