package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const dayMillis = 24 * 60 * 60 * 1000

// AddUsage counts one request that a session made to a model. The count outlives the session.
func (tx *Tx) AddUsage(ctx context.Context, s core.SessionRef, model string, input, output int64) error {
	const query = `INSERT INTO usage (user_id, day, model, session_id, requests, input_tokens, output_tokens)
		VALUES ($1, $2, $3, $4, 1, $5, $6)
		ON CONFLICT (user_id, day, model, session_id) DO UPDATE SET
			requests = usage.requests + 1,
			input_tokens = usage.input_tokens + excluded.input_tokens,
			output_tokens = usage.output_tokens + excluded.output_tokens`
	return tx.exec(ctx, query, s.UserID, tx.Clock.Now()/dayMillis, model, s.ID, input, output)
}

// Usage sums the tokens spent from the UTC day of since on, for one user or, with no id, for all.
func (r Reader) Usage(ctx context.Context, userID core.UserID, since int64) ([]core.Usage, error) {
	const query = `SELECT users.id, username, model,
			CAST(SUM(requests) AS BIGINT), CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT)
		FROM usage JOIN users ON users.id = user_id
		WHERE day >= $1 AND ($2 = '' OR user_id = $2)
		GROUP BY users.id, username, model ORDER BY username, model`
	places := func(u *core.Usage) []any {
		return []any{&u.UserID, &u.Username, &u.Model, &u.Requests, &u.InputTokens, &u.OutputTokens}
	}
	return scanAll(ctx, r, places, query, since/dayMillis, userID)
}
