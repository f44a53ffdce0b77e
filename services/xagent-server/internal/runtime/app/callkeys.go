package app

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// CallByKey finds the call that the user made under an idempotency key.
func (a *App) CallByKey(ctx context.Context, u core.User, key string) (core.Call, error) {
	return a.store.Read(ctx).CallByKey(u.ID, core.StorableKey(key))
}
