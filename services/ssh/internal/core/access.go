// Package core holds the SSH connector's plain types and rules: access tokens, limits,
// audit records, texts, and the turning of remote bytes into text.
package core

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
)

const hashPrefix = "sha256:"

// Token is a right to use a target. A login keeps the Token that it was granted under.
type Token struct {
	Principal string `json:"principal"`
	Hash      string `json:"token_hash"`
}

// Hash returns "sha256:" and the hash of text in hex.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hashPrefix + hex.EncodeToString(sum[:])
}

// ParseHash returns the form that Hash gives, also for a line of sha256sum or upper case.
func ParseHash(text string) (string, bool) {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), hashPrefix))
	if len(words) == 0 {
		return "", false
	}
	sum, err := hex.DecodeString(words[0])
	return hashPrefix + words[0], err == nil && len(sum) == sha256.Size
}

// Find returns the one of tokens that matches. A principal's letter case does not count.
func Find(tokens []Token, wanted Token) (found Token, ok bool) {
	for _, t := range tokens {
		sameHash := subtle.ConstantTimeCompare([]byte(t.Hash), []byte(wanted.Hash)) == 1
		if sameHash && strings.EqualFold(t.Principal, wanted.Principal) {
			found, ok = t, true
		}
	}
	return found, ok
}
