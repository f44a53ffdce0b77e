package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const minKeyLength = 16

// ErrWrongKey means that data was sealed under another key, or was altered.
var ErrWrongKey = errors.New("the data was sealed under another key, or is damaged; " +
	"restore the secret.key file or XAGENT_SECRET_KEY that it was written with")

// Sealer encrypts stored secrets with AES-256-GCM.
type Sealer struct {
	aead      cipher.AEAD
	digestKey []byte
}

// NewSealer derives a Sealer from a random key of at least 16 characters.
func NewSealer(key Value) (*Sealer, error) {
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("the sealing key needs at least %d characters; make one with: openssl rand -hex 32",
			minKeyLength)
	}
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "xagent seal v1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	digestKey, err := hkdf.Key(sha256.New, []byte(key), nil, "xagent digest v1", 32)
	if err != nil {
		return nil, err
	}
	return &Sealer{aead: aead, digestKey: digestKey}, nil
}

// Digest returns a keyed hash of data, in hex. Without the key, nobody can check a guess at a password against it.
func (s *Sealer) Digest(data []byte) string {
	mac := hmac.New(sha256.New, s.digestKey)
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil))
}

// Seal encrypts data. It opens only under the same label, so it cannot be moved to another row.
func (s *Sealer) Seal(data []byte, label string) []byte {
	return s.aead.Seal(nil, nil, data, []byte(label))
}

// Open reverses Seal.
func (s *Sealer) Open(sealed []byte, label string) ([]byte, error) {
	data, err := s.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, ErrWrongKey
	}
	return data, nil
}

// Generate returns a random secret of 260 bits.
func Generate() Value { return Value(rand.Text() + rand.Text()) }

// KeyFile reads the secret at path, and first generates it, with mode 0600, if there is none.
func KeyFile(path string) (Value, error) {
	if v, err := FromFile(path); !errors.Is(err, fs.ErrNotExist) {
		return v, err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(tmp.Name())
	defer tmp.Close()
	if _, err := tmp.WriteString(Generate().Reveal() + "\n"); err != nil {
		return "", err
	}
	if err := tmp.Sync(); err != nil {
		return "", err
	}
	if err := tmp.Close(); err != nil {
		return "", err
	}
	// A link never replaces a file, so two processes that start together agree on one key.
	if err := os.Link(tmp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(tmp.Name(), path); err != nil { // some volumes have no links
			return "", err
		}
	}
	return FromFile(path)
}

// PrivateDir makes a folder that only its owner can enter, or tightens one that exists.
func PrivateDir(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	// A mounted volume may belong to another user, who has then chosen its mode.
	if err := os.Chmod(path, 0o700); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
