package markdown

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/width"
)

// Render resolves Markdown into text and spans. Headings become bold, list marks become
// bullets, and a table becomes an aligned Block. HTML stays the text that it is.
func Render(source string) Text {
	r := renderer{source: []byte(strings.ToValidUTF8(strings.ReplaceAll(source, "\r\n", "\n"), "\uFFFD"))}
	r.blocks(dialect.Parse(text.NewReader(r.source)), "\n\n")
	if len(bytes.TrimSpace(r.out)) == 0 {
		return Text{Body: string(r.source)} // markup alone, such as "#", is still an answer
	}
	spans := slices.DeleteFunc(r.spans, func(s Span) bool { return s.Start >= s.End })
	return Text{Body: string(r.out), Spans: spans}
}

type renderer struct {
	source []byte
	out    []byte
	spans  []Span
	// open lists the spans that are not yet closed, by index.
	open   []int
	indent string
}

func (r *renderer) write(s string) { r.out = append(r.out, s...) }

// styled runs body inside a span. Platforms refuse a style inside itself, and code inside emphasis or a link.
func (r *renderer) styled(style Style, detail string, body func()) {
	forbids := func(i int) bool {
		outer := r.spans[i].Style
		return outer == style || (style == Code && outer != Quote)
	}
	if slices.ContainsFunc(r.open, forbids) {
		body()
		return
	}
	i := len(r.spans)
	r.spans = append(r.spans, Span{Style: style, Start: len(r.out), Detail: detail})
	r.open = append(r.open, i)
	body()
	r.spans[i].End = len(r.out)
	r.open = r.open[:len(r.open)-1]
}

func (r *renderer) blocks(parent ast.Node, gap string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n != parent.FirstChild() {
			r.write(gap)
			if n.Kind() != ast.KindFencedCodeBlock {
				r.write(r.indent)
			}
		}
		r.block(n)
	}
}

func (r *renderer) block(n ast.Node) {
	lines := func() { r.write(strings.TrimSuffix(string(n.Lines().Value(r.source)), "\n")) }
	switch n := n.(type) {
	case *ast.Heading:
		r.styled(Bold, "", func() { r.inlines(n) })
	case *ast.FencedCodeBlock:
		r.styled(Block, string(n.Language(r.source)), lines)
	case *ast.CodeBlock:
		r.styled(Block, "", lines)
	case *ast.HTMLBlock:
		lines()
		if n.HasClosure() {
			r.write("\n" + strings.TrimSuffix(string(n.ClosureLine.Value(r.source)), "\n"))
		}
	case *ast.Blockquote:
		r.styled(Quote, "", func() { r.blocks(n, "\n\n") })
	case *ast.ThematicBreak:
		r.write("———")
	case *ast.List:
		r.list(n)
	case *gfm.Table:
		r.styled(Block, "", func() { r.table(n) })
	default:
		if n.HasChildren() {
			r.inlines(n)
		} else {
			lines()
		}
	}
}

func (r *renderer) list(list *ast.List) {
	outer := r.indent
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if item != list.FirstChild() {
			r.write("\n" + outer)
		}
		if typed, ok := item.AttributeString("value"); ok {
			r.write(string(typed.([]byte)) + ". ")
		} else if list.IsOrdered() {
			r.write(strconv.Itoa(number) + ". ")
			number++
		} else {
			r.write("• ")
		}
		r.indent = outer + "   "
		r.blocks(item, "\n")
	}
	r.indent = outer
}

func (r *renderer) table(table *gfm.Table) {
	// A wider cell overflows its column, so that one long value does not pad every row.
	const maxColumn = 40
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			inner := renderer{source: r.source}
			inner.inlines(cell)
			content := Text{Body: string(inner.out), Spans: inner.spans}.Plain()
			widths[len(cells)] = max(widths[len(cells)], min(columns(content), maxColumn))
			cells = append(cells, content)
		}
		rows = append(rows, cells)
	}
	rule := make([]string, len(widths))
	for i, w := range widths {
		rule[i] = strings.Repeat("-", w)
	}
	for i, cells := range slices.Insert(rows, min(1, len(rows)), rule) {
		if i > 0 {
			r.write("\n")
		}
		for j, cell := range cells {
			r.write(cell)
			if j < len(cells)-1 {
				r.write(strings.Repeat(" ", max(0, widths[j]-columns(cell))) + " | ")
			}
		}
	}
}

// columns is the width of s in a fixed-width font.
func columns(s string) int {
	n := 0
	for _, r := range s {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

func (r *renderer) inlines(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		children := func() { r.inlines(n) }
		switch n := n.(type) {
		case *ast.Text:
			if value := n.Value(r.source); n.IsRaw() {
				r.write(strings.ReplaceAll(string(value), "\n", " "))
			} else {
				r.write(unescape(value))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				r.write("\n" + r.indent)
			}
		case *ast.String:
			r.write(string(n.Value))
		case *ast.CodeSpan:
			r.styled(Code, "", children)
		case *ast.Emphasis:
			style := Italic
			if n.Level > 1 {
				style = Bold
			}
			r.styled(style, "", children)
		case *gfm.Strikethrough:
			r.styled(Strike, "", children)
		case *gfm.TaskCheckBox:
			box := "☐ "
			if n.IsChecked {
				box = "☑ "
			}
			r.write(box)
		case *ast.Link:
			r.link(n, unescape(n.Destination))
		case *ast.Image:
			r.link(n, unescape(n.Destination))
		case *ast.AutoLink:
			r.write(string(n.Label(r.source)))
		case *ast.RawHTML:
			r.write(string(n.Segments.Value(r.source)))
		default:
			children()
		}
	}
}

// link writes out an address that a chat app would not open.
func (r *renderer) link(n ast.Node, address string) {
	switch {
	case !n.HasChildren():
		r.write(address)
	case isWebAddress(address):
		r.styled(Link, address, func() { r.inlines(n) })
	default:
		r.inlines(n)
		if address != "" {
			r.write(" (" + address + ")")
		}
	}
}

// unescape resolves backslash escapes and character references, each once.
func unescape(value []byte) string {
	var out []byte
	from := 0
	flush := func(to int) {
		out = append(out, util.ResolveEntityNames(util.ResolveNumericReferences(value[from:to]))...)
	}
	for i := 0; i+1 < len(value); i++ {
		if value[i] == '\\' && util.IsPunct(value[i+1]) {
			flush(i)
			out = append(out, value[i+1])
			from = i + 2
			i++
		}
	}
	flush(len(value))
	return string(out)
}

// Plain returns the Body with the address of each link written after it.
func (t Text) Plain() string {
	var out strings.Builder
	from := 0
	for _, s := range t.Spans {
		if s.Style == Link && s.End >= from && t.Body[s.Start:s.End] != s.Detail {
			out.WriteString(t.Body[from:s.End] + " (" + s.Detail + ")")
			from = s.End
		}
	}
	return out.String() + t.Body[from:]
}
