package storage

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var users = newTable("users", "user.not_found", 1, func(_ *Store, u *core.User) []field {
	return []field{
		{"id", &u.ID},
		{"username", &u.Username},
		{"password_hash", &u.PasswordHash},
		{"role", &u.Role},
		{"disabled", &u.Disabled},
		{"language", &u.Language},
		{"theme", &u.Theme},
		{"simple", &u.Simple},
		{"created_at", &u.CreatedAt},
	}
})

// User finds a user by id.
func (r Reader) User(ctx context.Context, id core.UserID) (core.User, error) {
	return cached(r, question{"user", string(id), ""}, func() (core.User, error) { return users.get(ctx, r, "WHERE id = $1", id) })
}

// UserByName finds a user by any spelling of the name. A stored name may not be in its normal form,
// and two such may share one, so the exact spelling comes first.
func (r Reader) UserByName(ctx context.Context, name string) (core.User, error) {
	exact := strings.ToLower(core.Trim(name))
	u, notFound := users.get(ctx, r, "WHERE username = $1", exact)
	if !core.IsNotFound(notFound) {
		return u, notFound
	}
	normal := core.NormalUsername(name)
	if normal == exact && utf8.RuneCountInString(normal) == len(normal) {
		return u, notFound // ASCII has one spelling
	}
	names, err := column[string](ctx, r, "SELECT username FROM users ORDER BY created_at")
	if err != nil {
		return u, err
	}
	for _, stored := range names {
		if core.NormalUsername(stored) == normal {
			return users.get(ctx, r, "WHERE username = $1", stored)
		}
	}
	return u, notFound
}

// FirstAdmin finds the oldest admin that is enabled, other than the user except.
func (r Reader) FirstAdmin(ctx context.Context, except core.UserID) (core.User, error) {
	return users.get(ctx, r, "WHERE role = 'admin' AND NOT disabled AND id <> $1 ORDER BY created_at LIMIT 1", except)
}

// FindUsers lists by name the users whose names hold the words of a query.
func (r Reader) FindUsers(ctx context.Context, query, cursor string, size int) (core.Page[core.User], error) {
	found, args, err := r.search(query, []any{cursor, size + 1}, "username")
	if err != nil {
		return core.Page[core.User]{}, err
	}
	all, err := users.list(ctx, r, "WHERE username > $1 AND "+found+" ORDER BY username LIMIT $2", args...)
	return page(all, size, func(u core.User) string { return u.Username }), err
}

// SaveUser adds or replaces a user.
func (tx *Tx) SaveUser(ctx context.Context, u core.User) error {
	tx.publish(UserTopic(u.ID), changed)
	return users.save(ctx, tx, OnUser(u.ID), &u)
}

var tokens = newTable("tokens", "token.not_found", 1, func(_ *Store, t *core.Token) []field {
	return []field{
		{"id", &t.ID},
		{"user_id", &t.UserID},
		{"name", &t.Name},
		{"scope", &t.Scope},
		{"hash", &t.Hash},
		{"login", &t.Login},
		{"created_at", &t.CreatedAt},
		{"expires_at", &t.ExpiresAt},
	}
})

// TokenByHash finds a token that has not expired.
func (r Reader) TokenByHash(ctx context.Context, hash string) (core.Token, error) {
	read := func() (core.Token, error) {
		return tokens.get(ctx, r, "WHERE hash = $1 AND (expires_at = 0 OR expires_at > $2)", hash, r.Clock.Now())
	}
	t, err := cached(r, question{"token", hash, ""}, read)
	if t.ExpiresAt != 0 && t.ExpiresAt <= r.Clock.Now() {
		return read() // it has expired in the cache
	}
	return t, err
}

// Token finds one of a user's tokens.
func (r Reader) Token(ctx context.Context, userID core.UserID, id core.TokenID) (core.Token, error) {
	return tokens.get(ctx, r, "WHERE user_id = $1 AND id = $2", userID, id)
}

// Tokens lists the tokens that a user made, without those of logins.
func (r Reader) Tokens(ctx context.Context, userID core.UserID) ([]core.Token, error) {
	return tokens.list(ctx, r, "WHERE user_id = $1 AND NOT login ORDER BY created_at", userID)
}

// AddToken stores a token.
func (tx *Tx) AddToken(ctx context.Context, t core.Token) error {
	return tokens.save(ctx, tx, OnUser(t.UserID), &t)
}

// DeleteToken removes a token.
func (tx *Tx) DeleteToken(ctx context.Context, id core.TokenID) error {
	return tx.exec(ctx, "DELETE FROM tokens WHERE id = $1", id)
}

// DeleteLogins removes the tokens of a user's password logins, other than the token keep.
func (tx *Tx) DeleteLogins(ctx context.Context, userID core.UserID, keep core.TokenID) error {
	return tx.exec(ctx, "DELETE FROM tokens WHERE user_id = $1 AND login AND id <> $2", userID, keep)
}

// DeleteTokens removes all of a user's tokens.
func (tx *Tx) DeleteTokens(ctx context.Context, userID core.UserID) error {
	return tx.exec(ctx, "DELETE FROM tokens WHERE user_id = $1", userID)
}
