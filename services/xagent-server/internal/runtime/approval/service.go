// Package approval decides, withdraws and lists the approvals that calls wait for.
package approval

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use. Each approval that it returns is as ShownTo the user who asks for it.
type Service struct {
	store *storage.Store
}

// NewService makes a Service.
func NewService(store *storage.Store) *Service {
	return &Service{store: store}
}
