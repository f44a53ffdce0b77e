package core

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxSequence ends an escape sequence that never does, as in a binary file.
	maxSequence = 4096
	maxSpaces   = 200
	escape      = 0x1b
)

type plainState int

const (
	inText plainState = iota
	inEscape
	inControl // after ESC [
	inString  // a window title and the like, up to BEL or ESC \
)

// Plain turns a terminal's bytes into lines of valid UTF-8 with no escape codes. It keeps
// no screen: where a program returns to the start of a line or moves to another, a new line
// begins. The outcome does not depend on how the bytes are split between calls.
type Plain struct {
	state    plainState
	sequence []byte
	partial  []byte // the start of a character
	midLine  bool
	moved    bool // the next character starts a new line

	pasteMode  bool // bracketed paste, which line editors turn on while they read
	fullScreen bool // the alternate screen
	place      place
	replies    []byte // to the queries that have come
}

// Append adds the text of raw to out. The only control characters there are \n, \t and \b.
func (p *Plain) Append(out, raw []byte) []byte {
	if len(p.partial) > 0 {
		raw = append(p.partial, raw...)
		p.partial = nil
	}
	for len(raw) > 0 {
		if !utf8.FullRune(raw) {
			p.partial = bytes.Clone(raw)
			break
		}
		r, size := utf8.DecodeRune(raw)
		out = p.next(out, r)
		raw = raw[size:]
	}
	return out
}

func (p *Plain) next(out []byte, r rune) []byte {
	switch {
	case r == escape:
		p.state = inEscape
		p.sequence = p.sequence[:0]
		return out
	case p.state == inText:
		p.place.print(r)
		return p.text(out, r)
	case r == '\n' || len(p.sequence) > maxSequence || (p.state != inString && (r < ' ' || r > '~')):
		p.state = inText
		return p.text(out, r)
	case p.state == inString:
		if r == '\a' {
			p.state = inText
		}
	case p.state == inControl:
		if r >= '@' {
			p.state = inText
			return p.control(out, r)
		}
	case len(p.sequence) == 0 && r == '[':
		p.state = inControl
		return out
	case len(p.sequence) == 0 && bytes.ContainsRune([]byte("]PX^_k"), r):
		p.state = inString
	case r >= '0':
		p.state = inText
	}
	p.sequence = append(p.sequence, byte(r))
	return out
}

func (p *Plain) control(out []byte, final rune) []byte {
	n, _ := strconv.Atoi(string(p.sequence))
	first, second, _ := strings.Cut(string(p.sequence), ";")
	p.place.follow(final, number(first), number(second))
	if len(p.replies) < maxReplyBytes {
		p.replies = append(p.replies, p.place.reply(string(p.sequence)+string(final))...)
	}
	switch final {
	case 'h', 'l':
		p.setModes(final == 'h')
	case 'A', 'B', 'E', 'F', 'H', 'd', 'f':
		p.moved = true
	case 'G':
		if n > 1 {
			return p.text(out, ' ')
		}
		p.moved = true
	case 'C':
		for range min(max(n, 1), maxSpaces) {
			out = p.text(out, ' ')
		}
	}
	return out
}

// number reads a parameter of a control sequence, which is 0 if it is left out.
func number(parameter string) int {
	n, _ := strconv.ParseUint(parameter, 10, 16)
	return int(n)
}

func (p *Plain) setModes(on bool) {
	modes, private := strings.CutPrefix(string(p.sequence), "?")
	if !private {
		return
	}
	for mode := range strings.SplitSeq(modes, ";") {
		switch mode {
		case "2004":
			p.pasteMode = on
		case "47", "1047", "1049":
			p.fullScreen = on
		}
	}
}

func (p *Plain) text(out []byte, r rune) []byte {
	switch {
	case r == '\r':
		p.moved = true
	case r == '\n':
		p.midLine = false
		p.moved = false
		return append(out, '\n')
	case r == '\b' && !p.moved:
		return append(out, '\b')
	case r == '\t' || (r >= ' ' && (r < 0x7f || r > 0x9f)):
		if p.moved && p.midLine {
			out = append(out, '\n')
		}
		p.midLine = true
		p.moved = false
		return utf8.AppendRune(out, r)
	}
	return out
}
