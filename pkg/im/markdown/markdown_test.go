package markdown

import (
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func styled(t Text) (all []string) {
	for _, s := range t.Spans {
		all = append(all, fmt.Sprintf("%c%s:%s", " bisckaq"[s.Style], s.Detail, t.Body[s.Start:s.End]))
	}
	return all
}

func bodies(parts []Text) (all []string) {
	for _, p := range parts {
		all = append(all, p.Body)
	}
	return all
}

func TestRender(t *testing.T) {
	const arguments = `{"sql": "UPDATE t SET a_b = '**x** &amp; \\_ <b>' WHERE c < 1",` +
		"\n\n\t" + `  "n": 9007199254740993}  `
	for _, c := range []struct {
		source, body string
		spans        []string
	}{
		{"# Title\r\n\r\n**bold *both*** ~~no~~ `a*b`", "Title\n\nbold both no a*b",
			[]string{"b:Title", "b:bold both", "i:both", "s:no", "c:a*b"}},
		{"Run?\n\n```json\n" + arguments + "\n```\n@{approval:ap_1_x} approve",
			"Run?\n\n" + arguments + "\n\n@{approval:ap_1_x} approve", []string{"kjson:" + arguments}},
		{"````\n```\ninner\n```\n````", "```\ninner\n```", []string{"k:```\ninner\n```"}},
		{"a < b & <script>x</script> \\* &lt; \\&lt;", "a < b & <script>x</script> * < &lt;", nil},
		{"<div>\n*kept*\n</div>", "<div>\n*kept*\n</div>", nil},
		{"[a](https://a.example/x) [b](javascript:x) ![c](sandbox:/c.png) <https://d.example>",
			"a b (javascript:x) c (sandbox:/c.png) https://d.example", []string{"ahttps://a.example/x:a"}},
		{"- a\n  - [x] b\n- c\n\n7. d\n8. e", "• a\n   • ☑ b\n• c\n\n7. d\n8. e", nil},
		{"> a\n> > b", "a\n\nb", []string{"q:a\n\nb"}},
		{"**a `b`**", "a b", []string{"b:a b"}},
		{"1~2 or 3~4", "1~2 or 3~4", nil},
		{"|名字|n|\n|-|-|\n|a|[1](https://e.example)|",
			"名字 | n\n---- | ---------------------\na    | 1 (https://e.example)",
			[]string{"k:名字 | n\n---- | ---------------------\na    | 1 (https://e.example)"}},
		{"#", "#", nil},
		{"42.", "42. ", nil},
		{"so far **unclosed\n```go\nx", "so far **unclosed\n\nx", []string{"kgo:x"}},
	} {
		if got := Render(c.source); got.Body != c.body || !slices.Equal(styled(got), c.spans) {
			t.Errorf("%q:\n got %q %q\nwant %q %q", c.source, got.Body, styled(got), c.body, c.spans)
		}
	}
}

func TestTextSplitCarriesSpansOver(t *testing.T) {
	parts := Render("intro\n\n```sql\nline one\nline two\nline three\n```\n\n**end**").Split(20, 100)
	got := fmt.Sprintf("%q %q %q", bodies(parts), styled(parts[0]), styled(parts[1]))
	want := `["intro\n\nline one" "line two\nline three" "end"] ["ksql:line one"] ["ksql:line two\nline three"]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	spans := 0
	for _, p := range Render(strings.Repeat("**a** ", 250)).Split(4096, 100) {
		spans += len(p.Spans)
	}
	if spans != 250 {
		t.Errorf("%d of 250 spans are left", spans)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		source string
		limit  int
		want   []string
	}{
		{"short", 40, []string{"short"}},
		{"the first paragraph is this\n\nthe second is here", 40,
			[]string{"the first paragraph is this", "the second is here"}},
		{"some words come first **bold words stay whole** end", 40,
			[]string{"some words come first ", "**bold words stay whole** end"}},
		{"```go\nfirst := 1 + 2 + 3\n  second := 4 + 5\n\nthird := 6\n```", 42,
			[]string{"```go\nfirst := 1 + 2 + 3\n```", "```go\n  second := 4 + 5\n\nthird := 6\n```"}},
		{"|a|b|\n|-|-|\n|1111|2222|\n|3333|4444|\n|5555|6666|", 40,
			[]string{"|a|b|\n|-|-|\n|1111|2222|\n|3333|4444|", "|a|b|\n|-|-|\n|5555|6666|"}},
		{"第一句话在这里。第二句话也在这里。", 12, []string{"第一句话在这里。", "第二句话也在这里。"}},
	} {
		if got := bodies(Split(c.source, c.limit, utf8.RuneCountInString)); !slices.Equal(got, c.want) {
			t.Errorf("%q:\n got %q\nwant %q", c.source, got, c.want)
		}
	}
}

func TestNoCharacterIsCut(t *testing.T) {
	for _, character := range []string{"👨‍👩‍👧", "🇨🇳", "👍🏽", "e\u0301", "❤️", "😀", "中"} {
		source := strings.Repeat(character, 100)
		for limit := 20; limit < 40; limit++ {
			for _, part := range slices.Concat(Split(source, limit, UTF16), Text{Body: source}.Split(limit, 100)) {
				if strings.ReplaceAll(part.Body, character, "") != "" || !strings.HasPrefix(part.Body, character) {
					t.Fatalf("at a limit of %d, %q is cut: %q", limit, character, part.Body)
				}
			}
		}
	}
}

// check holds for any source: parts fit, are not blank, and lose nothing but white space.
func check(t *testing.T, source string, limit int) {
	t.Helper()
	solid := func(s string) string { return strings.Join(strings.Fields(s), "") }
	fits := func(parts []Text) string {
		for _, p := range parts {
			if UTF16(p.Body) > limit || strings.TrimSpace(p.Body) == "" ||
				!utf8.ValidString(p.Body) || len(p.Spans) > 10 {
				t.Fatalf("%q at %d has the part %+v", source, limit, p)
			}
			for _, s := range p.Spans {
				if s.Start < 0 || s.Start >= s.End || s.End > len(p.Body) || !utf8.ValidString(p.Body[s.Start:s.End]) {
					t.Fatalf("%q at %d has the span %+v in %q", source, limit, s, p.Body)
				}
			}
		}
		return solid(strings.Join(bodies(parts), ""))
	}
	whole := Render(source)
	if got := fits(whole.Split(limit, 10)); got != solid(whole.Body) || (got == "") != (solid(source) == "") {
		t.Fatalf("%q at %d: the parts give %q of %q", source, limit, got, whole.Body)
	}
	// Fences and table heads are repeated, so the source is a subsequence of its parts.
	rest := fits(Split(source, limit, UTF16))
	for _, r := range solid(strings.ToValidUTF8(source, "")) {
		var found bool
		_, rest, found = strings.Cut(rest, string(r))
		if !found {
			t.Fatalf("%q at %d: %q is lost", source, limit, r)
		}
	}
}

func TestAnyMarkdownFitsAndLosesNothing(t *testing.T) {
	pieces := []string{
		"word", " ", "\n", "\n\n", "**", "*", "`", "```", "\n```go\n",
		"\n```\n", "~~", "> ", "\n- ", "\n1. ", "|", "\n|-|-|\n", "中文。",
		"👨‍👩‍👧", "[a](https://a.example)", "<b>", "&amp;", "\\", "\t", "\r\n", "# ", "\xff", strings.Repeat("x", 70),
	}
	random := rand.New(rand.NewSource(1))
	for range 3000 {
		var source strings.Builder
		for range random.Intn(80) {
			source.WriteString(pieces[random.Intn(len(pieces))])
		}
		check(t, source.String(), 16+random.Intn(100))
	}
}

func TestEveryPartOfCodeIsFenced(t *testing.T) {
	random := rand.New(rand.NewSource(2))
	for range 500 {
		var code []string
		for i := range 1 + random.Intn(30) {
			code = append(code,
				strings.Repeat(" ", random.Intn(4))+fmt.Sprint("*line*", i)+strings.Repeat("_", random.Intn(90)))
		}
		source := strings.Repeat("before ", random.Intn(20)) + "\n```sql\n" + strings.Join(code, "\n") + "\n```\nafter"
		var got string
		for _, part := range Split(source, 60+random.Intn(100), Bytes) {
			for _, s := range styled(Render(part.Body)) {
				got += strings.TrimPrefix(s, "ksql:")
			}
			if strings.Count(part.Body, "```")%2 != 0 {
				t.Fatalf("%q has the part %q", source, part.Body)
			}
		}
		if strings.ReplaceAll(got, "\n", "") != strings.Join(code, "") {
			t.Fatalf("the code of %q became %q", source, got)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\n\n```go\nx := 1\n```\n|a|b|\n|-|-|\n|👋|**c**|", uint8(4))
	f.Fuzz(func(t *testing.T, source string, limit uint8) { check(t, source, 16+int(limit)) })
}

func BenchmarkRenderAndSplit(b *testing.B) {
	source := strings.Repeat("A **paragraph** with `code` and 中文.\n\n```sql\nSELECT 1;\n```\n\n", 200)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Render(source).Split(4096, 100)
	}
}
