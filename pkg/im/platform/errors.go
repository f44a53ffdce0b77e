package platform

import (
	"errors"
	"fmt"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Kind tells the chat layer what to do about a failure.
type Kind int

// The kinds of failure.
const (
	// Transient is tried again after a pause. So is any error that is not an *Error.
	Transient Kind = iota
	// Throttled is tried again after Error.RetryAfter, and nothing else goes to that chat meanwhile.
	Throttled
	// Refused would fail the same way again.
	Refused
	// BadMarkup is sent once more, with Part.Plain.
	BadMarkup
	// Unreachable is Refused for the whole chat: the bot was blocked or removed.
	Unreachable
	// Held waits for the conversation's next inbound message.
	Held
	// LoginNeeded stops the account: its credential no longer works.
	LoginNeeded
)

// Error is a failure of a platform. Users read Reason, so it holds no secret and no address.
type Error struct {
	Kind       Kind
	Reason     string
	RetryAfter time.Duration
	// Advises means that Reason names the step that mends it. Otherwise a status adds a general one.
	Advises bool
	// Code names a Reason that comes from a catalog. It is empty for a platform's own words.
	Code locale.Code
}

func (e *Error) Error() string { return e.Reason }

// Fail makes an *Error with a reason from a catalog.
func Fail(kind Kind, reason locale.Text) *Error {
	return &Error{Kind: kind, Reason: reason.String(), Code: reason.Code}
}

// FailWithAdvice is Fail for a reason that has the cause, and then the step that mends it.
func FailWithAdvice(kind Kind, reason locale.Text) *Error {
	failure := Fail(kind, reason)
	failure.Advises = true
	return failure
}

// Errorf makes an *Error with a reason that no catalog has, such as a platform's own words.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Reason: fmt.Sprintf(format, args...)}
}

// Advise is Errorf for a reason that has the cause, and then the step that mends it.
func Advise(kind Kind, reason string) error { return &Error{Kind: kind, Reason: reason, Advises: true} }

// Classify returns the *Error in err's chain, or else a Transient one without the address that err may hold.
func Classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Reason: secret.Reason(err)}
}

// Is reports whether err is a failure of this kind.
func Is(err error, kind Kind) bool { return err != nil && Classify(err).Kind == kind }
