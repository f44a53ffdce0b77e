// Package core holds the server's plain types and rules: users, sessions, calls,
// approvals and policy. It does no I/O, and every other layer may import it.
//
// Times are Unix milliseconds, as on the wire and in the store.
package core

import (
	"errors"
	"fmt"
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

// Error is a failure that the user may read. Format is kept apart from Args so that it can be translated.
type Error struct {
	Kind   Kind
	Format string
	Args   []any
}

func (e *Error) Error() string { return fmt.Sprintf(e.Format, e.Args...) }

// Errorf makes an Error.
func Errorf(kind Kind, format string, args ...any) error { return &Error{kind, format, args} }

// KindOf returns the kind of the Error in err's chain, or Internal.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// IsNotFound reports whether err says that an object does not exist, or is another user's.
func IsNotFound(err error) bool { return KindOf(err) == NotFound }

// Page is part of a list. Next is the cursor of the following part, and is empty at the end.
type Page[T any] struct {
	Items []T
	Next  string
}
