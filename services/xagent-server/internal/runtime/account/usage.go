package account

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Usage sums model tokens from the UTC day of since on: every user's for an admin, and otherwise the user's own.
func (svc *Service) Usage(ctx context.Context, u core.User, since int64) ([]core.Usage, error) {
	if u.IsAdmin() {
		return svc.store.Usage(ctx, "", since)
	}
	return svc.store.Usage(ctx, u.ID, since)
}
