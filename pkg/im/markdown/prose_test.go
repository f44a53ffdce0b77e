package markdown

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var shout = Rule{Find: regexp.MustCompile(`x(\d)`), Replace: "X$1"}

func TestRewriteLeavesCodeAlone(t *testing.T) {
	source := "x1 `x2` **x3**\n\n````md\nx4\n```\nx5\n````\n\n    x6\n" +
		"\n> ~~~\n> x7\n> ~~~\n\n| x8 |\n|-|\n| `x9` |\n\n```\nx0"
	want := strings.NewReplacer("x1", "X1", "x3", "X3", "x8", "X8").Replace(source)
	if got := Rewrite(source, shout); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTablesFindsTheFirstLineOfEach(t *testing.T) {
	source := "text\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n| c |\n|---|\n```\n\n|  | d\n--|--\n"
	if got, want := Tables(source), []int{len("text\n"), strings.Index(source, "|  | d")}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func checkProse(t *testing.T, source string) {
	if got := Rewrite(source, shout); strings.ReplaceAll(got, "X", "x") != strings.ReplaceAll(source, "X", "x") {
		t.Fatalf("%q became %q", source, got)
	}
	starts := Tables(source)
	for _, at := range starts {
		if !slices.IsSorted(starts) || (at > 0 && source[at-1] != '\n') {
			t.Fatalf("%q has tables at %v", source, starts)
		}
	}
}

func TestProseOnRandomMarkdown(t *testing.T) {
	pieces := []string{"x1", "`", "```", "\n", "\n\n", "    ", "\t", "> ", "- ", "|", "|-|", "\\", "中"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var source strings.Builder
		for range random.IntN(30) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkProse(t, source.String())
	}
}

func FuzzProse(f *testing.F) {
	f.Add("x1 `x2`\n\n| a |\n|-|\n\n```\nx3")
	f.Fuzz(checkProse)
}
