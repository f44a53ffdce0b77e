package console

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestTemplatesHaveNoBareText(t *testing.T) {
	files, _ := filepath.Glob("*.templ")
	if len(files) == 0 {
		t.Fatal("no templates were found")
	}
	bare := regexp.MustCompile(`>[^<>{}\n]*[a-z]{3}[^<>{}\n]*</`)
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range bare.FindAllString(string(data), -1) {
			if text != ">xAgent</" {
				t.Errorf("%s has a text outside v.t: %s", name, text)
			}
		}
	}
}

func TestLanguageFollowsTheUserThenTheBrowser(t *testing.T) {
	for _, c := range []struct{ stored, header, want string }{
		{"", "", core.English},
		{"", "zh-CN,zh;q=0.9,en;q=0.8", core.Chinese},
		{"", "zh-Hans-CN", core.Chinese},
		{"", "de,zh;q=0.5,en;q=0.7", core.English},
		{"", "fr, zh-TW;q=0.8", core.Chinese},
		{"", ";;;", core.English},
		{core.English, "zh-CN", core.English},
		{core.Chinese, "en", core.Chinese},
	} {
		v := &visit{r: httptest.NewRequest("GET", "/", nil)}
		v.user.Language = c.stored
		v.r.Header.Set("Accept-Language", c.header)
		if got := v.chooseLanguage(); got != c.want {
			t.Errorf("stored %q and header %q gave %s", c.stored, c.header, got)
		}
	}
}

func TestTextsPluralsAndErrors(t *testing.T) {
	en, zh := &visit{language: core.English}, &visit{language: core.Chinese}
	taken := core.NewError(core.Conflict, "user.name_taken", "{{.ann}}")
	for _, c := range [][2]string{
		{en.t("ui.results.rows", 1), "1 row"},
		{en.t("ui.results.rows", 0), "0 rows"},
		{zh.t("ui.results.rows", 1), "1 行"},
		{zh.t(""), ""},
		{en.explain(taken), "The user name {{.ann}} is taken"},
		{zh.explain(taken), "用户名 {{.ann}} 已被占用"},
		{en.explain(fs.ErrPermission), "Something went wrong on the server. Its log has the reason."},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAFlashCookieShowsOnlyAConfirmation(t *testing.T) {
	for cookie, want := range map[string]string{
		"ui.done.saved":        "Saved",
		"ui.done.call_this":    "",
		"user.wrong_login":     "",
		"Your+login+has+ended": "",
	} {
		v := &visit{
			console:  &console{},
			language: core.English,
			r:        httptest.NewRequest("GET", "/", nil),
			w:        httptest.NewRecorder(),
		}
		v.r.Header.Set("Cookie", flashCookie+"="+cookie)
		if got := v.takeFlash(); got != want {
			t.Errorf("%s gave %q, want %q", cookie, got, want)
		}
	}
}
