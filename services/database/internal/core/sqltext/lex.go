// Package sqltext tells what kind of statement a text is, without parsing its grammar.
// It is the first of two guards on a read; the engine's read-only mode is the second.
package sqltext

import (
	"strings"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// Engine is a family of databases that share their lexical rules.
type Engine int

// The engines. MySQL includes MariaDB.
const (
	PostgreSQL Engine = iota
	MySQL
	SQLite
)

// Dialect is an engine, with the parts of MySQL's sql_mode that change quoting.
type Dialect struct {
	Engine                                   Engine
	NoBackslashEscapes, ANSIQuotes, Brackets bool
}

type tokenKind uint8

const (
	word    tokenKind = iota // a keyword, a bare name or a number
	name                     // a quoted name
	literal                  // a string
	symbol                   // any other single byte
)

type token struct {
	kind tokenKind
	// conditional marks a token inside /*! */, which a server runs or skips according to its version.
	conditional bool
	// escape is the mark that starts an escape in U&"…" and U&'…'.
	escape     byte
	start, end int
	// key is a word in upper case, or a symbol. Quoted tokens have none, so they never pass for keywords.
	key string
}

type lexer struct {
	Dialect
	text   string
	at     int
	tokens []token
	// closeAt is the position of the */ that ends the open executable comment, or 0.
	closeAt int
	// ambiguous is set when the tokens after an executable comment depend on whether it runs.
	ambiguous bool
}

// lex never fails: an unclosed quote or comment runs to the end, and the engine reports it.
func lex(text string, d Dialect) (tokens []token, ambiguous bool) {
	l := lexer{Dialect: d, text: text, tokens: make([]token, 0, min(len(text)/4+1, 64))}
	for l.at < len(text) {
		if l.skip() {
			continue
		}
		t := token{start: l.at, conditional: l.closeAt > 0}
		t.kind = l.scan()
		t.end = l.at
		if t.kind == word || t.kind == symbol {
			t.key = upper(text[t.start:t.end])
		}
		l.tokens = append(l.tokens, t)
	}
	if d.Engine == PostgreSQL {
		l.tokens = d.joinUnicode(text, l.tokens)
	}
	return l.tokens, l.ambiguous || l.closeAt > 0
}

// upper folds ASCII only, as the engines do for keywords.
func upper(s string) string {
	var folded []byte
	for i := range len(s) {
		if 'a' <= s[i] && s[i] <= 'z' {
			if folded == nil {
				folded = []byte(s)
			}
			folded[i] -= 'a' - 'A'
		}
	}
	if folded == nil {
		return s
	}
	return string(folded)
}

const byteOrderMark = string(usertext.ByteOrderMark)

// skip passes one piece of white space or comment.
func (l *lexer) skip() bool {
	rest := l.text[l.at:]
	if l.closeAt > 0 && l.at >= l.closeAt {
		l.ambiguous = l.ambiguous || l.at > l.closeAt
		l.at = max(l.at, l.closeAt+2)
		l.closeAt = 0
		return true
	}
	switch {
	case rest[0] == ' ' || ('\t' <= rest[0] && rest[0] <= '\r'):
		l.at++
	case l.Engine == SQLite && strings.HasPrefix(rest, byteOrderMark): // a space, unless it is inside a word
		l.at += len(byteOrderMark)
	case l.startsLineComment(rest):
		ends := "\n"
		if l.Engine == PostgreSQL {
			ends = "\r\n"
		}
		l.pass(strings.IndexAny(rest, ends), 1)
	case strings.HasPrefix(rest, "/*"):
		l.blockComment(rest)
	default:
		return false
	}
	return true
}

func (l *lexer) startsLineComment(rest string) bool {
	if l.Engine != MySQL {
		return strings.HasPrefix(rest, "--")
	}
	// MySQL wants a space or a control character after the dashes, so 1--1 is a subtraction.
	after, dashes := strings.CutPrefix(rest, "--")
	return rest[0] == '#' || dashes && (after == "" || after[0] <= ' ' || after[0] == 0x7f)
}

// pass moves past a closing mark that was found n bytes ahead, or to the end if it was not.
func (l *lexer) pass(n, width int) {
	if n < 0 {
		l.at = len(l.text)
		return
	}
	l.at += n + width
}

func (l *lexer) blockComment(rest string) {
	l.ambiguous = l.ambiguous || l.closeAt > 0
	l.at += 2
	switch body := rest[2:]; {
	case l.Engine == PostgreSQL:
		for depth := 1; depth > 0 && l.at < len(l.text); l.at++ {
			if strings.HasPrefix(l.text[l.at:], "/*") {
				depth++
				l.at++
			} else if strings.HasPrefix(l.text[l.at:], "*/") {
				depth--
				l.at++
			}
		}
	case l.Engine == MySQL && !l.ambiguous && (strings.HasPrefix(body, "!") || strings.HasPrefix(body, "M!")):
		end := strings.Index(body, "*/")
		if end < 0 {
			l.ambiguous = true
			return
		}
		l.closeAt = l.at + end
		_, versioned, _ := strings.Cut(body, "!")
		l.at = len(l.text) - len(strings.TrimLeft(versioned, "0123456789"))
	default:
		l.pass(strings.Index(body, "*/"), 2)
	}
}

func (l *lexer) scan() tokenKind {
	rest := l.text[l.at:]
	escapes := l.Engine == MySQL && !l.NoBackslashEscapes
	switch c := rest[0]; {
	case c == '\'', c == '"' && l.Engine == MySQL && !l.ANSIQuotes:
		l.quoted(c, escapes)
		return literal
	case c == '"', c == '`' && l.Engine != PostgreSQL:
		l.quoted(c, false)
		return name
	case c == '[' && l.Engine == SQLite:
		l.pass(strings.IndexByte(rest, ']'), 1)
		return name
	case c == '[' && l.Brackets:
		l.quoted(']', false)
		return name
	case l.Engine == PostgreSQL && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		l.at++
		l.escapeString()
		return literal
	case c == '$' && l.Engine == PostgreSQL:
		return l.dollar(rest)
	case isWordByte(c):
		for l.at < len(l.text) && isWordByte(l.text[l.at]) {
			l.at++
		}
		return word
	}
	l.at++
	return symbol
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

// quoted passes a quoted text, in which a doubled closing mark stands for itself.
func (l *lexer) quoted(closing byte, escapes bool) {
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && escapes, c == closing && l.at+1 < len(l.text) && l.text[l.at+1] == closing:
			l.at++
		case c == closing:
			l.at++
			return
		}
	}
	l.at = len(l.text)
}

// escapeString passes E'…' and the quoted pieces on later lines that continue it, escapes included.
func (l *lexer) escapeString() {
	for {
		l.quoted('\'', true)
		end := l.at
		for l.at < len(l.text) && l.text[l.at] != '/' && l.skip() {
			continue
		}
		if !strings.HasPrefix(l.text[l.at:], "'") || !strings.ContainsAny(l.text[end:l.at], "\r\n") {
			l.at = end
			return
		}
	}
}

// dollar passes a $tag$ string, or the $ of a parameter.
func (l *lexer) dollar(rest string) tokenKind {
	n := 1
	for n < len(rest) && rest[n] != '$' && isWordByte(rest[n]) {
		n++
	}
	if n == len(rest) || rest[n] != '$' || ('0' <= rest[1] && rest[1] <= '9') {
		l.at++
		return symbol
	}
	tag := rest[:n+1]
	l.at += len(tag)
	l.pass(strings.Index(rest[len(tag):], tag), len(tag))
	return literal
}
