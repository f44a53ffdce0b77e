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
)

// Reason says why an operation failed, without the address, URL or path that
// Go's network and file errors hold. Any other error keeps its own text, so the
// caller still answers for what a vendor's library puts there.
func Reason(err error) string {
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		if e.IsNotFound {
			return "the host name was not found"
		}
		return "the host name could not be resolved"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "timed out"
	case errors.Is(err, context.Canceled):
		return "canceled"
	case is[x509.HostnameError](err):
		return "the TLS certificate is for another host name"
	case is[x509.UnknownAuthorityError](err):
		return "the TLS certificate is signed by an unknown authority"
	case is[*tls.CertificateVerificationError](err):
		return "the TLS certificate is not valid"
	case is[tls.RecordHeaderError](err):
		return "the other side does not speak TLS"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed):
		return "the connection was closed"
	case is[*net.AddrError](err):
		return "the address is not valid"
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
