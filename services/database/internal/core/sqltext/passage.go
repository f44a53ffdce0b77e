package sqltext

import "strings"

// span is a range of bytes in a call: its statement, followed by each of its parameters.
type span struct{ start, end int32 }

// continues reports whether next starts inside the span or right after it.
func (s span) continues(next span) bool { return s.start <= next.start && next.start <= s.end }

// passage is a text that knows where in the call each of its bytes was written, such as the value
// of a string inside a DO block. That is how a secret is traced back through layers of quoting.
type passage struct {
	text string
	// origins has a span for each byte, which is empty for a byte that nobody wrote.
	// It is nil for a text that stands in the call as it is, at base.
	origins []span
	base    int
	// variable is the name of the variable whose unknown value the passage stands for.
	variable string
}

// unknown stands for a part of a text that only the server can work out. No statement holds a NUL.
const unknown = "\x00"

// invented is a passage that stands nowhere in the call.
func invented(text string) passage {
	return passage{text: text, origins: make([]span, len(text))}
}

func (p passage) origin(i int) span {
	if p.origins == nil {
		return span{int32(p.base + i), int32(p.base + i + 1)}
	}
	return p.origins[i]
}

func (p passage) slice(start, end int) passage {
	part := passage{text: p.text[start:end], base: p.base + start}
	if p.origins != nil {
		part.origins = p.origins[start:end]
	}
	return part
}

// spans lists the places where the passage was written.
func (p passage) spans() []span {
	if p.origins == nil {
		return []span{{int32(p.base), int32(p.base + len(p.text))}}
	}
	var spans []span
	for _, origin := range p.origins {
		last := len(spans) - 1
		switch {
		case origin.start == origin.end:
		case last >= 0 && spans[last].continues(origin):
			spans[last].end = max(spans[last].end, origin.end)
		default:
			spans = append(spans, origin)
		}
	}
	return spans
}

// meaning is the text for which the passage, an escape sequence, stands.
func (p passage) meaning(text string) passage {
	meant := invented(text)
	spans := p.spans()
	if len(spans) == 0 {
		return meant
	}
	for i := range meant.origins {
		meant.origins[i] = spans[0]
	}
	return meant
}

// passageBuilder joins passages. It copies nothing until it has a second one.
type passageBuilder struct {
	first   passage
	text    strings.Builder
	origins []span
}

func (b *passageBuilder) add(p passage) {
	switch {
	case p.text == "":
	case b.first.text == "":
		b.first = p
	case b.origins == nil:
		b.write(b.first)
		b.write(p)
	default:
		b.write(p)
	}
}

func (b *passageBuilder) write(p passage) {
	b.text.WriteString(p.text)
	for i := range len(p.text) {
		b.origins = append(b.origins, p.origin(i))
	}
}

func (b *passageBuilder) passage() passage {
	if b.origins == nil {
		return b.first
	}
	return passage{text: b.text.String(), origins: b.origins}
}
