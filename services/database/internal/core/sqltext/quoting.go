package sqltext

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// An escapeReader reads the escape sequence at the start of a text. Its width is 0 if there is none.
type escapeReader func(text string) (meaning string, width int)

// unquote returns the value of a string or a quoted name, and whether its closing mark is there.
func (d Dialect) unquote(source passage, t token) (value passage, closed bool) {
	quoted := source.slice(t.start, t.end)
	switch quoted.text[0] {
	case '$':
		tag := quoted.text[:strings.IndexByte(quoted.text[1:], '$')+2]
		body, closed := strings.CutSuffix(quoted.text[len(tag):], tag)
		return quoted.slice(len(tag), len(tag)+len(body)), closed
	case 'E', 'e':
		return d.unquotePieces(quoted.slice(1, len(quoted.text)), postgresEscape)
	case 'U', 'u':
		value, closed = d.unquotePieces(quoted.slice(2, len(quoted.text)), nil)
		return unescape(value, unicodeEscape(t.escape)), closed
	}
	if d.Engine == MySQL && t.kind == literal && !d.NoBackslashEscapes {
		return d.unquotePieces(quoted, mysqlEscape)
	}
	return d.unquotePieces(quoted, nil)
}

// unquotePieces reads a quoted text, and the quoted pieces on later lines that continue it.
func (d Dialect) unquotePieces(quoted passage, backslash escapeReader) (value passage, closed bool) {
	text := quoted.text
	closing := text[0]
	if closing == '[' {
		closing = ']'
	}
	var b passageBuilder
	from := 1
	for at := 1; at < len(text); at++ {
		meaning, width := "", 0
		switch {
		case text[at] == '\\' && backslash != nil:
			meaning, width = backslash(text[at:])
		case text[at] == closing && at+1 < len(text) && text[at+1] == closing:
			meaning, width = text[at:at+1], 2
		case text[at] == closing:
			b.add(quoted.slice(from, at))
			gap := lexer{Dialect: d, text: text, at: at + 1}
			for gap.at < len(text) && gap.skip() {
				continue
			}
			if !strings.HasPrefix(text[gap.at:], "'") {
				return b.passage(), true
			}
			at = gap.at
			from = at + 1
		}
		if width > 0 {
			b.add(quoted.slice(from, at))
			b.add(quoted.slice(at, at+width).meaning(meaning))
			from = at + width
			at = from - 1
		}
	}
	b.add(quoted.slice(from, len(text)))
	return b.passage(), false
}

// unescape replaces each escape sequence with its meaning.
func unescape(p passage, read escapeReader) passage {
	var b passageBuilder
	from := 0
	for at := 0; at < len(p.text); {
		meaning, width := read(p.text[at:])
		if width == 0 {
			at++
			continue
		}
		b.add(p.slice(from, at))
		b.add(p.slice(at, at+width).meaning(meaning))
		at += width
		from = at
	}
	b.add(p.slice(from, len(p.text)))
	return b.passage()
}

// plainEscape reads a backslash that makes the next byte stand for itself.
func plainEscape(text string) (string, int) {
	if len(text) < 2 || text[0] != '\\' {
		return "", 0
	}
	return text[1:2], 2
}

var (
	mysqlControls = map[string]string{
		"0": "\x00", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": `\%`, "_": `\_`,
	}
	postgresControls = map[string]string{"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
	postgresNumber   = regexp.MustCompile(`^\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|U[[:xdigit:]]{8})`)
)

func mysqlEscape(text string) (string, int) {
	meaning, width := plainEscape(text)
	if control, ok := mysqlControls[meaning]; ok {
		return control, width
	}
	return meaning, width
}

// postgresEscape reads the escapes of E'…', which include those of a JSON string.
func postgresEscape(text string) (string, int) {
	meaning, width := plainEscape(text)
	if width == 0 {
		return "", 0
	}
	if control, ok := postgresControls[meaning]; ok {
		return control, width
	}
	if character, n := utf16Escape(text, `\u`); n > 0 {
		return character, n
	}
	number := postgresNumber.FindString(text)
	switch {
	case number == "":
		return meaning, width
	case meaning == "U":
		code, _ := hexAt(text, 2, 8)
		return string(code), len(number)
	case meaning == "x":
		code, _ := hexAt(text, 2, len(number)-2)
		return string([]byte{byte(code)}), len(number)
	}
	code, _ := strconv.ParseUint(number[1:], 8, 16)
	return string([]byte{byte(code)}), len(number)
}

// unicodeEscape reads the escapes of U&'…' and U&"…", which start with the mark.
func unicodeEscape(mark byte) escapeReader {
	return func(text string) (string, int) {
		if len(text) < 2 || text[0] != mark {
			return "", 0
		}
		if text[1] == mark {
			return text[:1], 2
		}
		if code, ok := hexAt(text, 2, 6); ok && text[1] == '+' {
			return string(code), 8
		}
		return utf16Escape(text, text[:1])
	}
}

// utf16Escape reads the prefix and four hex digits, and a second such escape if the two are a surrogate pair.
func utf16Escape(text, prefix string) (string, int) {
	first, ok := hexAt(text, len(prefix), 4)
	if !ok || !strings.HasPrefix(text, prefix) {
		return "", 0
	}
	width := len(prefix) + 4
	second, ok := hexAt(text, width+len(prefix), 4)
	if ok && utf16.IsSurrogate(first) && strings.HasPrefix(text[width:], prefix) {
		return string(utf16.DecodeRune(first, second)), 2 * width
	}
	return string(first), width
}

// percentEscape reads the escapes of a URL.
func percentEscape(text string) (string, int) {
	if text[0] != '%' {
		return "", 0
	}
	code, ok := hexAt(text, 1, 2)
	if !ok {
		return "", 0
	}
	return string([]byte{byte(code)}), 3
}

func hexAt(text string, at, digits int) (rune, bool) {
	if at+digits > len(text) {
		return 0, false
	}
	code, err := strconv.ParseUint(text[at:at+digits], 16, 31)
	return rune(code), err == nil
}

// joinUnicode makes one token of each of PostgreSQL's U&"…" and U&'…', with its UESCAPE clause.
func (d Dialect) joinUnicode(text string, tokens []token) []token {
	joined := tokens[:0]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		rest := text[t.end:]
		if t.key != "U" || !strings.HasPrefix(rest, `&"`) && !strings.HasPrefix(rest, "&'") {
			joined = append(joined, t)
			continue
		}
		i += 2
		t = token{kind: tokens[i].kind, start: t.start, end: tokens[i].end, escape: '\\'}
		_, i = d.adjacentStrings(text, tokens, i)
		t.end = tokens[i].end
		if i+2 < len(tokens) && tokens[i+1].key == "UESCAPE" && tokens[i+2].kind == literal {
			var mark string
			mark, i = d.adjacentStrings(text, tokens, i+2)
			t.end = tokens[i].end
			if mark != "" {
				t.escape = mark[0]
			}
		}
		joined = append(joined, t)
	}
	return joined
}

// adjacentStrings returns the value of the string at i and those that continue it, and the index of the last.
func (d Dialect) adjacentStrings(text string, tokens []token, i int) (value string, last int) {
	var b strings.Builder
	for last = i; ; last++ {
		piece, _ := d.unquote(passage{text: text}, tokens[last])
		b.WriteString(piece.text)
		if tokens[last].kind != literal || last+1 == len(tokens) || text[tokens[last+1].start] != '\'' {
			return b.String(), last
		}
	}
}
