package storage

import (
	"fmt"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var calls = newTable("calls", "call", 1, `id, user_id, session_id, source, tool_id, connector_id, resource, effect, fingerprint, idempotency_key, via,
	status, error_code, error_message, decision, decided_by, approval_id, guard, sent_at, channel_id, instance_id, lease_until, created_at, finished_at, arguments, result`,
	func(_ *Store, c *core.Call) []any {
		return []any{&c.ID, &c.UserID, &c.SessionID, &c.Source, &c.ToolID, &c.ConnectorID, &c.Resource, &c.Effect, &c.Fingerprint, &c.IdempotencyKey, asJSON{&c.Via},
			&c.Status, &c.ErrorCode, &c.ErrorMessage, &c.Decision, &c.DecidedBy, &c.ApprovalID, &c.Guard, &c.SentAt, &c.ChannelID, &c.InstanceID, &c.LeaseUntil,
			&c.CreatedAt, &c.FinishedAt, asText{&c.Arguments}, asText{&c.Result}}
	})

// Call finds one of a user's calls.
func (r Reader) Call(userID, id string) (core.Call, error) {
	return calls.get(r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// AnyCall finds a call for the runtime.
func (r Reader) AnyCall(id string) (core.Call, error) { return calls.get(r, "WHERE id = $1", id) }

// CallByKey finds the call that a user made under an idempotency key.
func (r Reader) CallByKey(userID, key string) (core.Call, error) {
	return calls.get(r, "WHERE idempotency_key <> '' AND user_id = $1 AND idempotency_key = $2", userID, key)
}

// OpenCallLike finds an unfinished call that needed approval, from the same source and with the same fingerprint.
func (r Reader) OpenCallLike(c core.Call) (core.Call, error) {
	return calls.get(r, "WHERE finished_at = 0 AND user_id = $1 AND fingerprint = $2 AND source = $3 AND approval_id <> '' LIMIT 1", c.UserID, c.Fingerprint, c.Source)
}

// LapsedCalls lists calls whose lease ended before a time.
func (r Reader) LapsedCalls(before int64, limit int) ([]core.Call, error) {
	return calls.list(r, "WHERE lease_until > 0 AND lease_until < $1 ORDER BY lease_until LIMIT $2", before, limit)
}

// SaveCall adds or replaces a call.
func (tx *Tx) SaveCall(c core.Call) error {
	tx.publish(CallTopic(c.ID), changed)
	return calls.save(tx, &c)
}

// RenewCall extends the lease of a call that has one.
func (tx *Tx) RenewCall(id string) error {
	return tx.exec("UPDATE calls SET lease_until = $1 WHERE id = $2 AND lease_until > 0", core.In(LeaseTime), id)
}

var approvals = newTable("approvals", "approval", 1, `id, call_id, user_id, username, session_id, source, tool_id, connector_id, effect, resource,
	resource_label, summary, approver, grantable, status, decided_by_id, decided_by, created_at, expires_at, arguments`,
	func(_ *Store, a *core.Approval) []any {
		return []any{&a.ID, &a.CallID, &a.UserID, &a.Username, &a.SessionID, &a.Source, &a.ToolID, &a.ConnectorID, &a.Effect, &a.Resource,
			&a.ResourceLabel, &a.Summary, &a.Approver, &a.Grantable, &a.Status, &a.DecidedByID, &a.DecidedBy, &a.CreatedAt, &a.ExpiresAt, asText{&a.Arguments}}
	})

// visible is core.Approval.VisibleTo, over the parameters $1 (the user's id) and $2 (the role).
const visible = "(user_id = $1 OR approver = 'second' OR (approver = 'admin' AND $2 = 'admin'))"

// Approval finds an approval that a user may see.
func (r Reader) Approval(u core.User, id string) (core.Approval, error) {
	return approvals.get(r, "WHERE "+visible+" AND id = $3", u.ID, u.Role, id)
}

// AnyApproval finds an approval for the runtime.
func (r Reader) AnyApproval(id string) (core.Approval, error) {
	return approvals.get(r, "WHERE id = $1", id)
}

// PendingApprovals lists the pending approvals that a user may see, oldest first.
func (r Reader) PendingApprovals(u core.User, cursor string, size int) (core.Page[core.Approval], error) {
	after, id, err := parseCursor(cursor, 0)
	if err != nil {
		return core.Page[core.Approval]{}, err
	}
	all, err := approvals.list(r, "WHERE status = 'pending' AND "+visible+" AND (created_at, id) > ($3, $4) ORDER BY created_at, id LIMIT $5", u.ID, u.Role, after, id, size+1)
	return page(all, size, func(a core.Approval) string { return fmt.Sprint(a.CreatedAt, ".", a.ID) }), err
}

// CountApprovals counts the pending approvals that a user may see.
func (r Reader) CountApprovals(u core.User) (int, error) {
	return r.count("SELECT COUNT(*) FROM approvals WHERE status = 'pending' AND "+visible, u.ID, u.Role)
}

// ApprovalsAskedBy lists the pending approvals of a user's own calls.
func (r Reader) ApprovalsAskedBy(userID string) ([]core.Approval, error) {
	return approvals.list(r, "WHERE status = 'pending' AND user_id = $1", userID)
}

// CountApprovalsAskedBy counts them.
func (r Reader) CountApprovalsAskedBy(userID string) (int, error) {
	return r.count("SELECT COUNT(*) FROM approvals WHERE status = 'pending' AND user_id = $1", userID)
}

// SessionApprovals lists a session's pending approvals.
func (r Reader) SessionApprovals(sessionID string) ([]core.Approval, error) {
	return approvals.list(r, "WHERE session_id = $1 AND status = 'pending'", sessionID)
}

// ExpiredApprovals lists pending approvals whose time is up.
func (r Reader) ExpiredApprovals(limit int) ([]core.Approval, error) {
	return approvals.list(r, "WHERE status = 'pending' AND expires_at < $1 ORDER BY created_at LIMIT $2", core.Now(), limit)
}

// SaveApproval adds or replaces an approval.
func (tx *Tx) SaveApproval(a core.Approval) error {
	tx.publish(ApprovalsTopic, changed)
	if a.SessionID != "" {
		tx.publish(SessionTopic(a.SessionID), changed)
	}
	return approvals.save(tx, &a)
}
