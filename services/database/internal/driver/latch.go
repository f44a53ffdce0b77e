package driver

import (
	"errors"
	"sync/atomic"
)

// Latch remembers that a server has refused the password. The calls that were
// waiting for a connection then fail without sending it, lest the account be locked.
type Latch struct{ refusal atomic.Pointer[Error] }

// Err returns the refusal, if there was one.
func (l *Latch) Err() error {
	if e := l.refusal.Load(); e != nil {
		return e
	}
	return nil
}

// Note takes the outcome of a connection attempt.
func (l *Latch) Note(err error) {
	e, worded := errors.AsType[*Error](err)
	if worded && e.Kind == BadLogin {
		l.refusal.Store(e)
	}
}
