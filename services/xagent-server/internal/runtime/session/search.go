package session

import (
	"context"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// beginSearch waits for the user's turn to search. An empty query is no search.
func (svc *Service) beginSearch(ctx context.Context, user core.UserID, query string) (done func(), err error) {
	if strings.TrimSpace(query) == "" {
		return func() {}, nil
	}
	return svc.store.BeginSearch(ctx, user)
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
