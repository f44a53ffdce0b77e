package openssh

import (
	"bytes"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
	"golang.org/x/crypto/ssh"
)

// refusal is a login that the host has turned down, with a closer cause than driver.ErrKeyRefused.
func refusal(reason locale.Code) error {
	return causedError{worded: core.Failure(protocol.CodeToolFailed, reason), cause: driver.ErrKeyRefused}
}

var (
	errSecondFactor = refusal("host.second_factor")
	errExpired      = refusal("host.certificate_expired")
)

// certificateOf returns an endpoint's certificate. Like OpenSSH's client, it passes over a file that is none.
func certificateOf(e *driver.Endpoint, key ssh.PublicKey) *ssh.Certificate {
	parsed, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(e.Certificate))
	certificate, ok := parsed.(*ssh.Certificate)
	if !ok || !bytes.Equal(key.Marshal(), certificate.Key.Marshal()) {
		return nil
	}
	return certificate
}

// login is one attempt to authenticate: with the certificate, if there is one, and with the key.
type login struct {
	signers []ssh.Signer
	expired bool
	// keyAccepted says that the host took the key, and wanted more.
	keyAccepted bool
}

func newLogin(e *driver.Endpoint) (*login, error) {
	signer, err := ssh.NewSignerFromSigner(e.Key)
	if err != nil {
		return nil, failure("the private key is of a type that SSH cannot use")
	}
	l := &login{signers: []ssh.Signer{signer}}
	certificate := certificateOf(e, signer.PublicKey())
	if certificate == nil {
		return l, nil
	}
	certified, err := ssh.NewCertSigner(certificate, signer)
	l.signers = []ssh.Signer{certified, signer}
	l.expired = certificate.ValidBefore < uint64(time.Now().Unix())
	return l, err
}

// next chooses the step after the key. Some hosts end a login with a dialogue that has no questions.
// It is never tried in the key's place, where the host would count it as a wrong password.
func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	const dialogue = "keyboard-interactive"
	l.keyAccepted = len(state.PartialSuccessMethods) > 0
	switch {
	case !l.keyAccepted:
		return nil, nil
	case slices.Contains(state.AllowedMethods, dialogue) && !slices.Contains(state.TriedMethods, dialogue):
		return ssh.KeyboardInteractive(answerNothing), nil
	}
	return nil, errSecondFactor
}

func answerNothing(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) > 0 {
		return nil, errSecondFactor
	}
	return nil, nil
}

// explain gives the closer cause of a failed handshake, if there is one.
func (l *login) explain(err error) error {
	switch {
	case l.keyAccepted && unauthenticated(err):
		return errSecondFactor
	case l.expired && unauthenticated(err):
		return errExpired
	}
	return err
}
