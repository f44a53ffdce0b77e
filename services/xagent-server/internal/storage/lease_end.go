package storage

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// leaseEndPause is the time before each attempt of EndLease.
const leaseEndPause = time.Second

// EndLease runs the change that gives up a lease whose work has failed. It pauses before each attempt, so that
// work which keeps failing does not spin, and so that a short outage does not cost the lease's whole time.
// It gives up once the lease has lapsed anyway, or when ctx ends.
func (s *Store) EndLease(ctx context.Context, scope Scope, end Change) error {
	deadline := time.Now().Add(LeaseTime)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(leaseEndPause):
		}
		err := s.Write(ctx, scope, end)
		if err == nil || core.IsNotFound(err) {
			return nil
		}
		if time.Now().After(deadline) {
			return err
		}
	}
}
