// Package model keeps the models that admins have set up, and says which one is in use.
package model

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store   *storage.Store
	planner plan.Planner
}

// NewService makes a Service.
func NewService(store *storage.Store, planner plan.Planner) *Service {
	return &Service{store: store, planner: planner}
}
