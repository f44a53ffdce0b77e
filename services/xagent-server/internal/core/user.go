package core

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"golang.org/x/text/unicode/norm"
)

// Roles of a User.
const (
	RoleAdmin = "admin"
	RoleUser  = "user"
)

// Languages of the console and of chat notices.
const (
	English = locale.English
	Chinese = locale.Chinese
)

// User is an account on the server.
type User struct {
	ID           UserID
	Username     string
	PasswordHash string
	Role         string
	Disabled     bool
	Preferences
	CreatedAt int64
}

// Preferences are a user's own settings.
type Preferences struct {
	// Language is English, Chinese, or empty for the browser's (and English in chats).
	Language string
	// Theme is "light", "dark", or empty for the system's.
	Theme string
	// Simple shows only Agent Sessions, My connections and Approvals.
	Simple bool
}

// IsAdmin reports whether the user has the admin role.
func (u User) IsAdmin() bool { return u.Role == RoleAdmin }

// Scopes of a Token.
const (
	ScopeFull  = "full"
	ScopeTools = "tools"
)

// Token lets a program or a browser act as a user. Only its hash is stored.
type Token struct {
	ID     TokenID
	UserID UserID
	Name   string
	Scope  string
	Hash   string
	// Login marks a token that a password login made. Such a token expires.
	Login     bool
	CreatedAt int64
	ExpiresAt int64
}

// Limits of names and passwords.
const (
	MinPassword = 8
	maxPassword = 1024
	maxUsername = 64
	// maxMarks is how many combining marks one letter of a name may have. Burmese needs the most.
	maxMarks = 6
)

// NormalUsername is the form in which names are stored and compared: lower case, and composed (NFC),
// so that it does not matter how a keyboard spells an accent.
func NormalUsername(name string) string {
	composed := norm.NFC.String(Trim(name))
	return norm.NFC.String(strings.ToLower(composed))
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
			// A second copy of a mark is drawn over the first, and a dot above an i over its own.
			overlaid := slices.Contains(marks, r) || r == '\u0307' && unicode.Is(unicode.Soft_Dotted, base)
			if !unicode.IsLetter(base) || overlaid || len(marks) == maxMarks {
				return false
			}
			marks = append(marks, r)
		case unicode.IsLetter(r), unicode.IsDigit(r), strings.ContainsRune("._-@+", r):
			base, marks = r, nil
		default:
			return false
		}
	}
	return true
}

// CheckPassword reports why a new password cannot be used.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword || len(password) > maxPassword {
		return NewError(Invalid, "user.bad_password", MinPassword, maxPassword)
	}
	return nil
}

// Usage is the tokens that one user has spent on one model.
type Usage struct {
	UserID       UserID
	Username     string
	Model        string
	Requests     int64
	InputTokens  int64
	OutputTokens int64
}
