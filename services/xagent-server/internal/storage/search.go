package storage

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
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
		return "", nil, core.Errorf(core.Invalid, "a search has at most %d words and %d characters",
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
		args = append(args, pattern(word))
		conditions = append(conditions, fmt.Sprintf("(%s) %s $%d", text, operator, len(args)))
	}
	return "(" + strings.Join(conditions, " AND ") + ")", args, nil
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
