// Package secret keeps credentials out of logs, errors and stores.
// It serves no HTTP, so any layer may import it.
package secret

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

const mask = "[redacted]"

// Value is a string that prints and marshals masked. Only package state stores it whole.
type Value string

// Reveal returns the secret itself.
func (v Value) Reveal() string { return string(v) }

// Format masks the value under every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, mask) }

func (Value) String() string { return mask }

// MarshalText masks the value in JSON, YAML and logs.
func (Value) MarshalText() ([]byte, error) { return []byte(mask), nil }

// Equal compares in constant time.
func (v Value) Equal(other string) bool {
	own := sha256.Sum256([]byte(v))
	given := sha256.Sum256([]byte(other))
	return subtle.ConstantTimeCompare(own[:], given[:]) == 1
}

// FromEnv reads the variable name, or else the file that name_FILE points to.
// A byte order mark and surrounding white space are dropped.
func FromEnv(name string) (Value, error) {
	if v := clean([]byte(os.Getenv(name))); v != "" {
		return v, nil
	}
	path := strings.TrimSpace(os.Getenv(name + "_FILE"))
	if path == "" {
		return "", nil
	}
	v, err := FromFile(path)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	return v, nil
}

// FromFile reads a secret that is the whole of a file.
func FromFile(path string) (Value, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	v := clean(data)
	if v == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return v, nil
}

func clean(data []byte) Value { return Value(bytes.TrimSpace(usertext.Decode(data))) }
