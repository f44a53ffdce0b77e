package driver

// Why a host cannot be used, and what mends that. A login's status shows these, so the Card translates them.
const (
	ReasonKeyRefused   = "the host refused the connector's key; an admin must check the account and its authorized_keys"
	ReasonSecondFactor = "the host also wants a password or a code, which the connector cannot give; " +
		"an admin must let this account log in with its key alone (AuthenticationMethods)"
	ReasonCertificateExpired = "the connector's certificate has expired; an admin must sign its key again"

	ReasonKeyChanged = "the host key is not the pinned one, so nothing was sent to this host"
	StepTrust        = "an admin must find out why, and then run"
	StepFingerprint  = "an admin must find out why, and then change its host_key_fingerprint"

	ReasonUnreachable     = "the host cannot be reached"
	ReasonTimeout         = "the host did not answer in time (connect_timeout_seconds)"
	ReasonNotSSH          = "the host broke off the login, or does not speak SSH"
	ReasonJumpUnreachable = "the jump host cannot reach this target"
	StepCheckHost         = "check that the host is up and that its address is right, " +
		"and the connector will connect by itself"

	ReasonNoForwarding = "the jump host does not allow forwarding to this target (AllowTcpForwarding, PermitOpen)"
	ReasonNoAlgorithm  = "the host and the connector have no SSH algorithm in common"
	StepKeyExchange    = "in its sshd_config, add curve25519-sha256 to KexAlgorithms"
	StepCipher         = "in its sshd_config, add aes256-gcm@openssh.com to Ciphers"
	StepMAC            = "in its sshd_config, add hmac-sha2-256-etm@openssh.com to MACs"
	StepHostKey        = "give it an Ed25519, ECDSA or RSA host key, and allow that in HostKeyAlgorithms"
)
