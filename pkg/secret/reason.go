package secret

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"syscall"

	"github.com/xagent-fleet/xagent/pkg/texts"
)

// Reason says why an operation failed, without the address, URL or path that
// Go's network and file errors hold. Any other error keeps its own text, so the
// caller still answers for what a vendor's library puts there.
func Reason(err error) string {
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		if e.IsNotFound {
			return texts.English("network.host_not_found")
		}
		return texts.English("network.host_not_resolved")
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return texts.English("network.timed_out")
	case errors.Is(err, context.Canceled):
		return "canceled"
	case is[x509.HostnameError](err):
		return texts.English("network.certificate_other_host")
	case is[x509.UnknownAuthorityError](err):
		return texts.English("network.certificate_unknown_authority")
	case is[*tls.CertificateVerificationError](err):
		return texts.English("network.certificate_invalid")
	case is[tls.RecordHeaderError](err):
		return texts.English("network.not_tls")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed):
		return texts.English("network.closed")
	case is[*net.AddrError](err):
		return texts.English("network.bad_address")
	}
	if e, ok := errors.AsType[syscall.Errno](err); ok {
		return e.Error()
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		if e.Op == "parse" {
			return "the URL is not valid"
		}
		return Reason(e.Err)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return Reason(e.Err)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return Reason(e.Err)
	}
	return err.Error()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
