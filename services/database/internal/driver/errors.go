package driver

import (
	"fmt"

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
	// NotAdmitted means that no connection can be had until an admin changes a setting or a grant.
	NotAdmitted
	// BadLogin means that the server does not accept the account.
	BadLogin
	// OutcomeUnknown means that a write may or may not have taken effect.
	OutcomeUnknown
)

// Error is a failure whose text holds no account and no address.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an *Error.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// Failures of a statement that every engine words alike.
var (
	ErrLost    = Errorf(Failed, "the connection to the database was lost; nothing was changed")
	ErrUnknown = Errorf(OutcomeUnknown, "the statement was interrupted, and may or may not have taken effect; "+
		"check with a query before repeating it")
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
	if err == nil {
		err = sqltext.CheckSecrets(r.SQL, r.Params, d)
	}
	if err == nil && !r.Write {
		err = s.CheckRead()
	}
	switch {
	case err != nil:
		return s, &Error{Refused, err.Error()}
	case r.MaxAffected != nil && !s.Countable():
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
		return Errorf(Failed, "the statement would change %d rows, more than max_affected_rows (%d), "+
			"so it was rolled back", *n, *r.MaxAffected)
	}
	return nil
}
