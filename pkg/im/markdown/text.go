// Package markdown fits an agent's Markdown into chat messages.
//
// For a platform that takes Markdown, Portable rewrites the source and Split cuts it. For one that takes text with
// styled ranges, Render resolves the markup, and Text.Split cuts the result. New reads the same Markdown for a page.
// No cut falls inside a character, and code stays as it is.
package markdown

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is the content of a message. Without Spans, Body may also be Markdown that the platform renders.
type Text struct {
	Body  string
	Spans []Span
}

// Style is the look of a Span.
type Style int

// The styles. A Code or Block span overlaps no other, except a Quote around it.
const (
	Bold Style = iota + 1
	Italic
	Strike
	Code
	Block
	Link
	Quote
)

// Span styles the bytes of a Body from Start up to End. Spans nest, and are ordered by Start.
type Span struct {
	Style      Style
	Start, End int
	// Detail is the address of a Link, or the language of a Block.
	Detail string
}

// Measure is the size of a text in a platform's unit. The size of two joined texts is the sum of theirs.
type Measure func(string) int

// UTF16 counts UTF-16 code units.
func UTF16(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Bytes counts bytes of UTF-8.
func Bytes(s string) int { return len(s) }

// Split cuts t into parts of at most limit UTF-16 units and maxSpans spans. A span across a
// cut goes on in the next part. Only white space at a cut is dropped, and no part is blank.
func (t Text) Split(limit, maxSpans int) []Text {
	var parts []Text
	spans := t.Spans
	for start := 0; start < len(t.Body); {
		rest := t.Body[start:]
		room := fit(rest, limit, UTF16)
		if len(spans) > maxSpans && spans[maxSpans].Start > start {
			room = min(room, spans[maxSpans].Start-start)
		}
		end := start + cut(rest, room, func(at int) bool { return within(spans, start+at) })
		part := Text{Body: strings.TrimRight(t.Body[start:end], "\n")}
		var open []Span
		for len(spans) > 0 && spans[0].Start < end {
			s := spans[0]
			spans = spans[1:]
			if s.End > end {
				open = append(open, s)
			}
			s.Start = max(s.Start-start, 0)
			s.End = min(s.End-start, len(part.Body))
			if s.Start < s.End && len(part.Spans) < maxSpans {
				part.Spans = append(part.Spans, s)
			}
		}
		if len(open) > 0 {
			spans = append(open, spans...)
		}
		if strings.TrimSpace(part.Body) != "" {
			parts = append(parts, part)
		}
		start = len(t.Body) - len(strings.TrimLeft(t.Body[end:], "\n"))
	}
	return parts
}

func within(spans []Span, at int) bool {
	for _, s := range spans {
		if s.Start >= at {
			break
		}
		if at < s.End {
			return true
		}
	}
	return false
}

// fit returns the length of the longest start of s within limit, and at least that of one rune.
func fit(s string, limit int, measure Measure) int {
	at := 0
	for at < len(s) {
		_, n := utf8.DecodeRuneInString(s[at:])
		limit -= measure(s[at : at+n])
		if limit < 0 && at > 0 {
			break
		}
		at += n
	}
	return at
}

// breaks lists the places to cut after, best first.
var breaks = [][]string{{"\n\n"}, {"\n"}, {". ", "! ", "? ", "。", "！", "？", "；"}, {" ", "，", "、"}}

// cut picks where to end a part within the first room bytes of s. It looks only in their
// second half, so that parts stay few, and avoids the places that are inside markup.
func cut(s string, room int, inside func(at int) bool) int {
	if room >= len(s) {
		return len(s)
	}
	last := func(marks []string, anywhere bool) int {
		for at := room; at > room/2; at-- {
			for _, mark := range marks {
				if strings.HasSuffix(s[:at], mark) && !joined(s, at) && (anywhere || !inside(at)) {
					return at
				}
			}
		}
		return 0
	}
	for _, marks := range breaks {
		if at := last(marks, false); at > 0 {
			return at
		}
	}
	if at := last(breaks[1], true); at > 0 {
		return at
	}
	if at := last([]string{""}, false); at > 0 {
		return at
	}
	// Platforms trim a message, so a space beside this cut would be lost from a line of code.
	for at := room; at > room/2; at-- {
		if !joined(s, at) && s[at] != ' ' && s[at-1] != ' ' {
			return at
		}
	}
	return room
}

// joined reports whether a cut at this byte would part what a reader sees as one character.
func joined(s string, at int) bool {
	const zeroWidthJoiner = 0x200D
	if !utf8.RuneStart(s[at]) {
		return true
	}
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at:])
	skinTone := after >= 0x1F3FB && after <= 0x1F3FF
	tag := after >= 0xE0020 && after <= 0xE007F
	if before == zeroWidthJoiner || after == zeroWidthJoiner || skinTone || tag || unicode.IsMark(after) {
		return true
	}
	// A flag is a pair of regional indicators.
	odd := false
	for unicode.Is(unicode.Regional_Indicator, after) && unicode.Is(unicode.Regional_Indicator, before) {
		odd = !odd
		at -= utf8.RuneLen(before)
		before, _ = utf8.DecodeLastRuneInString(s[:at])
	}
	return odd
}
