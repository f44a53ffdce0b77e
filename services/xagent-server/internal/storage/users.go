package storage

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var users = newTable("users", "user.not_found", 1, "id, username, password_hash, role, disabled, language, theme, simple, created_at",
	func(_ *Store, u *core.User) []any {
		return []any{&u.ID, &u.Username, &u.PasswordHash, &u.Role, &u.Disabled, &u.Language, &u.Theme, &u.Simple, &u.CreatedAt}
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
	return users.save(ctx, tx, &u)
}

var tokens = newTable("tokens", "token.not_found", 1, "id, user_id, name, scope, hash, login, created_at, expires_at",
	func(_ *Store, t *core.Token) []any {
		return []any{&t.ID, &t.UserID, &t.Name, &t.Scope, &t.Hash, &t.Login, &t.CreatedAt, &t.ExpiresAt}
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
func (tx *Tx) AddToken(ctx context.Context, t core.Token) error { return tokens.insert(ctx, tx, &t) }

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

// Charge adds cost to a debt that shrinks as time passes, and returns the debt. A negative cost refunds.
func (tx *Tx) Charge(ctx context.Context, key string, cost time.Duration) (time.Duration, error) {
	now, clearAt := tx.Clock.Now(), int64(0)
	known, err := column[int64](ctx, tx.Reader, "SELECT clear_at FROM throttle WHERE key = $1", key)
	if err != nil {
		return 0, err
	}
	if len(known) > 0 {
		clearAt = known[0]
	}
	clearAt = max(clearAt, now) + cost.Milliseconds()
	return time.Duration(clearAt-now) * time.Millisecond,
		tx.exec(ctx, "INSERT INTO throttle (key, clear_at) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET clear_at = excluded.clear_at", key, clearAt)
}

const dayMillis = 24 * 60 * 60 * 1000

// AddUsage counts one request to a model.
func (tx *Tx) AddUsage(ctx context.Context, userID core.UserID, model string, input, output int64) error {
	return tx.exec(ctx, `INSERT INTO usage (user_id, model, day, requests, input_tokens, output_tokens) VALUES ($1, $2, $3, 1, $4, $5)
		ON CONFLICT (user_id, model, day) DO UPDATE SET requests = usage.requests + 1,
		input_tokens = usage.input_tokens + excluded.input_tokens, output_tokens = usage.output_tokens + excluded.output_tokens`,
		userID, model, tx.Clock.Now()/dayMillis, input, output)
}

// Usage sums the tokens spent from the UTC day of since on, for one user or, with no id, for all.
func (r Reader) Usage(ctx context.Context, userID core.UserID, since int64) ([]core.Usage, error) {
	return scanAll(ctx, r, func(u *core.Usage) []any {
		return []any{&u.UserID, &u.Username, &u.Model, &u.Requests, &u.InputTokens, &u.OutputTokens}
	}, `SELECT users.id, username, model, CAST(SUM(requests) AS BIGINT), CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT)
		FROM usage JOIN users ON users.id = user_id WHERE day >= $1 AND ($2 = '' OR user_id = $2)
		GROUP BY users.id, username, model ORDER BY username, model`, since/dayMillis, userID)
}
