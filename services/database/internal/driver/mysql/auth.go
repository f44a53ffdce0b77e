package mysql

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"encoding/pem"

	"github.com/go-sql-driver/mysql"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// The library's own versions of these plugins give the password to any server that asks, and have no switch.
func init() {
	mysql.RegisterAuthPlugin("caching_sha2_password", func() mysql.AuthPlugin { return &sha2Login{caching: true} })
	mysql.RegisterAuthPlugin("sha256_password", func() mysql.AuthPlugin { return &sha2Login{} })
}

const (
	nonceBytes = 20
	// The answers of caching_sha2_password to a proof.
	proofAccepted  = 3
	passwordNeeded = 4
	// The requests for the server's RSA key.
	sha256KeyRequest, cachingKeyRequest = 1, 2
)

// handshakeKey is where a context holds the connection's *driver.Handshake.
type handshakeKey struct{}

// sha2Login is one login by MySQL's SHA-2 plugins. They need the password itself: sha256_password
// always, and caching_sha2_password whenever the server has not seen it since it started.
type sha2Login struct {
	caching   bool
	awaitsKey bool
}

func (l *sha2Login) InitAuth(ctx context.Context, nonce []byte, auth *mysql.AuthContext) ([]byte, error) {
	switch {
	case len(nonce) < nonceBytes:
		return nil, mysql.ErrMalformPkt
	case auth.Password() == "":
		return nil, nil
	case !l.caching:
		return l.sendPassword(ctx, auth, sha256KeyRequest)
	}
	once := sha256.Sum256([]byte(auth.Password()))
	twice := sha256.Sum256(once[:])
	proof := sha256.Sum256(append(twice[:], nonce[:nonceBytes]...))
	subtle.XORBytes(proof[:], proof[:], once[:])
	return proof[:], nil
}

func (l *sha2Login) ContinuationAuth(
	ctx context.Context, packet, nonce []byte, auth *mysql.AuthContext,
) ([]byte, error) {
	switch {
	case l.awaitsKey:
		l.awaitsKey = false
		return encryptPassword(auth.Password(), nonce[:nonceBytes], packet)
	case len(packet) == 1 && packet[0] == proofAccepted:
		return nil, nil
	case len(packet) == 1 && packet[0] == passwordNeeded:
		return l.sendPassword(ctx, auth, cachingKeyRequest)
	}
	return nil, mysql.ErrMalformPkt
}

// sendPassword answers with the password, or on a connection that others can read with a request for the RSA key.
func (l *sha2Login) sendPassword(ctx context.Context, auth *mysql.AuthContext, keyRequest byte) ([]byte, error) {
	// The plugins serve the whole process, so other users of the library come here too.
	if handshake, ours := ctx.Value(handshakeKey{}).(*driver.Handshake); ours {
		if err := handshake.CheckKey(); err != nil {
			return nil, err
		}
	}
	if auth.TLS() || auth.UnixSocket() && l.caching {
		return append([]byte(auth.Password()), 0), nil
	}
	l.awaitsKey = true
	return []byte{keyRequest}, nil
}

func encryptPassword(password string, nonce, keyPEM []byte) ([]byte, error) {
	block, _ := pem.Decode(keyPEM)
	if block == nil {
		return nil, mysql.ErrMalformPkt
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	key, isRSA := parsed.(*rsa.PublicKey)
	if !isRSA {
		return nil, mysql.ErrMalformPkt
	}
	mixed := append([]byte(password), 0)
	for i := range mixed {
		mixed[i] ^= nonce[i%len(nonce)]
	}
	return rsa.EncryptOAEP(sha1.New(), rand.Reader, key, mixed, nil)
}
