package driver

import (
	"context"
	"errors"
)

// Queue is where the calls of one login wait: first for the login's own limit, and then for a place among all users.
type Queue struct {
	places *Places
	owner  string
	slots  chan struct{}
}

// NewQueue returns the queue of a login to the target.
func NewQueue(t Target) Queue {
	return Queue{places: t.Places, owner: t.Owner, slots: make(chan struct{}, t.MaxConnections)}
}

// Wait returns when the call may have a connection. The caller calls done once, when it has finished with that.
func (q Queue) Wait(ctx context.Context) (done func(), err error) {
	select {
	case q.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, gaveUp(ctx, errLoginBusy)
	}
	release, err := q.places.calls.Acquire(ctx, q.owner)
	if err != nil {
		<-q.slots
		return nil, gaveUp(ctx, errDatabaseBusy)
	}
	return func() {
		release()
		<-q.slots
	}, nil
}

// WaitToWrite lets the users of a file that takes one writer at a time write in turn.
func (q Queue) WaitToWrite(ctx context.Context) (done func(), err error) {
	done, err = q.places.writers.Acquire(ctx, q.owner)
	if err != nil {
		return nil, gaveUp(ctx, errFileBusy)
	}
	return done, nil
}

// Interrupt runs stop, which may open one short connection in order to stop a statement, within the cap.
func (t Target) Interrupt(ctx context.Context, stop func(context.Context) error) error {
	release, err := t.Places.stops.Acquire(ctx, t.Owner)
	if err != nil {
		return err
	}
	defer release()
	return stop(ctx)
}

// gaveUp is the error of a wait whose context has ended: the cause at a deadline, and the context's own at a cancel.
func gaveUp(ctx context.Context, cause error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return cause
}
