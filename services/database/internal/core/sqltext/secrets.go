package sqltext

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

const (
	// maxDepth bounds how far statements in strings, and calls in calls, are followed.
	maxDepth = 16
	// maxCopiedBytes bounds the text that parameters and format() may repeat.
	maxCopiedBytes = 16 << 20
	// maxStepsPerToken bounds the search of a text that would make it go over the same tokens again and again.
	// Such a text is hidden whole, and refused.
	maxStepsPerToken = 500
)

// Why a statement with a secret may not run. Whoever approves it does not see the secret, so it must be mere data.
var (
	errSecretMayRun = errors.New("the statement holds a password, which approvals do not show, and also builds code " +
		"that the password could be part of; nothing was run. Set the password in a plain statement of its own, " +
		"or pass it to EXECUTE with USING or format('%L')")
	errSecretQuoting = errors.New("syntax error: a password must stand in single quotes, with each quote in it " +
		"doubled; nothing was run")
	errIntricate    = errors.New("the statement is too intricate to search for passwords; nothing was run")
	errSecretExtent = errors.New("where the password ends depends on the server's sql_mode or version; nothing was " +
		"run. Write strings in single quotes and names in backticks, with no backslash before a quote")
)

// Secrets is a statement and its parameters, with a mark in the place of each password or key.
type Secrets struct {
	SQL    string
	Params []json.RawMessage
	// Written has each hidden text as it stood in the call. It is empty if the call holds no secret.
	Written []string
	// Spellings has the values of those that were escaped, or written in pieces.
	Spellings []string
}

// HideSecrets finds secrets by the words around them. It takes any text, and needs no server.
// Run a statement only if CheckSecrets passes it.
func HideSecrets(sql string, params []json.RawMessage, engine Engine, mark string) Secrets {
	call := newCall(sql, params)
	found := call.search(likelyDialect(sql, engine))
	if len(found.spans) == 0 {
		return Secrets{SQL: sql, Params: params}
	}
	hidden := Secrets{Params: slices.Clone(params)}
	spans := found.spans
	for i, source := range call {
		var text strings.Builder
		from := 0
		for len(spans) > 0 && int(spans[0].start) < source.base+len(source.text) {
			start := int(spans[0].start) - source.base
			end := int(spans[0].end) - source.base
			text.WriteString(source.text[from:start] + mark)
			hidden.Written = append(hidden.Written, source.text[start:end])
			from = end
			spans = spans[1:]
		}
		text.WriteString(source.text[from:])
		if i == 0 {
			hidden.SQL = text.String()
		} else if from > 0 {
			hidden.Params[i-1] = paramLike(params[i-1], text.String())
		}
	}
	hidden.Written = distinct(hidden.Written)
	hidden.Spellings = slices.DeleteFunc(distinct(found.values), func(value string) bool {
		_, written := slices.BinarySearch(hidden.Written, value)
		return written
	})
	return hidden
}

// CheckSecrets refuses a statement in which the server could take for code what HideSecrets hides.
func CheckSecrets(sql string, params []json.RawMessage, d Dialect) error {
	call := newCall(sql, params)
	likely := likelyDialect(sql, d.Engine)
	shown := call.search(likely)
	if len(shown.spans) == 0 {
		return nil
	}
	if d == likely || shown.doubt != nil {
		return shown.doubt
	}
	actual := call.search(d)
	if !slices.Equal(shown.spans, actual.spans) {
		return errSecretExtent
	}
	return actual.doubt
}

// likelyDialect is the engine's default, unless only a server without backslash escapes could read the text.
func likelyDialect(sql string, engine Engine) Dialect {
	usual := Dialect{Engine: engine}
	if engine != MySQL || !strings.Contains(sql, `\`) {
		return usual
	}
	other := Dialect{Engine: engine, NoBackslashEscapes: true}
	if usual.leavesQuoteOpen(sql) && !other.leavesQuoteOpen(sql) {
		return other
	}
	return usual
}

func (d Dialect) leavesQuoteOpen(sql string) bool {
	tokens, _ := lex(sql, d)
	return d.endsOpen(sql, tokens)
}

// endsOpen reports whether the last token is a string without its closing quote.
func (d Dialect) endsOpen(sql string, tokens []token) bool {
	if len(tokens) == 0 || tokens[len(tokens)-1].kind != literal {
		return false
	}
	_, closed := d.unquote(passage{text: sql}, tokens[len(tokens)-1])
	return !closed
}

// call is a statement, followed by the text of each parameter.
type call []passage

func newCall(sql string, params []json.RawMessage) call {
	c := call{{text: sql}}
	for i, raw := range params {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		// The gap keeps a span from running on into the next parameter.
		c = append(c, passage{text: text, base: c[i].base + len(c[i].text) + 1})
	}
	return c
}

// paramLike makes a parameter of the text. A list or an object stays one if the text is still JSON.
func paramLike(original json.RawMessage, text string) json.RawMessage {
	if !strings.HasPrefix(string(original), `"`) && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

// findings is what a search of a call has found.
type findings struct {
	// spans is where the secrets were written, and values is what they are.
	spans  []span
	values []string
	// code is where the words of statements inside strings were written.
	code []span
	// doubt says why a secret might be more than data.
	doubt  error
	copied int
}

func (c call) search(d Dialect) *findings {
	f := &findings{}
	statement := c[0]
	if rest, marked := strings.CutPrefix(statement.text, string(usertext.ByteOrderMark)); marked {
		statement = statement.slice(len(statement.text)-len(rest), len(statement.text))
	}
	newScan(f, d, statement, c[1:], 0, true).run()
	f.spans = merged(f.spans)
	for _, word := range f.code {
		i, _ := slices.BinarySearchFunc(f.spans, word.start+1, func(s span, end int32) int {
			return cmp.Compare(s.end, end)
		})
		if i < len(f.spans) && f.spans[i].start < word.end {
			f.suspect(errSecretMayRun)
		}
	}
	return f
}

func (f *findings) hide(value passage) {
	if value.text == "" {
		return
	}
	f.spans = append(f.spans, value.spans()...)
	if !strings.Contains(value.text, unknown) {
		f.values = append(f.values, value.text)
	}
}

func (f *findings) suspect(reason error) {
	if f.doubt == nil {
		f.doubt = reason
	}
}

// repeat counts a passage that is used once more. Past the limit, it is unknown.
func (f *findings) repeat(p passage) passage {
	f.copied += len(p.text)
	if f.copied > maxCopiedBytes {
		f.suspect(errSecretMayRun)
		return invented(unknown)
	}
	return p
}

// merged sorts the spans, and joins those that touch.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var joined []span
	for _, s := range spans {
		last := len(joined) - 1
		if last >= 0 && joined[last].continues(s) {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
