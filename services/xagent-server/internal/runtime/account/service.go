// Package account keeps the users, with their passwords, logins and tokens.
package account

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store        *storage.Store
	fleet        *fleet.Fleet
	onFirstAdmin func(context.Context, core.User)
}

// NewService makes a Service.
func NewService(store *storage.Store, fleet *fleet.Fleet, onFirstAdmin func(context.Context, core.User)) *Service {
	return &Service{store: store, fleet: fleet, onFirstAdmin: onFirstAdmin}
}
