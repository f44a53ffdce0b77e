package core

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// matches reports whether a text fits a rule's pattern, such as "db_*, ssh_exec". An empty pattern fits any text.
func matches(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	text = foldSpelling(text)
	for _, alternative := range alternatives(foldSpelling(pattern)) {
		if glob(alternative, text) {
			return true
		}
	}
	return false
}

func matchesAny(pattern string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return matches(pattern, text) })
}

// spellsOut reports whether one of a pattern's alternatives is the text itself.
func spellsOut(pattern, text string) bool {
	return slices.ContainsFunc(alternatives(pattern), func(one string) bool { return strings.EqualFold(one, text) })
}

// covers reports whether one pattern matches all that another does. A * in the inner one needs a * to match it.
func covers(outer, inner string) bool {
	if inner == "" {
		inner = "*"
	}
	for _, alternative := range alternatives(inner) {
		if !matches(outer, alternative) {
			return false
		}
	}
	return true
}

// foldSpelling removes the differences of letter case, and those between the two spellings that some letters have
// in Unicode.
func foldSpelling(text string) string { return norm.NFC.String(strings.ToLower(text)) }

// alternatives splits a pattern at its commas.
func alternatives(pattern string) []string {
	all := strings.FieldsFunc(pattern, func(r rune) bool { return r == ',' || r == '，' })
	for i, alternative := range all {
		all[i] = strings.TrimSpace(alternative)
	}
	return all
}

// glob matches a whole text against a pattern in which only * is special. With path.Match, a * would stop at a
// slash, and ? [ and \ would be special too.
func glob(pattern, text string) bool { return globParts(strings.Split(pattern, "*"), text) }

// globParts is glob for a pattern that is split at its wildcards.
func globParts(parts []string, text string) bool {
	if len(parts) == 1 {
		return text == parts[0]
	}
	last := len(parts) - 1
	rest, found := strings.CutPrefix(text, parts[0])
	if !found {
		return false
	}
	for _, part := range parts[1:last] {
		_, rest, found = strings.Cut(rest, part)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[last])
}
