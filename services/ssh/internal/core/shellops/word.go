package shellops

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"mvdan.cc/sh/v3/syntax"
)

// kind is what a shell makes of a piece of a word.
type kind int

const (
	literal kind = iota
	// secret is literal text that nobody may see.
	secret
	// pattern is a wildcard or a tilde, for which the shell puts the names of files.
	pattern
	// expansion is a variable or a substitution, as it is spelled.
	expansion
)

type piece struct {
	kind kind
	text []byte
}

// word is a word without its quotes and escapes.
type word []piece

func (w *word) add(kind kind, text string) {
	if last := len(*w) - 1; last >= 0 && (*w)[last].kind == kind {
		(*w)[last].text = append((*w)[last].text, text...)
		return
	}
	*w = append(*w, piece{kind: kind, text: []byte(text)})
}

func (w word) has(kind kind) bool {
	return slices.ContainsFunc(w, func(p piece) bool { return p.kind == kind })
}

// value has the word's secrets, so it is only for checks.
func (w word) value() string {
	var text []byte
	for _, p := range w {
		text = append(text, p.text...)
	}
	return string(text)
}

func (w word) spell(spellLiteral func(string) string) string {
	var text strings.Builder
	for _, p := range w {
		switch p.kind {
		case secret:
			text.WriteString(protocol.Hidden)
		case literal:
			text.WriteString(spellLiteral(string(p.text)))
		default:
			text.Write(p.text)
		}
	}
	return text.String()
}

// shown is the word without any quotes.
func (w word) shown() string { return w.spell(func(text string) string { return text }) }

// spelled is the word as operations have it: with quotes only where a shell needs them.
func (w word) spelled() string {
	if len(w) == 0 {
		return "''"
	}
	return w.spell(quote)
}

// loosely is the word as a rule that denies may have it: without quotes, and with a path in its shortest form.
func (w word) loosely() string {
	text := w.shown()
	if !strings.Contains(text, "/") || strings.Contains(text, "://") {
		return text
	}
	return path.Clean(text)
}

func spellAll(words []word, spell func(word) string) []string {
	spelled := make([]string, len(words))
	for i, w := range words {
		spelled[i] = spell(w)
	}
	return spelled
}

var (
	needsNoQuotes = regexp.MustCompile(`^[\pL\pN_@%+=:,./!^~-]+$`)
	homeTilde     = regexp.MustCompile(`(?:^|[=:])~`)
)

func quote(text string) string {
	if needsNoQuotes.MatchString(text) && !homeTilde.MatchString(text) {
		return text
	}
	quoted, _ := syntax.Quote(text, syntax.LangBash) // it fails only for NUL, which no command holds
	return quoted
}

var programName = regexp.MustCompile(`^(?:~/)?[\pL\pN_./+@:,-]+$`)

// namesProgram reports whether a command's first word says by itself which program runs.
func (w word) namesProgram() bool {
	name := w.value()
	return !w.has(secret) && !w.has(expansion) && (name == "[" || programName.MatchString(name))
}

var (
	// climbs matches a path that goes into a folder and up again, and so may leave the folder that a rule names.
	climbs = regexp.MustCompile(`(?:^|/)(?:[^/.][^/]*|\.|\.[^/.][^/]*|\.\.[^/]+)/+\.\.(?:/|$)`)
	// dotPattern matches a pattern for which some shells put "..".
	dotPattern = regexp.MustCompile(`(?:^|/)\.\.?[*?\[]`)
	// plainHome matches a tilde that stands for the home of an account.
	plainHome = regexp.MustCompile(`^~[\w.-]*(?:[/:\s;&|<>)]|$)`)
)

func (r *reader) words(words []*syntax.Word) []word {
	read := make([]word, len(words))
	for i, w := range words {
		read[i] = r.word(w)
	}
	return read
}

func (r *reader) word(written *syntax.Word) word {
	var w word
	r.addParts(&w, written.Parts, false)
	value := w.value()
	r.doubtIf(climbs.MatchString(value))
	r.doubtIf(w.has(pattern) && dotPattern.MatchString(value))
	// For =name, zsh puts the path of that program.
	r.doubtIf(r.dialect.mayBeZsh() && len(value) > 1 && value[0] == '=')
	return w
}

func (r *reader) addParts(w *word, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.addLiteral(w, part, quoted)
		case *syntax.SglQuoted:
			r.addSingleQuoted(w, part)
		case *syntax.DblQuoted:
			r.doubtIf(part.Dollar) // a catalog translates it
			r.addParts(w, part.Parts, true)
		case *syntax.ParamExp:
			w.add(expansion, inQuotes(r.variable(part, quoted), quoted))
		case *syntax.CmdSubst:
			w.add(expansion, inQuotes(r.commandSubstitution(part), quoted))
		case *syntax.ProcSubst:
			r.needsExtensions()
			w.add(expansion, r.add(part.Op.String()+r.statements(part.Stmts)+")"))
		default:
			r.unsure = true
		}
	}
}

func inQuotes(text string, quoted bool) string {
	if quoted {
		return `"` + text + `"`
	}
	return text
}

// addByte adds a byte that stands for the one at an offset in the source.
func (r *reader) addByte(w *word, kind kind, value byte, offset int) {
	for _, span := range r.secrets {
		if span.From <= offset && offset < span.To {
			kind = secret
		}
	}
	w.add(kind, string([]byte{value}))
}

func (r *reader) addLiteral(w *word, lit *syntax.Lit, quoted bool) {
	from, to := r.bounds(lit)
	r.doubtIf(strings.ReplaceAll(r.source[from:to], "\\\n", "") != lit.Value)
	for i := from; i < to; i++ {
		c := r.source[i]
		rest := r.source[i+1:]
		kind := literal
		switch {
		case c == '\\' && rest == "":
			r.unsure = true
		case c == '\\' && rest[0] == '\n':
			i++
			continue
		case c == '\\' && (!quoted || strings.Contains("$`\"\\", rest[:1])):
			i++
		case c == '$': // zsh has expansions that the parser takes for text, such as $=name
			r.doubtIf(rest != "" && !strings.Contains(" \t\n\"", rest[:1]))
		case quoted:
		case c == '{', c == '}': // braces make several words of one
			r.unsure = true
		case c == '*', c == '?', c == '[', c == ']':
			kind = pattern
		case c == '~' && (len(*w) == 0 || strings.Contains("=:", r.source[i-1:i])):
			r.doubtIf(!plainHome.MatchString(r.source[i:]))
			kind = pattern
		}
		r.addByte(w, kind, r.source[i], i)
	}
}

// escapes are those of $'…' that are read here. The others can spell any character by its number.
var escapes = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', '\\': '\\', '\'': '\'', '"': '"'}

func (r *reader) addSingleQuoted(w *word, quoted *syntax.SglQuoted) {
	from, to := r.bounds(quoted)
	if quoted.Dollar {
		r.needsExtensions()
		from++
	}
	for i := from + 1; i < to-1; i++ {
		c := r.source[i]
		if quoted.Dollar && c == '\\' {
			i++
			c = escapes[r.source[i]]
			r.doubtIf(c == 0)
		}
		r.addByte(w, literal, c, i)
	}
}

var (
	plainVariable = regexp.MustCompile(`^\$(?:[A-Za-z_]\w*|[\d?$!])$|^\$\{[A-Za-z_]\w*\}$`)
	// subscript matches what zsh takes for a part of the variable before it.
	subscript = regexp.MustCompile(`^(?:\[|:[A-Za-z&])`)
	goesOn    = regexp.MustCompile(`^['"\\]*\w`)
)

// variable is an operation of its own, because its value may be any arguments, or a secret.
// Only the plain form is read: the others can assign, or run code that is in a variable.
func (r *reader) variable(variable *syntax.ParamExp, quoted bool) string {
	from, to := r.bounds(variable)
	written := r.source[from:to]
	if !plainVariable.MatchString(written) || (r.dialect.mayBeZsh() && subscript.MatchString(r.source[to:])) {
		r.unsure = true
		return ""
	}
	name := strings.Trim(written[1:], "{}")
	spelled := r.add("$" + name)
	if !quoted && goesOn.MatchString(r.source[to:]) {
		return "${" + name + "}"
	}
	return spelled
}

// commandSubstitution is an operation of its own, because its output may be any arguments.
func (r *reader) commandSubstitution(substitution *syntax.CmdSubst) string {
	from, to := r.bounds(substitution)
	// Shells find the end of a substitution before they parse it, each in its own way.
	r.doubtIf(substitution.TempFile || substitution.ReplyVar || strings.Contains(r.source[from:to], "#"))
	if substitution.Backquotes {
		inside := r.source[from:to]
		r.doubtIf(strings.ContainsAny(inside, `\"`) || strings.Count(inside, "`") != 2)
	}
	return r.add("$(" + r.statements(substitution.Stmts) + ")")
}
