package session

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// searchLimits keep searches, which read every message of a user, from taking all connections to the database.
var searchLimits = fair.Limits{Total: 3, Share: 1, Queue: 16, Wait: 30 * time.Second}

// beginSearch waits for the user's turn to search. An empty query is no search.
func (svc *Service) beginSearch(ctx context.Context, user core.UserID, query string) (done func(), err error) {
	if strings.TrimSpace(query) == "" {
		return func() {}, nil
	}
	done, err = svc.searches.Acquire(ctx, user)
	if errors.Is(err, fair.ErrBusy) {
		return nil, core.NewError(core.TooMany, "session.too_many_searches")
	}
	return done, err
}

// FindMessage finds the newest message that holds every word of a query. The session is one that Get returned.
func (svc *Service) FindMessage(ctx context.Context, s core.Session, query string) (core.Message, error) {
	done, err := svc.beginSearch(ctx, s.UserID, query)
	if err != nil {
		return core.Message{}, err
	}
	defer done()
	return svc.store.FindMessage(ctx, s.ID, query)
}
