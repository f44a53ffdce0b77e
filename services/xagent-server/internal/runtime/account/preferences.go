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
	_, err := svc.UpdatePreferences(ctx, u, func(stored *core.Preferences) { *stored = preferences })
	return err
}

// UpdatePreferences edits the stored preferences in one transaction, so that two edits do not undo each other.
func (svc *Service) UpdatePreferences(
	ctx context.Context, u core.User, edit func(*core.Preferences),
) (core.Preferences, error) {
	var edited core.Preferences
	err := svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		stored, err := tx.User(ctx, u.ID)
		if err != nil {
			return err
		}
		edit(&stored.Preferences)
		edited = stored.Preferences
		if !slices.Contains(languages, edited.Language) || !slices.Contains(themes, edited.Theme) {
			return core.NewError(core.Invalid, "user.bad_preferences")
		}
		return tx.SaveUser(ctx, stored)
	})
	return edited, err
}
