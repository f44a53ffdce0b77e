package core

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	fullWidthSpace = '\u3000'
	blankBraille   = '\u2800'
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	asText         = '\ufe0e'
	asEmoji        = '\ufe0f'
	keycap         = '\u20e3'
	blackFlag      = '\U0001f3f4'
)

// regionalFlag matches the flags of England, Scotland and Wales, which are spelled in invisible tags.
// Any other run of tags is a hidden text.
var regionalFlag = regexp.MustCompile(`^\x{1f3f4}\x{e0067}\x{e0062}` +
	`(\x{e0065}\x{e006e}\x{e0067}|\x{e0073}\x{e0063}\x{e0074}|\x{e0077}\x{e006c}\x{e0073})\x{e007f}`)

// joiningScripts use the joiner and the non-joiner in ordinary spelling.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Bengali, unicode.Devanagari, unicode.Gujarati, unicode.Gurmukhi, unicode.Kannada,
	unicode.Malayalam, unicode.Oriya, unicode.Sinhala, unicode.Tamil, unicode.Telugu,
}

// HiddenCharacters yields, with its offset, each character that a reader would not see, would take for a plain
// space, or that changes the order of the text around it. It leaves out those that are part of something
// visible, such as the joiners inside the emoji of a family.
func HiddenCharacters(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		// before is the last character that was seen, and marked says whether an invisible one has followed it.
		var before rune
		marked := false
		for at := 0; at < len(text); {
			character, size := utf8.DecodeRuneInString(text[at:])
			after, _ := utf8.DecodeRuneInString(text[at+size:])
			switch {
			case character == blackFlag:
				size = max(size, len(regionalFlag.FindString(text[at:])))
				before = character
				marked = false
			case isVisible(character):
				before = character
				marked = false
			case !marked && isVariant(before, character, after):
				marked = true
			case joins(before, character, after):
				marked = true
			default:
				if !yield(at, character) {
					return
				}
				before = 0
			}
			at += size
		}
	}
}

// HidesCharacters reports whether HiddenCharacters finds anything in a text.
func HidesCharacters(text string) bool {
	for range HiddenCharacters(text) {
		return true
	}
	return false
}

func isVisible(r rune) bool {
	switch {
	case r == '\n', r == '\t', r == fullWidthSpace:
		return true
	case r == blankBraille, unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return false
	case r >= 0x1fa70 && r <= 0x1faff, r >= 0x2ebf0 && r <= 0x2ee5f, r >= 0x323b0 && r <= 0x3347f:
		return true // emoji and Chinese characters that are newer than Go's tables
	}
	return unicode.IsPrint(r)
}

func isEmoji(r rune) bool {
	if r >= 0x1f000 && r <= 0x1faff {
		return true
	}
	isOlderSymbol := r >= 0x2000 && r <= 0x3299 && r != blankBraille && unicode.IsSymbol(r)
	return isOlderSymbol || strings.ContainsRune("©®‼⁉ℹ〰〽", r)
}

// isVariant reports whether a selector chooses the look of the emoji or the Chinese character before it.
func isVariant(before, selector, after rune) bool {
	switch {
	case selector == asEmoji && after == keycap:
		return strings.ContainsRune("0123456789#*", before)
	case selector == asEmoji, selector == asText:
		return isEmoji(before)
	}
	return unicode.Is(unicode.Variation_Selector, selector) && unicode.Is(unicode.Han, before)
}

// joins reports whether a character decides how the two around it are drawn together.
func joins(before, character, after rune) bool {
	if character == joiner && isEmoji(before) && isEmoji(after) {
		return true
	}
	if character != joiner && character != nonJoiner {
		return false
	}
	return unicode.In(before, joiningScripts...) && unicode.In(after, joiningScripts...) && isVisible(after)
}
