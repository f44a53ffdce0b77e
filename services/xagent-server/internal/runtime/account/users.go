package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func normalRole(role string) (string, error) {
	role = cmp.Or(strings.ToLower(core.Trim(role)), core.RoleUser)
	if role != core.RoleUser && role != core.RoleAdmin {
		return "", core.NewError(core.Invalid, "user.bad_role")
	}
	return role, nil
}

func newUser(username, password, role string, now int64) (core.User, error) {
	role, roleErr := normalRole(role)
	u := core.User{ID: core.NewUserID(), Username: core.NormalUsername(username), Role: role, CreatedAt: now}
	if err := cmp.Or(core.CheckUsername(u.Username), core.CheckPassword(password), roleErr); err != nil {
		return u, err
	}
	u.PasswordHash = hashPassword(password)
	return u, nil
}

func addUser(ctx context.Context, tx *storage.Tx, by, u core.User) error {
	if _, err := tx.UserByName(ctx, u.Username); !core.IsNotFound(err) {
		return cmp.Or(err, core.NewError(core.Conflict, "user.name_taken", u.Username))
	}
	return errors.Join(tx.SaveUser(ctx, u), tx.AuditChange(ctx, by, "user.create", u.Username, "role "+u.Role))
}

// CreateUser is for admins. An empty role means user.
func (svc *Service) CreateUser(ctx context.Context, by core.User, username, password, role string) (core.User, error) {
	if err := by.RequireAdmin(); err != nil {
		return core.User{}, err
	}
	u, err := newUser(username, password, role, svc.store.Clock.Now())
	if err != nil {
		return u, err
	}
	return u, svc.store.Write(ctx, storage.OnCatalog().And(storage.OnUser(u.ID)), func(ctx context.Context, tx *storage.Tx) error { return addUser(ctx, tx, by, u) })
}

// FindUsers lists the users whose names hold the words of a query. It is for admins.
func (svc *Service) FindUsers(ctx context.Context, by core.User, query string, p core.Paging) (core.Page[core.User], error) {
	if err := by.RequireAdmin(); err != nil {
		return core.Page[core.User]{}, err
	}
	return svc.store.FindUsers(ctx, query, p.Cursor, p.Limit())
}

// UserChange holds the fields to change; nil leaves one alone.
type UserChange struct {
	Role     *string
	Disabled *bool
}

// UpdateUser is for admins. Disabling ends the user's logins, tokens, turns and pending approvals,
// and what they have running in the connectors.
func (svc *Service) UpdateUser(ctx context.Context, by core.User, id core.UserID, change UserChange) (u core.User, err error) {
	if err := by.RequireAdmin(); err != nil {
		return u, err
	}
	// The catalog's lock keeps two admins from demoting each other.
	err = svc.store.Write(ctx, storage.OnCatalog().And(storage.OnUser(id)), func(ctx context.Context, tx *storage.Tx) error {
		if u, err = tx.User(ctx, id); err != nil {
			return err
		}
		if change.Role != nil {
			if u.Role, err = normalRole(*change.Role); err != nil {
				return err
			}
		}
		if change.Disabled != nil {
			u.Disabled = *change.Disabled
		}
		if _, err := tx.FirstAdmin(ctx, u.ID); core.IsNotFound(err) && (u.Disabled || !u.IsAdmin()) {
			return core.NewError(core.Conflict, "user.last_admin")
		}
		if u.Disabled {
			if err := endActivity(ctx, tx, u); err != nil {
				return err
			}
		}
		return errors.Join(tx.SaveUser(ctx, u), tx.AuditChange(ctx, by, "user.update", u.Username, fmt.Sprintf("role %s, disabled %t", u.Role, u.Disabled)))
	})
	if err == nil && u.Disabled {
		svc.fleet.SuspendUser(context.WithoutCancel(ctx), u.ID)
	}
	return u, err
}

func endActivity(ctx context.Context, tx *storage.Tx, u core.User) error {
	busy, err := tx.BusySessions(ctx, u.ID)
	for _, s := range busy {
		err = errors.Join(err, tx.DropQueued(ctx, s.ID), turn.Stop(ctx, tx, s.ID))
	}
	if err != nil {
		return err
	}
	pending, err := tx.ApprovalsAskedBy(ctx, u.ID)
	for _, a := range pending {
		err = errors.Join(err, approval.Withdraw(ctx, tx, a, core.ApprovalCanceled))
	}
	return errors.Join(err, tx.DeleteTokens(ctx, u.ID))
}

// ResetPassword is for admins. It ends the user's password logins, and keeps the tokens that the user made.
func (svc *Service) ResetPassword(ctx context.Context, by core.User, id core.UserID, password string) error {
	if err := by.RequireAdmin(); err != nil {
		return err
	}
	return svc.setPassword(ctx, by, id, password, "")
}

// ChangePassword sets the user's own password, and ends every login but the token keep.
func (svc *Service) ChangePassword(ctx context.Context, u core.User, keep core.Token, current, password string) error {
	err := svc.throttled(ctx, u.Username, "account", func() bool { return passwordMatches(u.PasswordHash, current) })
	if errors.Is(err, errWrongLogin) {
		return core.NewError(core.Invalid, "user.wrong_current_password")
	}
	if err != nil {
		return err
	}
	return svc.setPassword(ctx, u, u.ID, password, keep.ID)
}

func (svc *Service) setPassword(ctx context.Context, by core.User, id core.UserID, password string, keepToken core.TokenID) error {
	if err := core.CheckPassword(password); err != nil {
		return err
	}
	hash := hashPassword(password)
	return svc.store.Write(ctx, storage.OnUser(id), func(ctx context.Context, tx *storage.Tx) error {
		u, err := tx.User(ctx, id)
		if err != nil {
			return err
		}
		u.PasswordHash = hash
		return errors.Join(tx.SaveUser(ctx, u), tx.DeleteLogins(ctx, id, keepToken), tx.AuditChange(ctx, by, "user.password", u.Username, ""))
	})
}

// SavePreferences stores the user's language, theme and mode.
func (svc *Service) SavePreferences(ctx context.Context, u core.User, p core.Preferences) error {
	if !slices.Contains([]string{"", core.English, core.Chinese}, p.Language) || !slices.Contains([]string{"", "light", "dark"}, p.Theme) {
		return core.NewError(core.Invalid, "user.bad_preferences")
	}
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		u, err := tx.User(ctx, u.ID)
		if err != nil {
			return err
		}
		u.Preferences = p
		return tx.SaveUser(ctx, u)
	})
}

// Usage sums model tokens from the UTC day of since on: every user's for an admin, and otherwise the user's own.
func (svc *Service) Usage(ctx context.Context, u core.User, since int64) ([]core.Usage, error) {
	if u.IsAdmin() {
		return svc.store.Usage(ctx, "", since)
	}
	return svc.store.Usage(ctx, u.ID, since)
}
