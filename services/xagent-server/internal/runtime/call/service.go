// Package call says how a call is asked of the Executor and how its end is recorded. It also makes
// the direct calls of the console, REST and MCP.
package call

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store    *storage.Store
	fleet    *fleet.Fleet
	executor Executor
}

// NewService makes a Service.
func NewService(store *storage.Store, fleet *fleet.Fleet, executor Executor) *Service {
	return &Service{store: store, fleet: fleet, executor: executor}
}
