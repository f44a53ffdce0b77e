package core

import "time"

// Clock tells the time that records are stamped with and expire by. A nil Clock is the system's.
type Clock func() time.Time

// Time is the present time.
func (c Clock) Time() time.Time {
	if c == nil {
		return time.Now()
	}
	return c()
}

// Now is the present time in Unix milliseconds.
func (c Clock) Now() int64 { return c.Time().UnixMilli() }

// In is the time d from now, in Unix milliseconds.
func (c Clock) In(d time.Duration) int64 { return c.Time().Add(d).UnixMilli() }
