package core

import (
	"slices"
	"strings"
	"unicode"
)

// operationGlob is one way to read an alternative of an operationPattern.
type operationGlob struct {
	// parts has the literal texts between the wildcards.
	parts []string
	// words has the same for each word. It is nil in a wide pattern, whose wildcards all match across words.
	words [][]string
}

func parseOperationGlob(spelling string, wide bool) operationGlob {
	g := operationGlob{parts: splitAtWildcards(spelling)}
	if !wide {
		for word := range strings.SplitSeq(spelling, " ") {
			g.words = append(g.words, splitAtWildcards(word))
		}
	}
	return g
}

func (g operationGlob) matches(operation string) bool {
	return globParts(g.parts, operation) && (g.words == nil || g.matchesWords(strings.Split(operation, " ")))
}

// matchesWords lets a wildcard that stands alone match one word or more, and keeps any other within its word.
func (g operationGlob) matchesWords(words []string) bool {
	// fits[n] says whether the glob's words so far match the first n words.
	fits := make([]bool, len(words)+1)
	fits[0] = true
	for _, parts := range g.words {
		next := make([]bool, len(fits))
		for n, word := range words {
			if isLoneWildcard(parts) {
				next[n+1] = fits[n] || next[n]
			} else {
				next[n+1] = fits[n] && matchesWord(parts, word)
			}
		}
		fits = next
	}
	return fits[len(words)]
}

func isLoneWildcard(parts []string) bool { return slices.Equal(parts, []string{"", ""}) }

// matchesWord keeps a wildcard from matching a tab or a line break, which part words too.
func matchesWord(parts []string, word string) bool {
	if len(parts) > 1 && strings.ContainsFunc(word, unicode.IsSpace) {
		return false
	}
	return globParts(parts, word)
}

// examples returns operations that stand for all that the glob matches. What fills their wildcards is matched only by
// a wildcard that reaches as far.
func (g operationGlob) examples() []string {
	const (
		anyWord  = "\x00"
		anyWords = anyWord + " " + anyWord
	)
	shortest := strings.Join(g.parts, anyWord)
	switch {
	case len(g.parts) == 1:
		return []string{shortest}
	case g.words == nil:
		return []string{shortest, strings.Join(g.parts, anyWords)}
	}
	words := make([]string, len(g.words))
	for i, parts := range g.words {
		words[i] = strings.Join(parts, anyWord)
		if isLoneWildcard(parts) {
			words[i] = anyWords
		}
	}
	return []string{shortest, strings.Join(words, " ")}
}
