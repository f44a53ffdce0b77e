package im_test

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im"
)

func TestCheckBaseURL(t *testing.T) {
	const byDefault = "https://default.example"
	for given, want := range map[string]string{"": byDefault, " HTTP://a.example:81/Path/ ": "http://a.example:81/Path",
		"a.example": "", "ftp://a.example": "", "https://a.example?x": "", "https://": ""} {
		got := given
		err := im.CheckBaseURL("the_key", &got, byDefault)
		if (err == nil && got != want) || (err != nil && (want != "" || !strings.Contains(err.Error(), "the_key"))) {
			t.Errorf("%q gave %q, %v", given, got, err)
		}
	}
}

func TestTidy(t *testing.T) {
	if got := im.Tidy("\ufeff “−１２：a_B” \u200b\r\n"); got != "-12:a_B" {
		t.Errorf("got %q", got)
	}
}
