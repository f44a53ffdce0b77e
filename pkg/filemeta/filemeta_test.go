package filemeta

import (
	"strings"
	"testing"
)

func TestCleanName(t *testing.T) {
	for name, want := range map[string]string{
		`..\dir/报告 1.pdf`: "报告 1.pdf", "\ufeff a\r\n.txt ": "a.txt",
		"photo\u202egnp.exe": "photognp.exe", "a\xff": "a\ufffd", "": "file", "a/..": "file",
		strings.Repeat("字", 100) + ".xlsx": strings.Repeat("字", 82) + ".xlsx",
	} {
		if got := CleanName(name); got != want {
			t.Errorf("%q became %q, not %q", name, got, want)
		}
	}
}

func TestGuessType(t *testing.T) {
	for _, c := range [][3]string{
		{"a.png", "Text/Plain;charset=gbk", "text/plain; charset=gbk"},
		{"a.PNG", "application/octet-stream", "image/png"},
		{"a", "text/html\r\nX: y", "application/pdf"},
	} {
		if got := GuessType(c[0], c[1], []byte("%PDF-1.7")); got != c[2] {
			t.Errorf("%q gave %q", c, got)
		}
	}
}
