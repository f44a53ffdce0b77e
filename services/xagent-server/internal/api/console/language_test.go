package console

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// literalArguments returns the string literals at a position in calls, as chosen by the call's name, in the Go files under dirs.
func literalArguments(t *testing.T, position map[string]int, dirs ...string) map[string]bool {
	t.Helper()
	found := map[string]bool{}
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				call, ok := node.(*ast.CallExpr)
				if !ok {
					continue
				}
				if i, ok := position[types.ExprString(call.Fun)]; ok && i < len(call.Args) {
					if literal, ok := call.Args[i].(*ast.BasicLit); ok {
						text, _ := strconv.Unquote(literal.Value)
						found[text] = true
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}

var (
	verb  = regexp.MustCompile(`%(?:\[\d\])?([a-z])`)
	words = regexp.MustCompile(`[A-Za-z]{2}`)
)

func verbs(format string) (all []string) {
	for _, m := range verb.FindAllStringSubmatch(format, -1) {
		all = append(all, m[1])
	}
	slices.Sort(all)
	return all
}

func TestEveryTextHasItsChinese(t *testing.T) {
	texts := literalArguments(t, map[string]int{"v.t": 0, "v.n": 2, "msg": 0, "core.Errorf": 1, "Errorf": 1}, ".", "../../core", "../../storage", "../../runtime")
	if len(texts) < 300 {
		t.Fatalf("only %d texts were found in the source", len(texts))
	}
	for text := range texts {
		switch translated := chinese[text]; {
		case !words.MatchString(text):
		case translated == "":
			t.Errorf("locales/zh-CN lacks %q", text)
		case !slices.Equal(verbs(text), verbs(translated)):
			t.Errorf("%q and its translation %q have different verbs", text, translated)
		}
	}
}

func TestNoTranslationIsLeftOver(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			data, err := os.ReadFile(path)
			source.Write(data)
			return err
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for text := range chinese {
		composed := strings.HasPrefix(text, "there is no such ") || strings.HasPrefix(text, "this approval is already ")
		if !composed && !strings.Contains(source.String(), strconv.Quote(text)) {
			t.Errorf("nothing uses %q of locales/zh-CN", text)
		}
	}
}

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
	taken := core.Errorf(core.Conflict, "the user name %s is taken", "{{.ann}}")
	for _, c := range [][2]string{
		{en.n(1, "%d row", "%d rows"), "1 row"},
		{en.n(0, "%d row", "%d rows"), "0 rows"},
		{zh.n(1, "%d row", "%d rows"), "1 行"},
		{zh.t("100% {{not}} ours"), "100% {{not}} ours"},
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
