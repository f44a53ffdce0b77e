package app

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// FindUsers lists the users whose names hold the words of a query. It is for admins.
func (a *App) FindUsers(ctx context.Context, by core.User, query string, p Paging) (core.Page[core.User], error) {
	if err := requireAdmin(by); err != nil {
		return core.Page[core.User]{}, err
	}
	return a.store.Read(ctx).FindUsers(query, p.Cursor, p.size())
}
