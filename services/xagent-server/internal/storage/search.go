package storage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"golang.org/x/text/unicode/norm"
)

// Limits of a search.
const (
	maxSearchCharacters = 500
	maxSearchWords      = 32
)

// search returns a condition for the rows that hold every word of a query, in any of the columns,
// and args with the condition's arguments added. A query without words matches every row.
//
// Case is ignored in every script, and no character of the query has a special meaning. LIKE and
// lower() cannot do that: SQLite's know only ASCII, and PostgreSQL's depend on the database's locale.
// So the pattern lists the cases of each letter.
func (r Reader) search(query string, args []any, columns ...string) (string, []any, error) {
	words := strings.Fields(core.Storable(core.Trim(query)))
	if len(words) > maxSearchWords || utf8.RuneCountInString(query) > maxSearchCharacters {
		return "", nil, core.NewError(core.Invalid, "request.search_too_long",
			maxSearchWords, maxSearchCharacters)
	}
	if len(words) == 0 {
		return "TRUE", args, nil
	}
	operator, pattern := "GLOB", globPattern
	if r.store.Postgres() {
		operator, pattern = "~", regexpPattern
	}
	text := strings.Join(columns, " || ' ' || ")
	var conditions []string
	for _, word := range words {
		var either []string
		for _, spelling := range spellingsOf(word) {
			args = append(args, pattern(spelling))
			either = append(either, fmt.Sprintf("(%s) %s $%d", text, operator, len(args)))
		}
		conditions = append(conditions, "("+strings.Join(either, " OR ")+")")
	}
	return "(" + strings.Join(conditions, " AND ") + ")", args, nil
}

// spellingsOf lists the ways in which a word may be stored: as typed, with its accents composed,
// and with the escapes that many programs write for every character past ASCII in a call's JSON.
func spellingsOf(word string) []string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(word)) {
		if unit < utf8.RuneSelf {
			escaped.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return slices.Compact([]string{word, norm.NFC.String(word), escaped.String()})
}

// globPattern is SQLite's pattern for a word: "a*" gives "*[aA][*]*".
func globPattern(word string) string {
	var pattern strings.Builder
	for _, character := range word {
		cases := casesOf(character)
		if len(cases) > 1 || strings.ContainsRune("*?[", character) {
			pattern.WriteString("[" + string(cases) + "]")
		} else {
			pattern.WriteRune(character)
		}
	}
	return "*" + pattern.String() + "*"
}

// regexpPattern is PostgreSQL's pattern for a word: "a*" gives `[aA]\*`.
func regexpPattern(word string) string {
	var pattern strings.Builder
	for _, character := range word {
		cases := casesOf(character)
		if len(cases) > 1 {
			pattern.WriteString("[" + string(cases) + "]")
		} else {
			pattern.WriteString(regexp.QuoteMeta(string(character)))
		}
	}
	return pattern.String()
}

// casesOf returns a character and its other cases.
func casesOf(character rune) []rune {
	cases := []rune{character}
	for other := unicode.SimpleFold(character); other != character; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}
