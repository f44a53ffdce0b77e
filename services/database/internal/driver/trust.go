package driver

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
)

// Acquaintance is what earlier connections have shown of a server.
type Acquaintance struct {
	// Reached is set once the server has accepted a login, and TLS once it has done so over TLS.
	Reached bool `json:"reached"`
	TLS     bool `json:"tls"`
	// Key is the fingerprint of the certificate's key at the first login, or at the last trusted one.
	Key string `json:"key,omitempty"`
}

// Memory keeps an Acquaintance for all accounts of a database, across restarts. It is safe for concurrent use.
type Memory interface {
	Recall() Acquaintance
	Update(change func(*Acquaintance))
}

// Handshake is the security of one connection attempt.
type Handshake struct {
	// TLS is nil for plain text.
	TLS *tls.Config

	target Target
	// key is empty unless TLS has been established.
	key string
}

// NewHandshake starts a connection attempt.
func (t Target) NewHandshake() *Handshake {
	h := &Handshake{target: t}
	if t.TLS == nil {
		return h
	}
	h.TLS = t.TLS.Clone()
	h.TLS.VerifyConnection = func(state tls.ConnectionState) error {
		sum := sha256.Sum256(state.PeerCertificates[0].RawSubjectPublicKeyInfo)
		h.key = hex.EncodeToString(sum[:])
		if t.TLS.VerifyConnection == nil {
			return nil
		}
		return t.TLS.VerifyConnection(state)
	}
	return h
}

// Encrypted reports whether TLS has been established.
func (h *Handshake) Encrypted() bool { return h.key != "" }

// CheckPlainText says why the connection may not go on without TLS, or returns nil.
func (h *Handshake) CheckPlainText() error {
	switch t := h.target; {
	case t.TLS == nil, t.PlainText == PlainTextAllowed:
		return nil
	case t.PlainText == PlainTextRefused:
		return errNoTLS
	case t.Memory.Recall().TLS:
		return errStepDown
	}
	return nil
}

// CheckKey says why MySQL may not be sent the password itself, or returns nil. A stock MySQL needs it after
// each restart, and has a certificate that nobody can verify, so its first key is trusted, as SSH would.
func (h *Handshake) CheckKey() error {
	t := h.target
	switch {
	case t.Trusted:
		return nil
	case t.TLS == nil: // the admin has turned TLS off, and MySQL encrypts the password with an RSA key
		return nil
	case !h.Encrypted():
		return errNoKey
	}
	known := t.Memory.Recall()
	if known.Reached && known.Key != h.key {
		return errOtherKey
	}
	return nil
}

// Accepted records that the server has accepted the login.
func (h *Handshake) Accepted(overTLS bool) {
	if h.TLS == nil {
		return
	}
	h.target.Memory.Update(func(known *Acquaintance) {
		// An impostor can accept any login, so a later key is never learned from that alone.
		if overTLS && (!known.Reached || h.target.Trusted) {
			known.Key = h.key
		}
		known.Reached = true
		known.TLS = known.TLS || overTLS
	})
}
