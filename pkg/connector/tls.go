package connector

import (
	"crypto/tls"

	"github.com/xagent-fleet/xagent/pkg/settings"
)

// TLSConfig serves a certificate, and is nil without one. The files are read for each handshake, so a renewal needs no restart.
func TLSConfig(certFile, keyFile string) (*tls.Config, error) {
	return (&common{TLSCert: settings.Path(certFile), TLSKey: settings.Path(keyFile)}).tlsConfig()
}
