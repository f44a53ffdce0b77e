package driver

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
)

// Why there is no connection. None uses the server's words, which name accounts and addresses.
var (
	ErrBadLogin = NewError(BadLogin, "login.refused")
	ErrLocked   = NewError(BadLogin, "login.locked")

	ErrServerFull = NewError(Unreachable, "server.full")
	ErrStarting   = NewError(Unreachable, "server.starting")
	ErrPooler     = NewError(Unreachable, "server.pooler_cut_off")
	ErrTimedOut   = NetworkError(context.DeadlineExceeded)
	ErrNoFile     = NewError(Unreachable, "file.missing")

	errLoginBusy    = NewError(Busy, "busy.login")
	errDatabaseBusy = NewError(Busy, "busy.database")
	errFileBusy     = NewError(Busy, "busy.file")

	ErrNoDatabase = NewError(NotAdmitted, "login.no_database")
	ErrNotListed  = NewError(NotAdmitted, "login.not_listed")
	// MySQL answers a name that it does not know as if it had a plugin chosen at random.
	ErrNoNative    = NewError(NotAdmitted, "login.no_native_plugin")
	ErrLoginMethod = NewError(NotAdmitted, "login.unknown_method")

	ErrNeedsTLS  = NewError(NotAdmitted, "tls.required")
	ErrCleartext = NewError(NotAdmitted, "tls.cleartext_password")
	errOtherKey  = NewError(NotAdmitted, "tls.other_key")
	errNoKey     = NewError(NotAdmitted, "tls.no_key")
	errNoTLS     = NewError(NotAdmitted, "tls.not_offered")
	errStepDown  = NewError(NotAdmitted, "tls.given_up")
)

// NetworkError words a connection attempt that failed before the server gave an answer of its own.
func NetworkError(err error) error {
	cause := secret.Reason(err)
	if cause == err.Error() { // it may hold an address
		cause = core.Texts.English("network.handshake_failed")
	}
	kind := Unreachable
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		kind = NotAdmitted
	}
	return NewError(kind, "server.unreachable", cause)
}
