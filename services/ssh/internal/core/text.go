package core

import (
	"strings"
	"unicode/utf8"
)

// Fit returns the longest start of data, as valid UTF-8, that has at most maxBytes, and at
// most maxJSON once escaped. It cuts no character; a byte that is not UTF-8 becomes U+FFFD.
// Used is how much of data that is, and cost its escaped size.
func Fit(data []byte, maxBytes, maxJSON int) (text string, used, cost int) {
	var out strings.Builder
	out.Grow(min(len(data), maxBytes))
	for used < len(data) {
		r, size := utf8.DecodeRune(data[used:])
		width, escaped := utf8.RuneLen(r), jsonSize(r)
		if out.Len()+width > maxBytes || cost+escaped > maxJSON {
			break
		}
		out.WriteRune(r)
		used += size
		cost += escaped
	}
	return out.String(), used, cost
}

// Gap stands where output was left out.
const Gap = "\n[… output left out …]\n"

// FitEnd is Fit for the longest end of data.
func FitEnd(data []byte, maxBytes, maxJSON int) (text string, used, cost int) {
	size := 0
	for used < len(data) {
		r, length := utf8.DecodeLastRune(data[:len(data)-used])
		if size+utf8.RuneLen(r) > maxBytes || cost+jsonSize(r) > maxJSON {
			break
		}
		used += length
		size += utf8.RuneLen(r)
		cost += jsonSize(r)
	}
	return string([]rune(string(data[len(data)-used:]))), used, cost
}

// FitBoth returns the start of head, a Gap and the end of tail, within the limits of Fit.
// Used is how much of the two that holds.
func FitBoth(head, tail []byte, maxBytes, maxJSON int) (text string, used, cost int) {
	gap, _, gapCost := Fit([]byte(Gap), maxBytes, maxJSON)
	maxBytes -= len(gap)
	maxJSON -= gapCost
	start, startUsed, startCost := Fit(head, maxBytes/2, maxJSON/2)
	end, endUsed, endCost := FitEnd(tail, maxBytes-len(start), maxJSON-startCost)
	return start + gap + end, startUsed + endUsed, startCost + gapCost + endCost
}

// jsonSize is the most that any encoder on the way makes of a character.
func jsonSize(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
		return 2
	case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029':
		return 6
	}
	return utf8.RuneLen(r)
}
