package core

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
)

// digestKey lasts as long as the process. The host stores guards, and the addresses and
// texts that they sum up can hold a password, which a plain hash would let a reader guess.
var digestKey = []byte(rand.Text())

// Digest sums up some texts.
func Digest(parts ...string) string {
	h := hmac.New(sha256.New, digestKey)
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%.12x", h.Sum(nil))
}
