// Package connection logs users in to connectors, and out again.
package connection

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store *storage.Store
	fleet *fleet.Fleet
}

// NewService makes a Service.
func NewService(store *storage.Store, fleet *fleet.Fleet) *Service {
	return &Service{store: store, fleet: fleet}
}
