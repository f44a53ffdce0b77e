package driver

import (
	"context"
	"errors"
)

// Slots bounds the connections of a driver that opens one for each call.
type Slots chan struct{}

// Take waits for a free slot.
func (s Slots) Take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return NoSlot(ctx)
	}
}

// Free returns a slot.
func (s Slots) Free() { <-s }

// NoSlot is the error of a call whose context ended while it waited for a connection.
func NoSlot(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errNoSlot
	}
	return ctx.Err()
}
