package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// run is asterisks or tildes in a row. It decides which other run it pairs with.
type run struct {
	found      *findings
	block      ast.Node
	mark       byte
	start, end int
	// before and after are its neighbours. The edge of a line counts as a space.
	before, after rune
	// closes marks at its start end an emphasis, and opens marks at its end begin one. The rest are text.
	closes, opens int
	candidate     *run
}

// pair is the marks around one emphasis, by the offsets of its content.
type pair struct {
	mark       byte
	marks      int
	start, end int
}

// markParser reads asterisks and tildes in the place of GitHub's parsers.
type markParser struct{}

func (markParser) Trigger() []byte { return []byte("*~") }

func (markParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	r := &run{found: findingsOf(pc), block: parent, mark: line[0], before: block.PrecendingCharacter(), after: ' '}
	r.start = segment.Start
	r.end = segment.Start + len(line) - len(rest)
	if len(rest) > 0 {
		r.after, _ = utf8.DecodeRune(rest)
	}
	r.found.runs = append(r.found.runs, r)
	isText := r.isText(block.Source())
	canClose := r.canClose() && (!isText || r.endsLabel(rest))
	delimiter := parser.NewDelimiter(!isText && r.canOpen(), canClose, r.end-r.start, r.mark, r)
	delimiter.Segment = segment.WithStop(r.end)
	block.Advance(r.end - r.start)
	pc.PushDelimiter(delimiter)
	return delimiter
}

// isText reports whether the run is a range (10~20), a mask (138****1234), or an operator (2**10, 3 *450).
func (r *run) isText(source []byte) bool {
	size := r.end - r.start
	switch {
	case size > 3, r.mark == '~' && size != 2:
		return true
	case size > 1:
		return endsOperand(r.before) && unicode.IsDigit(r.after)
	}
	left, _ := utf8.DecodeLastRune(bytes.TrimRight(source[:r.start], " "))
	right, _ := utf8.DecodeRune(bytes.TrimLeft(source[r.end:], " "))
	return unicode.IsDigit(left) && unicode.IsDigit(right)
}

// endsLabel reports whether what looks like a power may close bold, as in **Top**10: nothing after it could.
func (r *run) endsLabel(restOfLine []byte) bool {
	if r.mark != '*' || r.end-r.start != 2 || unicode.IsDigit(r.before) {
		return false
	}
	between, _, another := bytes.Cut(restOfLine, []byte("**"))
	if !another {
		return true
	}
	before, _ := utf8.DecodeLastRune(between)
	return unicode.IsSpace(before) || endsPhrase(before) && !endsOperand(before)
}

func (r *run) canOpen() bool {
	switch {
	case unicode.IsSpace(r.after), endsPhrase(r.after): // 张**，李**
		return false
	case isCJK(r.before) && isCJK(r.after): // Chinese has no spaces, so it is the closing mark that must stand clear
		return true
	case r.end-r.start == 1: // 3件*450元, 5%*(1+2)
		return !isWord(r.before) && !endsOperand(r.before) && r.before != '）'
	case r.before < utf8.RuneSelf && isWord(r.before): // a**b
		return isCJK(r.after)
	}
	return true
}

func (r *run) canClose() bool {
	switch {
	case unicode.IsSpace(r.before), unicode.In(r.before, unicode.Ps, unicode.Pi): // count(*)
		return false
	case r.end-r.start == 1: // 单价*数量*折扣
		return !isWord(r.after) && !unicode.In(r.after, unicode.Ps, unicode.Sc, unicode.Sm) && r.after != '-'
	}
	return true
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func endsOperand(r rune) bool {
	return r < utf8.RuneSelf && (isWord(r) || strings.ContainsRune(")]%", r))
}

func endsPhrase(r rune) bool {
	return unicode.In(r, unicode.Pe, unicode.Pf) || strings.ContainsRune(",;:!?，。、；：！？", r)
}

func isCJK(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) ||
		strings.ContainsRune("“‘「『《〈【（", r)
}

// IsDelimiter implements parser.DelimiterProcessor.
func (r *run) IsDelimiter(b byte) bool { return b == r.mark }

// CanOpenCloser implements parser.DelimiterProcessor. The parser asks the opener, and calls OnMatch if they do pair.
func (r *run) CanOpenCloser(_, closer *parser.Delimiter) bool {
	r.candidate, _ = closer.Processor.(*run)
	return closer.Char == r.mark && r.candidate != nil
}

// OnMatch implements parser.DelimiterProcessor.
func (r *run) OnMatch(marks int) ast.Node {
	closer := r.candidate
	r.found.pairs = append(r.found.pairs, pair{r.mark, marks, r.end - r.opens, closer.start + closer.closes})
	r.opens += marks
	closer.closes += marks
	if r.mark == '~' {
		return gfm.NewStrikethrough()
	}
	return ast.NewEmphasis(marks)
}
