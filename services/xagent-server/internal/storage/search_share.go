package storage

import (
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// searchLimits leaves read connections for all other work, since a search may pass over the whole audit log
// or all of a user's messages. The store has three of them at the least, behind a pooler.
var searchLimits = fair.Limits{Total: 2, Share: 1, Queue: 32, Wait: 30 * time.Second}

// BeginSearch waits for a user's turn to run a query that may be slow. Call done after it.
func (s *Store) BeginSearch(ctx context.Context, user core.UserID) (done func(), err error) {
	done, err = s.gate.searches.Acquire(ctx, user)
	if errors.Is(err, fair.ErrBusy) {
		return nil, core.NewError(core.TooMany, "request.too_many_searches")
	}
	return done, err
}
