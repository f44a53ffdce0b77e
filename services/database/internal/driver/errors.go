package driver

import (
	"errors"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

// ErrorKind sorts failures by what the caller can do about them.
type ErrorKind int

// The kinds of failure.
const (
	// Failed is the database's own error, or a lost connection that left no change.
	Failed ErrorKind = iota
	// Refused means that the request was not sent.
	Refused
	// Unreachable means that no connection could be had.
	Unreachable
	// Busy means that other calls held the connections until the deadline. It says nothing about the server.
	Busy
	// NotAdmitted means that no connection can be had until an admin changes a setting or a grant.
	NotAdmitted
	// BadLogin means that the server does not accept the account.
	BadLogin
	// OutcomeUnknown means that a write may or may not have taken effect.
	OutcomeUnknown
	// Rejected is the database's own error at a Session's Check, Shape, Vet or Query. The transaction goes on.
	Rejected
	// BadValue is like Rejected, for a value that the caller's statement would fail on too, as in 1/0.
	BadValue
)

// Error is a failure whose text holds no account and no address.
type Error struct {
	Kind ErrorKind
	// Cause is a coded error for a fixed reason, and a plain one for what a server has said of a statement.
	Cause error
	// Deadlock means that the server has rolled the transaction back, so that another could go on.
	Deadlock bool
}

func (e *Error) Error() string { return e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// NewError makes an *Error for a reason of the catalog.
func NewError(kind ErrorKind, code locale.Code, args ...any) error {
	return &Error{Kind: kind, Cause: core.Texts.Error(code, args...)}
}

// Errorf makes an *Error about a statement, for the model that wrote it.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Cause: fmt.Errorf(format, args...)}
}

// HasKind reports whether err is an *Error of the kind.
func HasKind(err error, kind ErrorKind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// Failures of a statement that every engine words alike.
var (
	ErrLost        = NewError(Failed, "statement.connection_lost")
	ErrUnknown     = NewError(OutcomeUnknown, "statement.outcome_unknown")
	ErrRowTooLarge = Errorf(Failed, "the statement was rolled back, because it returns a row of more than %d bytes; "+
		"return less", MaxRowBytes)
	errNotCountable = Errorf(Refused, "max_affected_rows works only with one INSERT, UPDATE, DELETE, MERGE or "+
		"REPLACE, with no other write inside its WITH; nothing was run")
)

// Partial is the error of a write that failed with cause, and that has left what remains says.
func Partial(cause error, remains string) error {
	return Errorf(OutcomeUnknown, "%v\n%s Check with a query before repeating it.", cause, remains)
}

// Check parses the statement, and refuses one that the request does not permit.
func (r Request) Check(d sqltext.Dialect) (sqltext.Statement, error) {
	s, err := sqltext.Parse(r.SQL, d)
	if err != nil {
		return s, &Error{Kind: Refused, Cause: err}
	}
	if err := sqltext.CheckSecrets(r.SQL, r.Params, d); err != nil {
		return s, &Error{Kind: Refused, Cause: err}
	}
	if !r.Write {
		if err := s.CheckRead(); err != nil {
			return s, &Error{Kind: Refused, Cause: err}
		}
	}
	if r.MaxAffected != nil && !s.Countable() {
		return s, errNotCountable
	}
	return s, nil
}

// CheckAffected returns the error of a write that must be rolled back.
func (r Request) CheckAffected(n *int64) error {
	switch {
	case r.MaxAffected == nil:
	case n == nil:
		return Errorf(Failed, "the database cannot count the rows that this statement changes, "+
			"which max_affected_rows needs, so it was rolled back")
	case *n > int64(*r.MaxAffected):
		return NewError(Failed, "statement.too_many_rows", *n, *r.MaxAffected)
	}
	return nil
}
