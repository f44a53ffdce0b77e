// Package audit lists and exports the audit log.
package audit

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store *storage.Store
}

// NewService makes a Service.
func NewService(store *storage.Store) *Service {
	return &Service{store: store}
}
