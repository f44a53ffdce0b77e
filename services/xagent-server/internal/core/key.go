package core

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	maxIdempotencyKeyBytes = 256
	// maxPlainKeyBytes keeps a key well inside the size of an index entry on PostgreSQL.
	maxPlainKeyBytes = 512
	// hashedKeyMark starts a key that stands for another. No HTTP header can hold it.
	hashedKeyMark = "\n"
)

// StorableKey returns an identifier in a form that the store keeps whole, and that no other identifier has.
// Storable and Clip would not do: they turn "order-\xe9" and "order-\xe8" into the same text.
func StorableKey(key string) string {
	if key == Storable(key) && len(key) <= maxPlainKeyBytes && !strings.HasPrefix(key, hashedKeyMark) {
		return key
	}
	return fmt.Sprintf("%s%x", hashedKeyMark, sha256.Sum256([]byte(key)))
}

// CheckIdempotencyKey refuses a key that is too long to store.
func CheckIdempotencyKey(key string) error {
	if len(key) > maxIdempotencyKeyBytes {
		return NewError(Invalid, "request.idempotency_key_too_long", maxIdempotencyKeyBytes)
	}
	return nil
}
