package core

import (
	"regexp"
	"slices"
	"strings"
)

// operationPattern is a rule's Operation, ready for matching.
//
// One that allows is read narrowly: `ls -r` is not `ls -R`, and `cat /log/*` is not `cat /log/a /etc/shadow`.
// One that asks or denies is read widely: letter case and spacing do not count, and `rm` also matches `rm -rf x`.
type operationPattern struct {
	globs []operationGlob
	wide  bool
}

var (
	// leadingCapitals finds keywords, as people write them in "DROP TABLE old".
	leadingCapitals = regexp.MustCompile(`^([A-Z][A-Z_]+( |$))+`)
	// leadingSymbols finds a sign that was typed without the space after it, as in ">out.txt" and "2>log".
	leadingSymbols = regexp.MustCompile(`^(\d?\p{Sm}+)([^\p{Sm} ])`)
)

func parseOperationPattern(pattern string, action Action) operationPattern {
	p := operationPattern{wide: action != Allow}
	for _, typed := range operationAlternatives(pattern) {
		for _, spelling := range p.spellings(typed) {
			p.globs = append(p.globs, parseOperationGlob(spelling, p.wide))
		}
	}
	return p
}

// spellings lists the ways to read one alternative.
func (p operationPattern) spellings(typed string) []string {
	tidy := leadingSymbols.ReplaceAllString(singleSpaced(typed), "$1 $2")
	all := []string{typed, tidy, leadingCapitals.ReplaceAllStringFunc(tidy, strings.ToLower)}
	if p.wide {
		all = []string{foldOperation(typed), foldOperation(tidy)}
	}
	all = slices.Compact(all)
	for _, spelling := range all {
		bare, hasWildcard := strings.CutSuffix(spelling, " *")
		switch {
		case hasWildcard:
			all = append(all, bare)
		case p.wide:
			all = append(all, spelling+" *")
		}
	}
	return all
}

func (p operationPattern) matches(operation string) bool {
	if p.wide {
		operation = foldOperation(operation)
	}
	return slices.ContainsFunc(p.globs, func(g operationGlob) bool { return g.matches(operation) })
}

// matchesAllOf reports whether the pattern matches whatever one of another pattern's globs does.
func (p operationPattern) matchesAllOf(g operationGlob) bool {
	return !slices.ContainsFunc(g.examples(), func(example string) bool { return !p.matches(example) })
}

// coversOperations reports whether one rule's Operation matches all that another's does.
func coversOperations(outer, inner rankedRule) bool {
	if outer.Operation == "" || inner.Operation == "" {
		return outer.Operation == ""
	}
	escapes := func(g operationGlob) bool { return !outer.operations.matchesAllOf(g) }
	if slices.ContainsFunc(inner.operations.globs, escapes) {
		return false
	}
	// An allow of `ls -r` does not cover a deny of `ls -R`, though that is read as `ls -r` too.
	hasOtherCase := func(typed string) bool {
		return !slices.ContainsFunc(parseOperationPattern(typed, Allow).globs, outer.operations.matchesAllOf)
	}
	return !slices.ContainsFunc(operationAlternatives(inner.Operation), hasOtherCase)
}

// shareOperations reports whether an alternative of one rule's Operation lies within the other's.
func shareOperations(a, b rankedRule) bool {
	if a.Operation == "" || b.Operation == "" {
		return true
	}
	return slices.ContainsFunc(a.operations.globs, b.operations.matchesAllOf) ||
		slices.ContainsFunc(b.operations.globs, a.operations.matchesAllOf)
}

// spellsOutOperation reports whether an alternative without a wildcard is the operation.
func spellsOutOperation(pattern, operation string) bool {
	var narrow operationPattern
	for _, typed := range operationAlternatives(pattern) {
		if len(splitAtWildcards(typed)) > 1 {
			continue
		}
		for _, spelling := range narrow.spellings(typed) {
			if splitAtWildcards(spelling)[0] == operation {
				return true
			}
		}
	}
	return false
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func foldOperation(text string) string { return foldSpelling(singleSpaced(text)) }

// operationAlternatives splits a pattern at the commas that have no backslash. It leaves out empty alternatives.
func operationAlternatives(pattern string) []string {
	var all []string
	for _, piece := range splitUnescaped(pattern, ",，") {
		if trimmed := strings.TrimSpace(piece); trimmed != "" {
			all = append(all, trimmed)
		}
	}
	return all
}

// splitAtWildcards returns the literal texts before, between and after the wildcards of one alternative.
func splitAtWildcards(alternative string) []string {
	parts := splitUnescaped(alternative, "*")
	for i, part := range parts {
		parts[i] = operationUnescaper.Replace(part)
	}
	return parts
}

// splitUnescaped splits a text at each of the separators that has no backslash. The pieces keep their backslashes.
func splitUnescaped(text, separators string) []string {
	var pieces []string
	start := 0
	escaped := false
	for i, r := range text {
		if !escaped && strings.ContainsRune(separators, r) {
			pieces = append(pieces, text[start:i])
			start = i + len(string(r))
		}
		escaped = !escaped && r == '\\'
	}
	return append(pieces, text[start:])
}

var (
	operationEscaper   = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `,`, `\,`, `，`, `\，`)
	operationUnescaper = strings.NewReplacer(`\\`, `\`, `\*`, `*`, `\,`, `,`, `\，`, `，`)
)

// ExactOperations writes the pattern that has these operations, and no wildcard.
func ExactOperations(operations []string) string {
	escaped := make([]string, len(operations))
	for i, operation := range operations {
		escaped[i] = operationEscaper.Replace(operation)
	}
	return strings.Join(escaped, ", ")
}
