package api

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/settings"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// tlsModes maps PostgreSQL's and MySQL's names for the modes to ours.
var tlsModes = map[string]string{
	"disable":         "disable",
	"disabled":        "disable",
	"prefer":          "prefer",
	"preferred":       "prefer",
	"require":         "require",
	"required":        "require",
	"verify-ca":       "verify-ca",
	"verify-full":     "verify-full",
	"verify-identity": "verify-full",
}

// tlsMode is empty if the entry leaves the choice to the connector.
func (d Database) tlsMode() (string, error) {
	mode, known := tlsModes[strings.ReplaceAll(strings.ToLower(d.TLSMode), "_", "-")]
	switch {
	case d.TLSMode == "" && (d.TLSCAFile != "" || d.TLSServerName != ""):
		return "verify-full", nil
	case d.TLSMode != "" && !known:
		return "", errors.New("tls_mode must be disable, prefer, require, verify-ca or verify-full")
	case mode == "require" && d.TLSCAFile != "": // as libpq does
		return "verify-ca", nil
	}
	return mode, nil
}

// secure sets how the target is encrypted, and whether it may be told the password.
func (d Database) secure(t *driver.Target) error {
	mode, err := d.tlsMode()
	if err != nil {
		return err
	}
	local := strings.HasPrefix(t.Host, "/")
	// Anyone can get a certificate for some name from the system's authorities.
	verified := mode == "verify-full" || mode == "verify-ca" && d.TLSCAFile != ""
	t.Trusted = verified || local || d.AllowCleartextPassword
	if mode == "disable" || local {
		return nil
	}
	switch mode {
	case "":
		t.PlainText = driver.PlainTextUntilTLS
	case "prefer":
		t.PlainText = driver.PlainTextAllowed
	}
	t.TLS, err = d.tlsConfig(mode, t.Host)
	return err
}

func (d Database) tlsConfig(mode, host string) (config *tls.Config, err error) {
	config = &tls.Config{
		MinVersion:         tls.VersionTLS12,
		ServerName:         cmp.Or(d.TLSServerName, host),
		InsecureSkipVerify: mode != "verify-full",
	}
	if d.TLSCAFile != "" {
		authorities, err := readPEM("tls_ca_file", d.TLSCAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("tls_ca_file holds no PEM certificate")
		}
	}
	if mode == "verify-ca" {
		config.VerifyConnection = verifyChain(config.RootCAs)
	}
	if d.TLSCertFile != "" || d.TLSKeyFile != "" {
		// The pair is read for each handshake, so a renewal needs no reload.
		config.GetClientCertificate = d.clientCertificate
		_, err = d.clientCertificate(nil)
	}
	return config, err
}

// verifyChain checks who signed the server's certificate, but not whom it names.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{Err: err}
		}
		return nil
	}
}

func (d Database) clientCertificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if d.TLSCertFile == "" || d.TLSKeyFile == "" {
		return nil, errors.New("tls_cert_file and tls_key_file go together")
	}
	cert, err := readPEM("tls_cert_file", d.TLSCertFile)
	if err != nil {
		return nil, err
	}
	key, err := readPEM("tls_key_file", d.TLSKeyFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("tls_cert_file and tls_key_file: %w", err)
	}
	return &pair, nil
}

func readPEM(key string, path settings.Path) ([]byte, error) {
	data, err := os.ReadFile(string(path))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %s", key, secret.Reason(err))
	}
	return bytes.TrimSpace(usertext.Decode(data)), nil
}
