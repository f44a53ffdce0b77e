package markdown

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Platform says what a chat app's own Markdown reader lacks, besides images.
type Platform struct {
	// NoCJKItalics drops the marks of italics that hold Chinese, Japanese or Korean.
	NoCJKItalics bool
}

// edit replaces the bytes of the source from start up to end.
type edit struct {
	start, end int
	with       string
}

// Portable rewrites Markdown so that a platform's CommonMark reader sees in it what the engine of New does.
// It escapes the marks that are text, mends emphasis beside punctuation, and turns each image into a visible link.
func Portable(source string, p Platform) string {
	pc := parser.NewContext()
	dialect.Parse(text.NewReader([]byte(source)), parser.WithContext(pc))
	found := findingsOf(pc)
	var edits []edit
	for _, link := range found.links {
		edits = append(edits, linkEdits(source, link)...)
	}
	for _, at := range slices.Compact(slices.Sorted(slices.Values(found.signs))) {
		edits = append(edits, edit{at, at, `\`})
	}
	for _, italic := range found.pairs {
		if p.NoCJKItalics && italic.marks == 1 && strings.ContainsFunc(source[italic.start:italic.end], isCJK) {
			edits = append(edits, edit{italic.start - 1, italic.start, ""}, edit{italic.end, italic.end + 1, ""})
		}
	}
	edits = append(edits, escapes(found.runs)...)
	for _, r := range found.runs {
		edits = append(edits, besidePunctuation(source, r)...)
	}
	return apply(source, edits)
}

func apply(source string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start < done || e.end < e.start || e.end > len(source) {
			continue // it lies in what another edit has replaced
		}
		out.WriteString(source[done:e.start])
		out.WriteString(e.with)
		done = e.end
	}
	return out.String() + source[done:]
}

// escapes protects the marks that are text, where another run of the paragraph could pair with them.
func escapes(runs []*run) []edit {
	type place struct {
		block ast.Node
		mark  byte
	}
	touching := map[place][]*run{}
	for _, r := range runs {
		if !unicode.IsSpace(r.before) || !unicode.IsSpace(r.after) {
			touching[place{r.block, r.mark}] = append(touching[place{r.block, r.mark}], r)
		}
	}
	var edits []edit
	for _, together := range touching {
		for _, r := range together {
			for at := r.start + r.closes; len(together) > 1 && at < r.end-r.opens; at++ {
				edits = append(edits, edit{at, at, `\`})
			}
		}
	}
	return edits
}

// besidePunctuation mends marks that have punctuation on their inner side and a letter on their outer,
// which CommonMark takes for text. "**结论：**龙井" becomes "**结论**：龙井". If that cannot be done, a space is added.
func besidePunctuation(source string, r *run) []edit {
	switch size := r.end - r.start; {
	case r.opens == size && !isBreak(r.before) && util.IsPunctRune(r.after):
		rest := strings.TrimLeftFunc(source[r.end:], isMovable)
		if first, _ := utf8.DecodeRuneInString(rest); isWord(first) {
			end := len(source) - len(rest)
			return []edit{{r.start, r.start, source[r.end:end]}, {r.end, end, ""}}
		}
		return []edit{{r.start, r.start, " "}}
	case r.closes == size && !isBreak(r.after) && util.IsPunctRune(r.before):
		rest := strings.TrimRightFunc(source[:r.start], isMovable)
		if last, _ := utf8.DecodeLastRuneInString(rest); isWord(last) {
			return []edit{{len(rest), r.start, ""}, {r.end, r.end, source[len(rest):r.start]}}
		}
		return []edit{{r.end, r.end, " "}}
	}
	return nil
}

func isBreak(r rune) bool { return util.IsSpaceRune(r) || util.IsPunctRune(r) }

// isMovable reports whether r is punctuation that is never markup.
func isMovable(r rune) bool {
	return util.IsPunctRune(r) && (r >= utf8.RuneSelf || strings.ContainsRune(`:,.?!%$"'`, r))
}

// linkEdits makes an image a link, and gives a label to a link that has none.
func linkEdits(source string, l foundLink) []edit {
	var address string
	start := l.Pos()
	labelStart := l.Pos() + len("[")
	switch n := l.Node.(type) {
	case *ast.Link:
		address = unescape(n.Destination)
	case *ast.Image:
		address = unescape(n.Destination)
		labelStart = labelStart + len("!")
	}
	var edits []edit
	unlabelled := labelStart <= l.labelEnd && strings.TrimSpace(source[labelStart:l.labelEnd]) == ""
	if unlabelled {
		edits = append(edits, edit{labelStart, l.labelEnd, asText(address)})
	}
	switch {
	case l.Kind() == ast.KindLink:
		return edits
	case insideLink(l.Node) || (unlabelled && !isWebAddress(address)):
		return append(edits, edit{start, labelStart, ""}, edit{l.labelEnd, l.end, ""})
	case !isWebAddress(address):
		return append(edits, edit{start, labelStart, ""}, edit{l.labelEnd, l.end, " (" + asText(address) + ")"})
	case strings.HasSuffix(source[:start], "!"):
		return append(edits, edit{start, start + 1, " "}) // or that "!" would make an image again
	}
	return append(edits, edit{start, start + 1, ""})
}

func insideLink(n ast.Node) bool {
	for outer := n.Parent(); outer != nil; outer = outer.Parent() {
		if outer.Kind() == ast.KindLink || outer.Kind() == ast.KindImage {
			return true
		}
	}
	return false
}

// isWebAddress reports whether a chat app would open an address.
func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Hostname(), ".")
}

var asText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "*", `\*`, "~", `\~`, "`", "\\`", "<", `\<`,
	"|", `\|`).Replace
