package core

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Limits of names and passwords.
const (
	MinPassword      = 8
	maxPasswordBytes = 1024
	maxUsername      = 64
	// maxMarks is how many combining marks one letter of a name may have. Burmese needs the most.
	maxMarks = 6
)

// NormalUsername is the form in which names are stored and compared: lower case, and composed (NFC),
// so that it does not matter how a keyboard spells an accent.
func NormalUsername(name string) string {
	composed := norm.NFC.String(Trim(name))
	return foldSpelling(composed)
}

// CheckUsername reports why a normal name cannot be used.
func CheckUsername(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxUsername || !isLegible(name) {
		return NewError(Invalid, "user.bad_name", maxUsername)
	}
	return nil
}

// isLegible reports whether a name has only letters with their marks, digits and a few signs, all of which show.
func isLegible(name string) bool {
	var base rune
	var marks []rune
	for _, r := range norm.NFD.String(name) {
		switch {
		case unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
			return false // letters and marks that are drawn as nothing
		case unicode.In(r, unicode.Mn, unicode.Mc):
			if !unicode.IsLetter(base) || isOverlaid(r, base, marks) || len(marks) == maxMarks {
				return false
			}
			marks = append(marks, r)
		case unicode.IsLetter(r), unicode.IsDigit(r), strings.ContainsRune("._-@+", r):
			base = r
			marks = nil
		default:
			return false
		}
	}
	return true
}

// isOverlaid reports whether a mark would be drawn over something that the letter has already:
// a second copy of a mark over the first, or a dot above an i over its own.
func isOverlaid(mark, letter rune, earlierMarks []rune) bool {
	const dotAbove = '\u0307'
	if mark == dotAbove && unicode.Is(unicode.Soft_Dotted, letter) {
		return true
	}
	return slices.Contains(earlierMarks, mark)
}

// CheckPassword reports why a new password cannot be used.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword || len(password) > maxPasswordBytes {
		return NewError(Invalid, "user.bad_password", MinPassword, maxPasswordBytes)
	}
	return nil
}
