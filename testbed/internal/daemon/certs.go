package daemon

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"time"
)

// WriteCertificates writes ca.crt, and the pairs server.crt, server.key (for
// the name localhost) and client.crt, client.key that it signed.
func (d *Daemon) WriteCertificates() error {
	var ca *x509.Certificate
	var caKey *ecdsa.PrivateKey
	for i, name := range []string{"ca", "server", "client"} {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return err
		}
		cert := &x509.Certificate{
			SerialNumber:          big.NewInt(int64(i + 1)),
			Subject:               pkix.Name{CommonName: name},
			NotBefore:             time.Now().Add(-time.Hour),
			NotAfter:              time.Now().Add(24 * time.Hour),
			KeyUsage:              x509.KeyUsageDigitalSignature,
			BasicConstraintsValid: true,
		}
		switch name {
		case "ca":
			cert.IsCA = true
			cert.KeyUsage = x509.KeyUsageCertSign
			ca = cert
			caKey = key
		case "server":
			cert.DNSNames = []string{"localhost"}
		}
		certDER, err := x509.CreateCertificate(rand.Reader, cert, ca, key.Public(), caKey)
		if err != nil {
			return err
		}
		keyDER, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return err
		}
		if err := d.writePEM(name+".crt", "CERTIFICATE", certDER); err != nil {
			return err
		}
		if err := d.writePEM(name+".key", "PRIVATE KEY", keyDER); err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) writePEM(name, kind string, der []byte) error {
	return d.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
