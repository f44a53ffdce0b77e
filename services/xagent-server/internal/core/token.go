package core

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
