package console

import (
	"bytes"
	"html"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	agentmarkdown "github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// maxMarkdownBytes bounds what is parsed. A longer text is shown as it is.
const maxMarkdownBytes = 256 << 10

var markdownEngine = agentmarkdown.New(
	goldmark.WithRendererOptions(
		htmlrenderer.WithHardWraps(),
		renderer.WithNodeRenderers(util.Prioritized(untrusted{}, 1)),
	),
)

// markdown renders a model's text, which anything that the model has read may have shaped.
func markdown(text string) templ.Component {
	if len(text) > maxMarkdownBytes {
		return templ.Raw(plainParagraph(text))
	}
	var out bytes.Buffer
	if err := markdownEngine.Convert([]byte(text), &out); err != nil {
		return templ.Raw(plainParagraph(text))
	}
	return templ.Raw(out.String())
}

func plainParagraph(text string) string {
	return `<p class="plain">` + html.EscapeString(text) + "</p>"
}

// untrusted shows HTML as text, and an image as a link: loading it would send its address, and
// whatever the model put in it, to another site.
type untrusted struct{}

func (untrusted) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindRawHTML, renderRawHTML)
	r.Register(ast.KindHTMLBlock, renderHTMLBlock)
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindImage, renderLink)
	r.Register(ast.KindAutoLink, renderLink)
}

func renderRawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkSkipChildren, nil
	}
	text := string(node.(*ast.RawHTML).Segments.Value(source))
	switch strings.ToLower(text) {
	case "<br>", "<br/>", "<br />": // the only way to break a line in a table's cell
		_, _ = w.WriteString("<br>")
	default:
		_, _ = w.WriteString(html.EscapeString(text))
	}
	return ast.WalkSkipChildren, nil
}

func renderHTMLBlock(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkSkipChildren, nil
	}
	block := node.(*ast.HTMLBlock)
	text := string(block.Lines().Value(source))
	if block.HasClosure() {
		text += string(block.ClosureLine.Value(source))
	}
	_, _ = w.WriteString(plainParagraph(text))
	return ast.WalkSkipChildren, nil
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.Image:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.AutoLink:
		target = string(n.URL(source))
		label = string(n.Label(source))
		if n.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + strings.TrimPrefix(target, "mailto:")
		}
	}
	if label == "" && !node.HasChildren() {
		label = target
	}
	var open, end string
	if followable(target) {
		open = `<a href="` + html.EscapeString(target) + `" target="_blank" rel="noopener noreferrer">`
		end = "</a>"
	}
	if entering {
		_, _ = w.WriteString(open + html.EscapeString(label))
	} else {
		_, _ = w.WriteString(end)
	}
	return ast.WalkContinue, nil
}

func followable(target string) bool {
	u, err := url.Parse(target)
	if err != nil {
		return false
	}
	return u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "mailto" || localPath(target, "") != ""
}
