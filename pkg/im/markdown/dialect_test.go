package markdown

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// github stands for a chat app's own reader.
var github = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))

func toHTML(t *testing.T, engine goldmark.Markdown, source string) string {
	t.Helper()
	var out bytes.Buffer
	if err := engine.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), "<p>"), "</p>\n")
}

var sums = []string{
	"10~20件，单价30~40元", "3*450 + 2*680", "3件*450元 + 2件*680元", "单价*数量*折扣", "(1+2)*(3+4)*5", "3 *4 + 5* 6",
	"2**10 + 3**2", "x**2 + y**2", "a*b + c*d", "a**b + c**d", "5%*(1+2)*3", "¥3*¥4*2", "（1+2）*3*（4+5）", "1.5*-2*3",
	"count(*) + count(*)", "138****1234 和 139****5678", "张**，李**", "1~~2 and 3~~4", "~5 to ~7~", "~/a ~/b",
	"100\n+ 20\n- 5\n= 115", ">100 件", ">=5", "[1]: 30元", "[注]: 10~20\n[^2]: 40",
}

func TestNoCharacterOfANumberOrASumIsLost(t *testing.T) {
	for _, sum := range sums {
		want := strings.ReplaceAll(sum, ">", "&gt;")
		if got := toHTML(t, New(), sum); got != want {
			t.Errorf("the page shows %q as %q", sum, got)
		}
		if got := Render(sum); got.Body != sum || len(got.Spans) > 0 {
			t.Errorf("%q was rendered as %+v", sum, got)
		}
		for _, platform := range []Platform{{}, {NoCJKItalics: true}} {
			if got := toHTML(t, github, Portable(sum, platform)); got != want {
				t.Errorf("a chat app shows %q as %q", sum, got)
			}
		}
	}
}

func TestAListKeepsNumbersThatDoNotCountUp(t *testing.T) {
	const years = "2019. tea\n2024. coffee"
	if got := Render(years).Body; got != years {
		t.Errorf("rendered as %q", got)
	}
	if got := toHTML(t, New(), years); !strings.Contains(got, `<li value="2024">coffee`) {
		t.Errorf("the page shows %q", got)
	}
	if got := toHTML(t, github, Portable(years, Platform{})); got != years {
		t.Errorf("a chat app shows %q", got)
	}
	if got := Render("1. a\n1. b").Body; got != "1. a\n2. b" {
		t.Errorf("a list that repeats its number was rendered as %q", got)
	}
}

func TestEmphasisWorksBesidePunctuation(t *testing.T) {
	for _, c := range []struct{ source, page, chat string }{
		{"**结论：**龙井", "<b>结论：</b>龙井", "<b>结论</b>：龙井"},
		{"是**“龙井”**茶", "是<b>“龙井”</b>茶", "是“<b>龙井</b>”茶"},
		{"增长**50%**以上，共**¥30**元", "增长<b>50%</b>以上，共<b>¥30</b>元", "增长<b>50</b>%以上，共¥<b>30</b>元"},
		{"见**`a`**表", "见<b><code>a</code></b>表", "见 <b><code>a</code></b> 表"},
		{"~~旧价：~~新价", "<del>旧价：</del>新价", "<del>旧价</del>：新价"},
		{"**Note:**text", "<b>Note:</b>text", "<b>Note</b>:text"},
		{"**Top**10，**单价(元)**30", "<b>Top</b>10，<b>单价(元)</b>30", "<b>Top</b>10，<b>单价(元)</b> 30"},
		{"**x**2** and **2**10**", "<b>x**2</b> and <b>2**10</b>", ""},
		{"**3*450**元", "<b>3*450</b>元", ""},
		{"共**3**件，SKU**很重要**", "共<b>3</b>件，SKU<b>很重要</b>", ""},
		{"an *odd* and ***loud*** **Total**(USD)", "an <em>odd</em> and <em><b>loud</b></em> <b>Total</b>(USD)", ""},
	} {
		short := strings.NewReplacer("strong>", "b>").Replace
		if got := short(toHTML(t, New(), c.source)); got != c.page {
			t.Errorf("the page shows %q as %q", c.source, got)
		}
		if c.chat == "" {
			c.chat = c.page
		}
		if got := short(toHTML(t, github, Portable(c.source, Platform{}))); got != c.chat {
			t.Errorf("a chat app shows %q as %q", c.source, got)
		}
	}
	if got := Render("**结论：**龙井"); got.Body != "结论：龙井" || len(got.Spans) != 1 || got.Spans[0].End != len("结论：") {
		t.Errorf("rendered as %+v", got)
	}
	if got := Portable("*很好* and *good*", Platform{NoCJKItalics: true}); got != "很好 and *good*" {
		t.Errorf("without CJK italics: %q", got)
	}
}

func TestAnImageBecomesAVisibleLink(t *testing.T) {
	const u = "https://shop.example/a_(1).png"
	for source, want := range map[string]string{
		"![](U)":                    "[U](U)",
		"[ ](U)":                    "[U](U)",
		"**See** ![Figure [1]](U)":  "**See** [Figure [1]](U)",
		"Wow!![c](U)":               "Wow! [c](U)",
		`![a *b*](U "title")`:       `[a *b*](U "title")`,
		"[![badge](U)](U) after":    "[badge](U) after",
		"![chart][c]\n\n[c]: U":     "[chart][c]\n\n[c]: U",
		"![chart](file_1)\nnext":    "chart (file_1)\nnext",
		"| a |\n|-|\n| ![](U) |":    "| a |\n|-|\n| [U](U) |",
		"`![a](U)`\n\n    ![b](U)":  "`![a](U)`\n\n    ![b](U)",
		"> ![two\n> lines](x) next": "> two\n> lines (x) next",
	} {
		source, want = strings.ReplaceAll(source, "U", u), strings.ReplaceAll(want, "U", u)
		if got := Portable(source, Platform{}); got != want {
			t.Errorf("%q became %q", source, got)
		}
	}
}

var notDigit = regexp.MustCompile(`\D`)

// checkPortable holds that whatever the markup, every digit is still there. An address may be written twice.
func checkPortable(t *testing.T, source string) {
	got := notDigit.ReplaceAllString(Portable(source, Platform{NoCJKItalics: true}), "")
	if want := notDigit.ReplaceAllString(source, ""); !strings.Contains(source, "]") && got != want {
		t.Fatalf("%q has the digits %s, and its portable form %s", source, want, got)
	}
}

func TestPortableOnRandomMarkdown(t *testing.T) {
	pieces := []string{
		"*", "**", "~", "~~", "1", "2. ", "中", "：", "“", " ", "\n", "\t", "+ ", "- ", ">", "`", "\\", "!",
		"![", "[", "](https://a.example)", "](x)", "|", "\n|-|\n",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var source strings.Builder
		for range random.IntN(16) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkPortable(t, source.String())
	}
}

func TestRandomSumsSurviveEveryReader(t *testing.T) {
	operands := []string{"3", "450", "1.5", "x", "(1+2)", "20%", "3件", "¥4", "单价", "-2"}
	operators := []string{"*", " * ", "~", " + ", "，", " = "}
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		sum := operands[random.IntN(len(operands))]
		for range random.IntN(6) {
			sum += operators[random.IntN(len(operators))] + operands[random.IntN(len(operands))]
		}
		page, chat := toHTML(t, New(), sum), toHTML(t, github, Portable(sum, Platform{}))
		if page != sum || chat != sum {
			t.Fatalf("%q is %q on the page and %q in a chat app", sum, page, chat)
		}
	}
}

func FuzzPortable(f *testing.F) {
	f.Add("**结论：**3*450 + 2*680 ![](https://a.example)\n+ 20\n\n7. a\n9. b")
	f.Fuzz(checkPortable)
}
