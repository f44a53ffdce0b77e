// Package clocktest has a clock that a test can move forward. Only tests import it.
package clocktest

import (
	"sync/atomic"
	"time"
)

// Clock runs with real time, ahead of it by the sum of its advances. Its method Time is a core.Clock.
// The zero value is ready to use, and it is safe for concurrent use.
type Clock struct {
	// stoppedAt is zero unless Stopped has made the clock.
	stoppedAt time.Time
	ahead     atomic.Int64
}

// Stopped returns a clock that moves only by Advance, for a test that counts on exact times.
func Stopped() *Clock { return &Clock{stoppedAt: time.Now()} }

// Time is the clock's present time.
func (c *Clock) Time() time.Time {
	base := c.stoppedAt
	if base.IsZero() {
		base = time.Now()
	}
	return base.Add(time.Duration(c.ahead.Load()))
}

// Advance moves the clock forward. It wakes no timer, so a periodic sweep sees the new time on its next round.
func (c *Clock) Advance(d time.Duration) { c.ahead.Add(int64(d)) }
