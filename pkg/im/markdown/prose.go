package markdown

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Rule replaces what Find matches with Replace, which is a template of package regexp.
type Rule struct {
	Find    *regexp.Regexp
	Replace string
}

// Rewrite applies rules to Markdown, one after another. To a rule, code looks like a run
// of NUL bytes, so it stays as it is, provided that the rule puts back the groups that span it.
func Rewrite(source string, rules ...Rule) string {
	for _, rule := range rules {
		if !rule.Find.MatchString(source) {
			continue
		}
		var out []byte
		from := 0
		for _, match := range rule.Find.FindAllSubmatchIndex(withoutCode(source), -1) {
			out = rule.Find.ExpandString(append(out, source[from:match[0]]...), rule.Replace, source, match)
			from = match[1]
		}
		source = string(out) + source[from:]
	}
	return source
}

func withoutCode(source string) []byte {
	masked := []byte(source)
	walk([]byte(source), func(n ast.Node) {
		switch n := n.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				clear(bytes.TrimSuffix(masked[line.Start:line.Stop], []byte("\n")))
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				clear(masked[n.Segment.Start:n.Segment.Stop])
			}
		}
	})
	return masked
}

// Tables returns where each table of the Markdown starts: the offset of its first line.
func Tables(source string) (starts []int) {
	data := []byte(source)
	walk(data, func(n ast.Node) {
		if n.Kind() != gfm.KindTableHeader {
			return
		}
		for cell := n.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if cell.Lines().Len() > 0 {
				starts = append(starts, bytes.LastIndexByte(data[:cell.Lines().At(0).Start], '\n')+1)
				return
			}
		}
	})
	return starts
}

func walk(source []byte, visit func(ast.Node)) {
	_ = ast.Walk(dialect.Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(n)
		}
		return ast.WalkContinue, nil
	})
}
