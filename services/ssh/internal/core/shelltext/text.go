package shelltext

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expansion stands in a text for a part whose value only the shell knows.
const expansion = "${_}"

// text is a string that remembers where each of its bytes was written, through any depth of quoting.
type text struct {
	value string
	// origins has a span for each byte. That of an expansion or a separator is empty, so it is never hidden.
	origins []Span
	// assembled marks a text made of several words, between which anything may be written.
	assembled bool
}

func source(value string, offset int) text {
	origins := make([]Span, len(value))
	for i := range origins {
		origins[i] = Span{offset + i, offset + i + 1}
	}
	return text{value: value, origins: origins}
}

// unwritten is a text that has no place in the source.
func unwritten(value string) text { return text{value: value, origins: make([]Span, len(value))} }

func (t text) slice(from, to int) text {
	return text{value: t.value[from:to], origins: t.origins[from:to], assembled: t.assembled}
}

func (t text) from(start int) text { return t.slice(start, len(t.value)) }

func (t text) literal() bool { return !slices.Contains(t.origins, Span{}) }

// after returns what follows the first separator, or nothing.
func (t text) after(separator string) text {
	i := strings.Index(t.value, separator)
	if i < 0 {
		return text{}
	}
	return t.from(i + len(separator))
}

func (t text) lines() []text {
	var lines []text
	start := 0
	for line := range strings.Lines(t.value) {
		lines = append(lines, t.slice(start, start+len(strings.TrimRight(line, "\r\n"))))
		start += len(line)
	}
	return lines
}

// groups returns the first group of each match.
func (t text) groups(pattern *regexp.Regexp) []text {
	var found []text
	for _, match := range pattern.FindAllStringSubmatchIndex(t.value, -1) {
		found = append(found, t.slice(match[2], match[3]))
	}
	return found
}

type builder struct {
	value     strings.Builder
	origins   []Span
	assembled bool
}

func (b *builder) add(t text) {
	b.value.WriteString(t.value)
	b.origins = append(b.origins, t.origins...)
	b.assembled = b.assembled || t.assembled
}

// addEscape adds the one byte that a backslash and its follower stand for.
func (b *builder) addEscape(value byte, escape text) {
	var origin Span
	if escape.literal() && !escape.assembled {
		origin = Span{escape.origins[0].From, escape.origins[1].To}
	}
	b.add(text{value: string([]byte{value}), origins: []Span{origin}})
}

func (b *builder) text() text {
	return text{value: b.value.String(), origins: b.origins, assembled: b.assembled}
}

func join(words []text, separator string) text {
	var b builder
	for i, word := range words {
		if i > 0 {
			b.add(unwritten(separator))
		}
		b.add(word)
	}
	// With a separator, a password that spans two words is not literal, and its gap stays in view.
	b.assembled = b.assembled || separator == ""
	return b.text()
}

// unescape reads the escapes of printf, echo -e and $'…'.
func unescape(t text) text {
	escapes := map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', '\\': '\\', '\'': '\'', '"': '"'}
	var b builder
	for i := 0; i < len(t.value); i++ {
		if t.value[i] != '\\' || i+1 == len(t.value) {
			b.add(t.slice(i, i+1))
			continue
		}
		if value, known := escapes[t.value[i+1]]; known {
			b.addEscape(value, t.slice(i, i+2))
		} else {
			b.add(unwritten(expansion))
		}
		i++
	}
	return b.text()
}

var (
	// manyWords matches unquoted text that the shell may turn into several words, or into a file's name.
	manyWords = regexp.MustCompile(`\{.*(,|\.\.)|^[*?\[~]|/.*[*?\[]|[*?\[].*/`)
	// history matches the start of what an interactive shell replaces with an earlier command.
	history = regexp.MustCompile(`^![^\s=]`)
)

// word returns the value of a word of script.
func (s *search) word(script text, w *syntax.Word) text {
	var b builder
	if w != nil {
		s.addParts(&b, script, w.Parts, false)
	}
	return b.text()
}

func (s *search) addParts(b *builder, script text, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			s.addLiteral(b, written(script, part), quoted)
		case *syntax.DblQuoted:
			s.addParts(b, script, part.Parts, true)
		case *syntax.SglQuoted:
			inner := written(script, part).after("'")
			inner = inner.slice(0, max(len(inner.value)-1, 0))
			if part.Dollar {
				inner = unescape(inner)
			}
			b.add(inner)
		default:
			b.add(unwritten(expansion))
		}
	}
}

func (s *search) addLiteral(b *builder, t text, quoted bool) {
	if !quoted && manyWords.MatchString(t.value) {
		b.add(unwritten(t.value))
		return
	}
	for i := 0; i < len(t.value); i++ {
		escapes := t.value[i] == '\\' && i+1 < len(t.value)
		switch {
		case s.interactive && s.depth == 1 && history.MatchString(t.value[i:]):
			b.add(unwritten(t.value[i:]))
			return
		case escapes && t.value[i+1] == '\n':
			i++
		case escapes && (!quoted || strings.IndexByte("$`\"\\", t.value[i+1]) >= 0):
			b.addEscape(t.value[i+1], t.slice(i, i+2))
			i++
		default:
			b.add(t.slice(i, i+1))
		}
	}
}

// written returns a node as it stands in script.
func written(script text, node syntax.Node) text {
	to := min(int(node.End().Offset()), len(script.value))
	return script.slice(min(int(node.Pos().Offset()), to), to)
}
