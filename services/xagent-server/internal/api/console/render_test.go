package console

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"math/rand"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func rendered(t testing.TB, c templ.Component) string {
	t.Helper()
	var b strings.Builder
	if err := c.Render(context.Background(), &b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestMarkdown(t *testing.T) {
	const away = `" target="_blank" rel="noopener noreferrer">`
	for text, want := range map[string]string{
		"**bold** `a<b`":                    "<strong>bold</strong> <code>a&lt;b</code>",
		"use <table_name> here":             "use &lt;table_name&gt; here",
		"a <b onclick=x>c</b>":              "a &lt;b onclick=x&gt;c&lt;/b&gt;",
		"<script>\nalert(1)\n</script>":     "&lt;script&gt;\nalert(1)\n&lt;/script&gt;",
		"![chart](https://a.test/x?d=1)":    `<a href="https://a.test/x?d=1` + away + "chart</a>",
		"[x](javascript:alert(1))":          "<p>x</p>",
		"[x](JaVa&#x53;cript:alert(1))":     "<p>x</p>",
		"<javascript:alert(1)>":             "<p>javascript:alert(1)</p>",
		"[x](//a.test)":                     "<p>x</p>",
		"[x](/approvals/1)":                 `<a href="/approvals/1` + away,
		"see https://a.test/b.":             `<a href="https://a.test/b` + away,
		"| n |\n|--:|\n| 1<br>2 |":          `<td align="right">1<br>2</td>`,
		"one\ntwo":                          "one<br>\ntwo",
		strings.Repeat("<", 256<<10) + "**": "&lt;**</p>",
	} {
		if got := rendered(t, markdown(text)); !strings.Contains(got, want) {
			t.Errorf("%.60q gave %.200q, without %q", text, got, want)
		}
	}
}

var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	allowedTag = regexp.MustCompile(`^<(` +
		`/?(p|br|hr|h[1-6]|em|strong|del|code|pre|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|a)` +
		`( (class|align|start)="[^"<>]*")?` +
		`|a href="(?i:https?:|mailto:|/)[^"<>]*" target="_blank" rel="noopener noreferrer"` +
		`|input( checked="")? disabled="" type="checkbox")>$`)
	codepoint = regexp.MustCompile(`<mark class="codepoint">U\+([0-9A-F]+)</mark>`)
)

// checkText holds for any text: Markdown makes only harmless tags, and exact hides and loses nothing.
func checkText(t *testing.T, text string) {
	for _, tag := range anyTag.FindAllString(rendered(t, markdown(text)), -1) {
		if !allowedTag.MatchString(tag) {
			t.Fatalf("%q made the tag %s", text, tag)
		}
	}
	shown := rendered(t, exact(text))
	back := codepoint.ReplaceAllStringFunc(shown, func(mark string) string {
		n, _ := strconv.ParseInt(codepoint.FindStringSubmatch(mark)[1], 16, 32)
		return string(rune(n))
	})
	if core.HidesCharacters(shown) || strings.Contains(back, "<") || html.UnescapeString(back) != text {
		t.Fatalf("%q was shown as %q", text, shown)
	}
	r := parseResult([]byte(text))
	r.files = nil // they are looked up in a store
	rendered(t, (&visit{language: core.English}).result(r))
	parameters([]byte(text))
	indented([]byte(text))
}

func TestAnyTextStaysText(t *testing.T) {
	pieces := strings.Split("<|>|<img src=x>|[|](|)|![|\"|'|javascript:|https://a.test|\n|\n\n|```|"+
		"`|*|&lt;|\\|\u202e|\u200b|\r|{|}|\"rows\":|\"columns\":|[[1]]|,|中| |- [x] |/", "|")
	random := rand.New(rand.NewSource(1))
	for range 2000 {
		var b strings.Builder
		for range random.Intn(14) {
			b.WriteString(pieces[random.Intn(len(pieces))])
		}
		checkText(t, b.String())
	}
}

func FuzzText(f *testing.F) {
	f.Add("![a](https://a.test) <b>\u202e")
	f.Add(`{"columns":[{"name":"a"}],"rows":[[1,2],[]],"properties":{"a":{"type":["null"]}}}`)
	f.Fuzz(checkText)
}

func TestHiddenCharactersAreShown(t *testing.T) {
	const hidden = "\u202e\u2066\u200b\u200d\u00ad\ufeff\x00\r\x1b\u0085\u00a0\u2028\u3164\u2800\ufe0f\u034f\U000e0041"
	for _, r := range hidden {
		if !core.HidesCharacters("a" + string(r) + "b") {
			t.Errorf("%U would not be shown", r)
		}
	}
	if text := "a \t\n中é😀שלום"; rendered(t, exact(text)) != text {
		t.Errorf("ordinary text was marked: %s", rendered(t, exact(text)))
	}
}

func TestResultsKeepEveryDigit(t *testing.T) {
	const table = `{
		"columns": [{"name":"n"}, {"name":"n","type":"numeric"}, {"name":"<i>"}],
		"rows": [[9007199254740993,"0.10",{"k":1e400}], [null,"NULL","<b>"]],
		"truncated": true,
		"rows_affected": 18446744073709551615
	}`
	got := rendered(t, (&visit{language: core.English}).result(parseResult([]byte(table))))
	for _, want := range []string{
		`"number">9007199254740993<`, `"number">0.10<`, "{&#34;k&#34;:1e400}", `"null">NULL<`, "&lt;i&gt;", "&lt;b&gt;",
		"18446744073709551615", "2 rows", "Cut at",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func randomJSON(random *rand.Rand, depth int) string {
	if depth == 0 || random.Intn(4) == 0 {
		long := `"` + strings.Repeat("x", 100) + `"`
		leaves := []string{"null", "9007199254740993", "1.10", `"a\u202e,\"]: "`, `""`, "[]", "{}", long}
		return leaves[random.Intn(len(leaves))]
	}
	object, items := random.Intn(2) == 0, make([]string, 1+random.Intn(4))
	for i := range items {
		items[i] = pick(object, `"k\u0061:":`, "") + randomJSON(random, depth-1)
	}
	return pick(object, "{", "[") + strings.Join(items, ",") + pick(object, "}", "]")
}

func TestIndentingChangesOnlyWhiteSpace(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 500 {
		value := randomJSON(random, 5)
		var back bytes.Buffer
		if err := json.Compact(&back, []byte(indented([]byte(value)))); err != nil || back.String() != value {
			t.Fatalf("%s became %s (%v)", value, &back, err)
		}
	}
	long := `"` + strings.Repeat("x", 100) + `"`
	got := indented([]byte(`{"a": [1, 2], "b":` + long + "}"))
	if got != "{\n  \"a\": [1,2],\n  \"b\": "+long+"\n}" {
		t.Errorf("got %s", got)
	}
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	if got := indented([]byte(deep)); len(got) > 2*len(deep) {
		t.Errorf("%d bytes became %d", len(deep), len(got))
	}
}

func TestToolFormArguments(t *testing.T) {
	params := parameters(json.RawMessage(`{"required": ["sql"], "properties": {
		"limit": {"type": ["integer", "null"]},
		"sql": {"type": "string"},
		"params": {"type": "array"},
		"dry": {"type": "boolean"},
		"mode": {"enum": ["1", 2]},
		"path": {"type": "string"},
		"any": true,
		"resource_key": {"type": "string"}
	}}`))
	for _, c := range []struct {
		typed map[string]string
		want  string
	}{
		{nil, `{"sql":""}`},
		{
			map[string]string{"sql": " a <\n", "resource_key": "shop", "limit": " 9007199254740993 "},
			`{"resource_key":"shop","sql":" a <\n","limit":9007199254740993}`,
		},
		{
			map[string]string{"params": "\ufeff[1.10]", "dry": "false", "mode": "1", "path": " /a b "},
			`{"sql":"","params":[1.10],"dry":false,"mode":"1","path":"/a b"}`,
		},
		{map[string]string{"mode": "2", "any": "words"}, `{"sql":"","mode":2,"any":"words"}`},
		{map[string]string{"limit": "ten"}, "limit must be a number"},
		{map[string]string{"params": `1],"sql":["x`}, `params must be JSON, such as [1, "two"]`},
	} {
		typed := func(field string) string { return c.typed[strings.TrimPrefix(field, argumentPrefix)] }
		got, err := encodeArguments(params, typed)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%q gave %s, want %s", c.typed, got, c.want)
		}
	}
}

func TestOnlyLocalPathsAreFollowed(t *testing.T) {
	elsewhere := []string{"", "https://a.test", "//a.test", `/\a.test`, "/\t/a.test", "javascript:x", "sessions"}
	for _, target := range elsewhere {
		if got := localPath(target, "/"); got != "/" {
			t.Errorf("%q was followed", target)
		}
	}
	if got := localPath("/audit?user=a", "/"); got != "/audit?user=a" {
		t.Errorf("a local path became %q", got)
	}
}

func TestOnlyInlinePicturesAreShownAsCodes(t *testing.T) {
	for image, want := range map[string]string{
		"iVBOR=":                       "data:image/png;base64,iVBOR=",
		"data:image/gif;base64,R0":     "data:image/gif;base64,R0",
		"":                             "",
		"https://a.test/qr.png":        "",
		"data:image/svg+xml;base64,PH": "",
	} {
		if got := qrPicture(image); got != want {
			t.Errorf("%q gave %q", image, got)
		}
	}
}
