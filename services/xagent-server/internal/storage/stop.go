package storage

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// stopCheckInterval is how often a session is looked at, in case the event of its stop is lost.
const stopCheckInterval = time.Second

// UntilStopped returns a context that ends with cause when a session's turn is told to stop,
// or the session is deleted.
func (s *Store) UntilStopped(ctx context.Context, sessionID core.SessionID, cause error) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	events, unsubscribe := s.Signal(stopTopic(sessionID))
	check := func() {
		// Ending a query early would cost its connection.
		lasting := context.WithoutCancel(ctx)
		stopping, err := column[bool](lasting, s.Reader, "SELECT stopping FROM sessions WHERE id = $1", sessionID)
		if err == nil && (len(stopping) == 0 || stopping[0]) {
			cancel(cause)
		}
	}
	check()
	go func() {
		defer unsubscribe()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-events:
				check()
			case <-time.After(stopCheckInterval):
				check()
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
