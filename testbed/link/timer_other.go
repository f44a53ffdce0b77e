//go:build !linux

package link

import "time"

// timer is Go's own here, so a delay can be a millisecond longer than was asked for.
type timer struct{}

func newTimer() (*timer, error) { return &timer{}, nil }

func (*timer) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}

func (*timer) close() {}
