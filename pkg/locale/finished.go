package locale

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/phrase"
)

// A text that crosses the wire, or is stored, has lost its code: it is finished English.
// This file translates such texts, by matching them against a catalog's English.

// minFixedText keeps a format that is mostly blanks, such as "Connect %s", from matching what a target said.
const minFixedText = 15

var (
	blank = regexp.MustCompile(`%[^a-z]*[a-z]`)
	// lastCause is the end of a format that passes on another reason, which is matched as a piece of its own.
	lastCause = regexp.MustCompile(`(: |：)%[sv]$`)
)

// Translations returns the catalog, with those that it includes, in the form of a Card's translations.
// A host finds a reason by its format, but a title or a label only by its exact words. So where a text of the
// Card itself has blanks, pass it as filled.
func (c *Catalog) Translations(filled ...Text) map[string]map[string]string {
	chinese := c.englishToChinese()
	for _, text := range filled {
		chinese[text.In(English)] = text.In(Chinese)
	}
	return map[string]map[string]string{Chinese: chinese}
}

// TranslationsOf is Translations for the codes of one subject, such as "card". It suits a catalog that holds
// much more than a Card needs.
func (c *Catalog) TranslationsOf(subject string) map[string]map[string]string {
	entries := c.Entries()
	maps.DeleteFunc(entries, func(code Code, _ Entry) bool {
		return !strings.HasPrefix(string(code), subject+".")
	})
	return map[string]map[string]string{Chinese: byEnglish(entries)}
}

// Translate puts finished English into a language, piece by piece. It tries a Card's translations into that
// language, which may be nil, and then the catalog. What neither knows stays as it is.
func (c *Catalog) Translate(language string, card map[string]string, finished string) string {
	if language != Chinese {
		return finished
	}
	return phrase.Translate(card, c.phrases(), finished)
}

func (c *Catalog) englishToChinese() map[string]string {
	chinese := map[string]string{}
	for _, included := range c.included {
		maps.Copy(chinese, included.englishToChinese())
	}
	maps.Copy(chinese, byEnglish(c.loaded().entries))
	return chinese
}

func byEnglish(entries map[Code]Entry) map[string]string {
	chinese := map[string]string{}
	// The order is fixed, so that two codes with the same English always give the same Card.
	for _, code := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[code]
		chinese[entry.English.Other] = entry.Chinese.Other
		if entry.English.One != "" {
			chinese[entry.English.One] = entry.Chinese.Other
		}
	}
	dropLastCauses(chinese)
	return chinese
}

// dropLastCauses turns "cannot connect: %v" into "cannot connect", because a cause may have several pieces.
func dropLastCauses(chinese map[string]string) {
	for _, format := range slices.Sorted(maps.Keys(chinese)) {
		translation := chinese[format]
		if !lastCause.MatchString(format) || !lastCause.MatchString(translation) {
			continue
		}
		delete(chinese, format)
		opening := lastCause.ReplaceAllString(format, "")
		if chinese[opening] == "" {
			chinese[opening] = lastCause.ReplaceAllString(translation, "")
		}
	}
}

func (c *Catalog) distinctivePhrases() map[string]string {
	phrases := c.englishToChinese()
	maps.DeleteFunc(phrases, func(format, _ string) bool {
		fixed := blank.ReplaceAllString(format, "")
		return fixed != format && len(fixed) < minFixedText
	})
	return phrases
}
