package usertext

import "testing"

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"\ufeff":                "",
		"\ufeff数 \ufeff":        "数 \ufeff",
		"\xff\xfea\x00\x70\x65": "a数",
		"\xfe\xff\x00a\x65\x70": "a数",
		"\xff\xfea\x00b":        "a\ufffd",
		"a\xff":                 "a\xff",
		"\ufeffa\xff":           "a\xff",
	} {
		if got := string(Decode([]byte(data))); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

func TestTrim(t *testing.T) {
	if got := Trim(" \ufeff\u3000a b\u200b\r\n"); got != "a b" {
		t.Errorf("Trim gave %q", got)
	}
	if got := TrimKeepingSpaces("\ufeff a b \r\n"); got != " a b " {
		t.Errorf("TrimKeepingSpaces gave %q", got)
	}
}
