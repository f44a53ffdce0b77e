package driver

import (
	"crypto/tls"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Reasons has the text of each fixed reason for which there is no connection.
// They are shown as a login's status, so each needs a translation.
var Reasons []string

func reason(kind ErrorKind, text string) error {
	Reasons = append(Reasons, text)
	return &Error{kind, text}
}

const verifyServer = "an admin can set tls_ca_file with tls_mode verify-ca or verify-full, " +
	"or accept the risk with allow_cleartext_password"

// Why there is no connection. None uses the server's words, which name accounts and addresses.
var (
	ErrBadLogin = reason(BadLogin, "the database refused the user name or password")
	ErrLocked   = reason(BadLogin, "the account is locked, or its password has expired")

	ErrServerFull = reason(Unreachable, "the database has too many connections")
	ErrStarting   = reason(Unreachable, "the database is starting or stopping")
	ErrPooler     = reason(Unreachable, "the connection pooler cannot reach its database")
	ErrTimedOut   = reason(Unreachable, "the database cannot be reached: timed out")
	ErrNoFile     = reason(Unreachable, "the database file is missing, or the connector may not open it")
	errNoSlot     = reason(Unreachable, "no connection was to be had in time: "+
		"the database does not answer, or all of max_connections are in use")

	ErrNoDatabase = reason(NotAdmitted, "the configured database does not exist, or this account may not use it")
	ErrNotListed  = reason(NotAdmitted, "the database does not admit this account from the connector's machine, "+
		"or admits it only over TLS; an admin must check the database's access rules and tls_mode")
	ErrNeedsTLS = reason(NotAdmitted, "the database requires TLS; an admin must change tls_mode")
	// MySQL answers a name that it does not know as if it had a plugin chosen at random.
	ErrNoNative = reason(NotAdmitted, "the database refused the login: "+
		"the account uses the login plugin mysql_native_password, which the server has not loaded (error 1524), "+
		"or the user name is wrong; its admin can change the account to caching_sha2_password")
	ErrLoginMethod = reason(NotAdmitted, "the account uses a login method that the connector does not have, "+
		"such as Kerberos or MariaDB's PAM dialog")
	ErrCleartext = reason(NotAdmitted, "the database asks for the password in clear text, "+
		"and its identity is not verified, so the password was not sent; "+verifyServer)
	errOtherKey = reason(NotAdmitted, "the database asks for the password itself, "+
		"and its TLS certificate is not the one that it had at first, so the password was not sent; "+verifyServer)
	errNoKey = reason(NotAdmitted, "the database asks for the password itself and offers no TLS, "+
		"so the password was not sent; an admin can turn on its TLS, or accept the risk with tls_mode disable")
	errNoTLS    = reason(NotAdmitted, "the database cannot be reached: it does not offer TLS, which tls_mode requires")
	errStepDown = reason(NotAdmitted, "the database was reached over TLS before and declines it now, "+
		"so the password was not sent; if that is intended, an admin can set tls_mode to prefer or disable")
)

// NetworkError words a connection attempt that failed before the server gave an answer of its own.
func NetworkError(err error) error {
	cause := secret.Reason(err)
	if cause == err.Error() { // it may hold an address
		cause = "the handshake failed"
	}
	kind := Unreachable
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		kind = NotAdmitted
	}
	return Errorf(kind, "the database cannot be reached: %s", cause)
}
