package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var rules = newTable("rules", "rule.not_found", 1, "id, owner_id, position, tool, effect, resource, username, action, approver, no_grant",
	func(_ *Store, r *core.Rule) []any {
		return []any{&r.ID, &r.OwnerID, &r.Position, &r.Tool, &r.Effect, &r.Resource, &r.User, &r.Action, &r.Approver, &r.NoGrant}
	})

// Rules lists the admin's rules and then a user's own, each in order.
func (r Reader) Rules(ctx context.Context, userID core.UserID) ([]core.Rule, error) {
	return cached(r, question{"rules", string(userID), ""}, func() ([]core.Rule, error) {
		return rules.list(ctx, r, "WHERE owner_id IN ('', $1) ORDER BY owner_id, position", userID)
	})
}

// Usernames lists the names that a rule's user can match.
func (r Reader) Usernames(ctx context.Context) ([]string, error) {
	return column[string](ctx, r, "SELECT username FROM users")
}

// ReplaceRules stores the whole list of one owner, in this order. The admin's list has no owner.
func (tx *Tx) ReplaceRules(ctx context.Context, ownerID core.UserID, list []core.Rule) error {
	err := tx.exec(ctx, "DELETE FROM rules WHERE owner_id = $1", ownerID)
	for i := 0; i < len(list) && err == nil; i++ {
		list[i].Position = i + 1
		err = rules.insert(ctx, tx, &list[i])
	}
	return err
}

var grants = newTable("grants", "approval.grant_not_found", 1, "id, user_id, session_id, tool_id, connector_id, resource, created_at",
	func(_ *Store, g *core.Grant) []any {
		return []any{&g.ID, &g.UserID, &g.SessionID, &g.ToolID, &g.ConnectorID, &g.Resource, &g.CreatedAt}
	})

// Grant finds one of a user's grants.
func (r Reader) Grant(ctx context.Context, userID core.UserID, id core.GrantID) (core.Grant, error) {
	return grants.get(ctx, r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// Grants lists the grants of one of a user's sessions.
func (r Reader) Grants(ctx context.Context, userID core.UserID, sessionID core.SessionID) ([]core.Grant, error) {
	return grants.list(ctx, r, "WHERE session_id = $1 AND user_id = $2 ORDER BY created_at", sessionID, userID)
}

// AddGrant stores a grant.
func (tx *Tx) AddGrant(ctx context.Context, g core.Grant) error { return grants.insert(ctx, tx, &g) }

// DeleteGrant removes a grant.
func (tx *Tx) DeleteGrant(ctx context.Context, g core.Grant) error {
	tx.publish(SessionTopic(g.SessionID), changed)
	return tx.exec(ctx, "DELETE FROM grants WHERE id = $1", g.ID)
}

// DeleteGrants removes a session's grants.
func (tx *Tx) DeleteGrants(ctx context.Context, sessionID core.SessionID) error {
	return tx.exec(ctx, "DELETE FROM grants WHERE session_id = $1", sessionID)
}
