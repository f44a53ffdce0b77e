package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// New returns an engine for the Markdown that models write. It is GitHub's, with two changes:
// no character of a number or a sum is taken for markup, and emphasis works beside Chinese punctuation.
func New(options ...goldmark.Option) goldmark.Markdown {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if block.Value == parser.NewListParser() || block.Value == parser.NewBlockquoteParser() {
			blocks[i].Value = unlessSign{block.Value.(parser.BlockParser)}
		}
	}
	inlines := parser.DefaultInlineParsers()
	for i, inline := range inlines {
		if inline.Value == parser.NewLinkParser() {
			inlines[i].Value = linkFinder{inline.Value.(parser.InlineParser)}
		}
	}
	base := parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(append(inlines, util.Prioritized(markParser{}, 450))...), // ahead of GitHub's own
		parser.WithParagraphTransformers(util.Prioritized(linkDefinitions{}, 100)),
		parser.WithASTTransformers(util.Prioritized(itemNumbers{}, 0)),
	)
	table := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	github := goldmark.WithExtensions(table, extension.Strikethrough, extension.Linkify, extension.TaskList)
	return goldmark.New(slices.Concat([]goldmark.Option{goldmark.WithParser(base), github}, options)...)
}

var dialect = New().Parser()

// findings is where a parse met what another Markdown reader might read differently.
type findings struct {
	runs  []*run
	pairs []pair
	links []foundLink
	// signs has the offsets of punctuation at the start of a line that is no mark of a list, quote or definition.
	signs []int
}

var findingsKey = parser.NewContextKey()

func findingsOf(pc parser.Context) *findings {
	return pc.ComputeIfAbsent(findingsKey, func() any { return &findings{} }).(*findings)
}

var (
	// signedNumber is a line such as "+ 20" or ">100".
	signedNumber = regexp.MustCompile(`^ *(\+ +\p{Sc}?\d|>[\d=])`)
	// nextOperand is a line such as "- 5", which under a number goes on with the sum.
	nextOperand = regexp.MustCompile(`^ *[-*] +\p{Sc}?\d[\d.,%]*\s*$`)
	endsInDigit = regexp.MustCompile(`\d\s*$`)
	itemNumber  = regexp.MustCompile(`^ *(\d{1,9})[.)]`)
	// labelledLine is a line such as "[1]: 30元" or "[shop]: https://shop.example".
	labelledLine = regexp.MustCompile(`^ *\[[^\]]+\]: *(\S+)`)
)

// unlessSign keeps a list or a quote from starting at the sign of a number.
type unlessSign struct{ parser.BlockParser }

func (u unlessSign) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	_, inList := parent.(*ast.List)
	isSign := signedNumber.Match(line) || (nextOperand.Match(line) && underNumber(parent, reader, pc))
	if inList || !isSign {
		return u.BlockParser.Open(parent, reader, pc)
	}
	found := findingsOf(pc)
	indent := util.TrimLeftSpaceLength(reader.Source()[segment.Start:segment.Stop])
	found.signs = append(found.signs, segment.Start+indent)
	return nil, parser.NoChildren
}

func underNumber(parent ast.Node, reader text.Reader, pc parser.Context) bool {
	above, ok := pc.LastOpenedBlock().Node.(*ast.Paragraph)
	if !ok || above.Parent() != parent || above.Lines().Len() == 0 {
		return false
	}
	last := above.Lines().At(above.Lines().Len() - 1)
	return endsInDigit.Match(last.Value(reader.Source()))
}

// linkDefinitions keeps a note such as "[1]: 30元" from vanishing as the definition of a link.
type linkDefinitions struct{}

func (linkDefinitions) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source := reader.Source()
	lines := paragraph.Lines()
	for i := range lines.Len() {
		line := lines.At(i)
		match := labelledLine.FindSubmatch(line.Value(source))
		if match == nil {
			break
		}
		if !bytes.Contains(match[1], []byte("://")) {
			first := lines.At(0).Start
			found := findingsOf(pc)
			found.signs = append(found.signs, first+bytes.IndexByte(source[first:], '['))
			return
		}
	}
	parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, pc)
}

// itemNumbers keeps the numbers of a list that does not count up, such as one of years or of ranks with a tie.
// Each item gets its number as the attribute "value". A list that repeats one number is counted, as usual.
type itemNumbers struct{}

func (itemNumbers) Transform(document *ast.Document, reader text.Reader, pc parser.Context) {
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if list, ok := n.(*ast.List); ok && entering && list.IsOrdered() {
			keepNumbers(list, reader.Source(), findingsOf(pc))
		}
		return ast.WalkContinue, nil
	})
}

func keepNumbers(list *ast.List, source []byte, found *findings) {
	var numbers [][]byte
	var dots []int
	countsUp := true
	repeats := true
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		start := min(max(item.Pos(), 0), len(source))
		match := itemNumber.FindSubmatch(source[start:])
		if match == nil {
			return
		}
		number, _ := strconv.Atoi(string(match[1]))
		countsUp = countsUp && number == list.Start+len(numbers)
		repeats = repeats && number == list.Start
		numbers = append(numbers, match[1])
		dots = append(dots, start+len(match[0])-1)
	}
	if countsUp || repeats {
		return
	}
	for item, i := list.FirstChild(), 0; item != nil; item, i = item.NextSibling(), i+1 {
		item.SetAttributeString("value", numbers[i])
	}
	found.signs = append(found.signs, dots...)
}

// foundLink is a link or an image, with the offsets of the "]" after its label and of its end.
type foundLink struct {
	ast.Node
	labelEnd, end int
}

// linkFinder notes where each link and image ends, which their nodes do not say.
type linkFinder struct{ parser.InlineParser }

func (l linkFinder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	_, before := block.Position()
	n := l.InlineParser.Parse(parent, block, pc)
	if n != nil && (n.Kind() == ast.KindLink || n.Kind() == ast.KindImage) {
		_, after := block.Position()
		found := findingsOf(pc)
		found.links = append(found.links, foundLink{n, before.Start, after.Start})
	}
	return n
}

func (l linkFinder) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	l.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}
