package core

import (
	"errors"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// Kind classifies an Error, for the api layer to map to a status.
type Kind int

// Kinds of Error. Any other error is internal, and its text is not shown.
const (
	Internal Kind = iota
	Invalid
	Unauthorized
	Forbidden
	NotFound
	Conflict
	TooLarge
	TooMany
	Unavailable
)

// Error is a failure that a user may read, in either language.
type Error struct {
	Kind Kind
	// Text is the safe half. Its code is what callers, tests and REST's clients match.
	locale.Text
	// Cause is for errors.Is and for the log, and is never shown. It may be nil.
	Cause error
}

// NewError makes an Error from a text of the catalog. An argument that is itself an Error is translated with it.
func NewError(kind Kind, code locale.Code, args ...any) error {
	return &Error{Kind: kind, Text: texts.Of(code, args...)}
}

// WrapError is NewError with an inner cause.
func WrapError(cause error, kind Kind, code locale.Code, args ...any) error {
	return &Error{Kind: kind, Text: texts.Of(code, args...), Cause: cause}
}

// Error returns the safe half in English.
func (e *Error) Error() string { return e.String() }

// Unwrap returns the inner cause.
func (e *Error) Unwrap() error { return e.Cause }

// Shown returns what a user may read of any error: the Error in its chain, or else that the server failed.
func Shown(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Kind: Internal, Text: texts.Of("server.failed"), Cause: err}
}

// KindOf returns the kind of the Error in err's chain, or Internal.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// HasCode reports whether the Error in err's chain has a code.
func HasCode(err error, code locale.Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// WireError makes the error of a call or of a packet. It is stored and sent as finished English, and the console
// finds its Chinese by matching that against the catalog.
func WireError(wireCode protocol.Code, code locale.Code, args ...any) *protocol.Error {
	return &protocol.Error{Code: wireCode, Message: texts.English(code, args...)}
}

// IsNotFound reports whether err says that an object does not exist, or is another user's.
func IsNotFound(err error) bool { return KindOf(err) == NotFound }
