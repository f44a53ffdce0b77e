package account

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// The choices of a user. An empty one leaves it to the browser.
var (
	languages = []string{"", core.English, core.Chinese}
	themes    = []string{"", "light", "dark"}
)

// SavePreferences stores the user's language, theme and mode.
func (svc *Service) SavePreferences(ctx context.Context, u core.User, preferences core.Preferences) error {
	if !slices.Contains(languages, preferences.Language) || !slices.Contains(themes, preferences.Theme) {
		return core.NewError(core.Invalid, "user.bad_preferences")
	}
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		stored, err := tx.User(ctx, u.ID)
		if err != nil {
			return err
		}
		stored.Preferences = preferences
		return tx.SaveUser(ctx, stored)
	})
}
