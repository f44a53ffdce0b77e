package storage

import (
	"context"
	"fmt"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var approvals = newTable("approvals", "approval.not_found", 1, func(_ *Store, a *core.Approval) []field {
	return []field{
		{"id", &a.ID},
		{"call_id", &a.CallID},
		{"user_id", &a.UserID},
		{"username", &a.Username},
		{"session_id", &a.SessionID},
		{"source", &a.Source},
		{"tool_id", &a.ToolID},
		{"connector_id", &a.ConnectorID},
		{"effect", &a.Effect},
		{"resource", &a.Resource},
		{"resource_label", &a.ResourceLabel},
		{"summary", &a.Summary},
		{"approver", &a.Approver},
		{"grantable", &a.Grantable},
		{"status", &a.Status},
		{"decided_by_id", &a.DecidedByID},
		{"decided_by", &a.DecidedBy},
		{"created_at", &a.CreatedAt},
		{"expires_at", &a.ExpiresAt},
		{"arguments", asText{&a.Arguments}},
		{"decided_at", &a.DecidedAt},
		{"together", &a.Together},
	}
})

// perhapsVisible selects what the user with the id $1 and the role $2 might see. core.Reviewer has the last word.
const perhapsVisible = "(user_id = $1 OR approver = 'second' OR " +
	"(approver IN ('admin', 'second_admin') AND $2 = 'admin'))"

// Reviewer loads what settles which approvals a user may see and give.
func (r Reader) Reviewer(ctx context.Context, u core.User) (core.Reviewer, error) {
	rules, err := r.Rules(ctx, u.ID)
	if err != nil {
		return core.Reviewer{}, err
	}
	connections, err := r.Connections(ctx, u.ID)
	return core.Reviewer{User: u, Rules: rules, Connections: connections}, err
}

// Approval finds an approval that a user may see.
func (r Reader) Approval(ctx context.Context, u core.User, id core.ApprovalID) (core.Approval, error) {
	a, err := r.AnyApproval(ctx, id)
	if err != nil || a.UserID == u.ID {
		return a, err
	}
	reviewer, err := r.Reviewer(ctx, u)
	if err != nil {
		return core.Approval{}, err
	}
	if !reviewer.MaySee(a) {
		return core.Approval{}, core.NewError(core.NotFound, "approval.not_found")
	}
	return a, nil
}

// AnyApproval finds an approval for the runtime.
func (r Reader) AnyApproval(ctx context.Context, id core.ApprovalID) (core.Approval, error) {
	return approvals.get(ctx, r, "WHERE id = $1", id)
}

// PendingApprovals lists the pending approvals that a user may see, oldest first.
func (r Reader) PendingApprovals(
	ctx context.Context, u core.User, cursor string, size int,
) (core.Page[core.Approval], error) {
	after, id, err := parseCursor(cursor, 0)
	if err != nil {
		return core.Page[core.Approval]{}, err
	}
	reviewer, err := r.Reviewer(ctx, u)
	if err != nil {
		return core.Page[core.Approval]{}, err
	}
	const clauses = "WHERE status = 'pending' AND " + perhapsVisible +
		" AND (created_at, id) > ($3, $4) ORDER BY created_at, id LIMIT $5"
	var visible []core.Approval
	for len(visible) <= size {
		batch, err := approvals.list(ctx, r, clauses, u.ID, u.Role, after, id, size+1)
		if err != nil {
			return core.Page[core.Approval]{}, err
		}
		if len(batch) == 0 {
			break
		}
		for _, a := range batch {
			after, id = a.CreatedAt, string(a.ID)
			if reviewer.MaySee(a) {
				visible = append(visible, a)
			}
		}
	}
	return page(visible, size, func(a core.Approval) string { return fmt.Sprint(a.CreatedAt, ".", a.ID) }), nil
}

// CountApprovals counts the pending approvals that a user may see.
func (r Reader) CountApprovals(ctx context.Context, u core.User) (int, error) {
	// Approvals that agree in these columns are all visible, or all not.
	const columns = "user_id, approver, tool_id, connector_id, effect, resource"
	type group struct {
		core.Approval
		size int
	}
	fields := func(g *group) []any {
		return []any{&g.UserID, &g.Approver, &g.ToolID, &g.ConnectorID, &g.Effect, &g.Resource, &g.size}
	}
	groups, err := scanAll(ctx, r, fields, "SELECT "+columns+", COUNT(*) FROM approvals WHERE status = 'pending' AND "+
		perhapsVisible+" GROUP BY "+columns, u.ID, u.Role)
	if err != nil || len(groups) == 0 {
		return 0, err
	}
	reviewer, err := r.Reviewer(ctx, u)
	if err != nil {
		return 0, err
	}
	count := 0
	for _, g := range groups {
		if reviewer.MaySee(g.Approval) {
			count += g.size
		}
	}
	return count, nil
}

// ApprovedBy lists what a user has approved since a time, the latest first.
func (r Reader) ApprovedBy(ctx context.Context, userID core.UserID, since int64, limit int) ([]core.Approval, error) {
	return approvals.list(ctx, r, `WHERE decided_by_id = $1 AND decided_at >= $2 AND status = 'approved'
		ORDER BY decided_at DESC LIMIT $3`, userID, since, limit)
}

// ApprovalsAskedBy lists the pending approvals of a user's own calls.
func (r Reader) ApprovalsAskedBy(ctx context.Context, userID core.UserID) ([]core.Approval, error) {
	return approvals.list(ctx, r, "WHERE status = 'pending' AND user_id = $1", userID)
}

// CountApprovalsAskedBy counts them.
func (r Reader) CountApprovalsAskedBy(ctx context.Context, userID core.UserID) (int, error) {
	return r.count(ctx, "SELECT COUNT(*) FROM approvals WHERE status = 'pending' AND user_id = $1", userID)
}

// SessionApprovals lists a session's pending approvals.
func (r Reader) SessionApprovals(ctx context.Context, sessionID core.SessionID) ([]core.Approval, error) {
	return approvals.list(ctx, r, "WHERE session_id = $1 AND status = 'pending'", sessionID)
}

// ExpiredApprovals lists pending approvals whose time is up.
func (r Reader) ExpiredApprovals(ctx context.Context, limit int) ([]core.Approval, error) {
	const clauses = "WHERE status = 'pending' AND expires_at < $1 ORDER BY created_at LIMIT $2"
	return approvals.list(ctx, r, clauses, r.Clock.Now(), limit)
}

// SaveApproval adds or replaces an approval.
func (tx *Tx) SaveApproval(ctx context.Context, a core.Approval) error {
	tx.publish(ApprovalsTopic, changed)
	if a.SessionID != "" {
		tx.publish(SessionTopic(a.SessionID), changed)
	}
	return approvals.save(ctx, tx, OnApproval(a), &a)
}
