// Package session keeps the sessions, and takes in the messages that start their turns.
package session

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store *storage.Store
	turns *turn.Runner
}

// NewService makes a Service.
func NewService(store *storage.Store, turns *turn.Runner) *Service {
	return &Service{store: store, turns: turns}
}
