package connector

import (
	"crypto/tls"
	"fmt"
	"os"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// TLSConfig serves a certificate, and is nil without one.
// The files are read for each handshake, so a renewal needs no restart.
func TLSConfig(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" {
		return nil, nil
	}
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return loadKeyPair(certFile, keyFile) }
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("tls_cert_file and tls_key_file: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: load}, nil
}

func loadKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	cert, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(usertext.Decode(cert), usertext.Decode(key))
	return &pair, err
}
