// Package phrase looks a piece of a connector's reason up in its Card's translations. Any layer may import it.
package phrase

import "strings"

// blank stands, in a key and in its translation, for a number, a name or an address.
const blank = "%s"

// Lookup translates a text by its exact key, or else by the longest key with one blank that fits it:
// "Acme answered HTTP %s" fits "Acme answered HTTP 502". A blank never spans ": " or "; ".
func Lookup(translations map[string]string, text string) (translated string, known bool) {
	if exact := translations[text]; exact != "" {
		return exact, true
	}
	best := ""
	translated = text
	for key, translation := range translations {
		filling, fits := fit(key, text)
		better := len(key) > len(best) || (len(key) == len(best) && key < best)
		if fits && better && translation != "" {
			best = key
			translated = strings.Replace(translation, blank, filling, 1)
		}
	}
	return translated, best != ""
}

func fit(key, text string) (filling string, fits bool) {
	before, after, hasBlank := strings.Cut(key, blank)
	rest, starts := strings.CutPrefix(text, before)
	filling, ends := strings.CutSuffix(rest, after)
	spans := strings.Contains(filling, ": ") || strings.Contains(filling, "; ")
	return filling, hasBlank && starts && ends && filling != "" && !spans
}
