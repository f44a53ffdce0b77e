package pairing

import (
	"strings"
	"testing"
)

func TestACodeSurvivesTypingAndPasting(t *testing.T) {
	for _, typed := range []string{"01AB-CDEF-GH1K", "\ufeff oiab cdef ghlk\r\n", "０１ＡＢ－ＣＤＥＦ—GH1K"} {
		if got := plainCode(typed); got != "01ABCDEFGH1K" {
			t.Errorf("%q reads as %q", typed, got)
		}
	}
	for range 200 {
		code := newCode()
		if plainCode(strings.ToLower(code)) != strings.ReplaceAll(code, "-", "") || len(plainCode(code)) != 12 {
			t.Fatalf("%q reads as %q", code, plainCode(code))
		}
	}
}
