// Package phrase translates a finished English text, such as a connector's reason or a call's error, by the
// formats that it was made from. Any layer may import it.
package phrase

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// maxPieces bounds how finely a text is split.
const maxPieces = 12

var (
	separator      = regexp.MustCompile(`[:;] `)
	wideSeparators = strings.NewReplacer(": ", "：", "; ", "；")
	// blank is a verb of fmt, with the number of its argument if it names one.
	blank = regexp.MustCompile(`%(?:\.\d+)?(?:\[(\d)\])?[dqsv]`)
)

// filling matches what stands in a blank: any text without a separator.
const filling = `((?:[^:;]|[:;]\S)+?)`

// Translate puts a text into Chinese by a Card's translations, and failing those by the host's own, which may be nil.
// A text that was put together, such as "no link: timed out", is split at ": " and "; ".
// The longest run of pieces that is known is translated first, and a piece that is not known stays as it is.
func Translate(card, host map[string]string, text string) string {
	lookup := func(part string) (string, bool) {
		if part != text && !strings.Contains(part, " ") {
			return part, false // a lone word may be the name of a column, and also the label of a field
		}
		if translated, known := Lookup(card, part); known {
			return translated, true
		}
		return find(host, card, part)
	}
	// Each piece runs from the end of one separator to the start of the next.
	ends := append(separator.FindAllStringIndex(text, maxPieces-1), []int{len(text), len(text)})
	var out strings.Builder
	start := 0
	for len(ends) > 0 {
		last := len(ends) - 1
		translated, known := lookup(text[start:ends[last][0]])
		for !known && last > 0 {
			last--
			translated, known = lookup(text[start:ends[last][0]])
		}
		after := text[ends[last][0]:ends[last][1]]
		if known {
			after = wideSeparators.Replace(after)
		}
		out.WriteString(translated + after)
		start = ends[last][1]
		ends = ends[last+1:]
	}
	return out.String()
}

// Lookup translates a text by its exact key, or else by the longest key with blanks that fits it:
// "Acme answered HTTP %s" fits "Acme answered HTTP 502". A blank never spans ": " or "; ".
func Lookup(translations map[string]string, text string) (translated string, known bool) {
	return find(translations, nil, text)
}

// find is Lookup. What stands in a blank is copied, unless labels has it, as a Card has the labels of its fields.
func find(translations, labels map[string]string, text string) (translated string, known bool) {
	if exact := translations[text]; exact != "" {
		return exact, true
	}
	best := ""
	var fillings []string
	for key, translation := range translations {
		better := len(key) > len(best) || (len(key) == len(best) && key < best)
		if !better || translation == "" {
			continue
		}
		if found := fit(key, text); found != nil {
			best = key
			fillings = found
		}
	}
	if best == "" {
		return text, false
	}
	return fill(translations[best], fillings, labels), true
}

// fit returns what stands in the blanks of a key, or nil if the text was not made from it.
func fit(key, text string) []string {
	start, _, hasBlank := strings.Cut(key, "%")
	if !hasBlank || !strings.HasPrefix(text, start) {
		return nil
	}
	parts := blank.Split(key, -1)
	for i, part := range parts {
		if !strings.Contains(text, part) {
			return nil
		}
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern, err := regexp.Compile("^" + strings.Join(parts, filling) + "$")
	if err != nil {
		return nil
	}
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return match[1:]
}

func fill(translation string, fillings []string, labels map[string]string) string {
	argument := 0
	return blank.ReplaceAllStringFunc(translation, func(verb string) string {
		argument++
		if number, err := strconv.Atoi(blank.FindStringSubmatch(verb)[1]); err == nil {
			argument = number
		}
		if argument < 1 || argument > len(fillings) {
			return verb
		}
		found := fillings[argument-1]
		return cmp.Or(labels[found], found)
	})
}
