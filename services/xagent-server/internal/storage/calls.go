package storage

import (
	"context"
	"database/sql/driver"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var calls = newTable("calls", "call.not_found", 1, `id, user_id, session_id, source, tool_id, connector_id, resource, effect, fingerprint, idempotency_key, via,
	status, error_code, error_message, decision, decided_by, approval_id, guard, sent_at, channel_id, instance_id, lease_until, created_at, finished_at, arguments, result,
	sealed_arguments`,
	func(s *Store, c *core.Call) []any {
		return []any{&c.ID, &c.UserID, &c.SessionID, &c.Source, &c.ToolID, &c.ConnectorID, &c.Resource, &c.Effect, &c.Fingerprint, &c.IdempotencyKey, asJSON{&c.Via},
			&c.Status, &c.ErrorCode, &c.ErrorMessage, &c.Decision, &c.DecidedBy, &c.ApprovalID, &c.Guard, &c.SentAt, &c.ChannelID, &c.InstanceID, &c.LeaseUntil,
			&c.CreatedAt, &c.FinishedAt, asText{&c.Arguments}, asText{&c.Result}, sealedPart{s.sealer, c}}
	})

// Call finds one of a user's calls.
func (r Reader) Call(ctx context.Context, userID core.UserID, id core.CallID) (core.Call, error) {
	return calls.get(ctx, r, "WHERE id = $1 AND user_id = $2", id, userID)
}

// AnyCall finds a call for the runtime.
func (r Reader) AnyCall(ctx context.Context, id core.CallID) (core.Call, error) {
	return calls.get(ctx, r, "WHERE id = $1", id)
}

// CallByKey finds the call that a user made under an idempotency key.
func (r Reader) CallByKey(ctx context.Context, userID core.UserID, key string) (core.Call, error) {
	return calls.get(ctx, r, "WHERE idempotency_key <> '' AND user_id = $1 AND idempotency_key = $2", userID, key)
}

// OpenCallLike finds an unfinished call that needed approval, from the same source and with the same fingerprint.
func (r Reader) OpenCallLike(ctx context.Context, c core.Call) (core.Call, error) {
	return calls.get(ctx, r, "WHERE finished_at = 0 AND user_id = $1 AND fingerprint = $2 AND source = $3 AND approval_id <> '' LIMIT 1", c.UserID, c.Fingerprint, c.Source)
}

// LapsedCalls lists calls whose lease ended before a time.
func (r Reader) LapsedCalls(ctx context.Context, before int64, limit int) ([]core.Call, error) {
	return calls.list(ctx, r, "WHERE lease_until > 0 AND lease_until < $1 ORDER BY lease_until LIMIT $2", before, limit)
}

// SaveCall adds or replaces a call. One that has ended is stored without its sealed part.
func (tx *Tx) SaveCall(ctx context.Context, c core.Call) error {
	if c.Status.Final() {
		c.Sealed = nil
	}
	if c.Status.Final() && c.ApprovalID != "" {
		tx.publish(ApprovalsTopic, changed) // the approver waits for the outcome
	}
	tx.publish(CallTopic(c.ID), changed)
	return calls.save(ctx, tx, &c)
}

// RenewCall extends the lease of a call that has one.
func (tx *Tx) RenewCall(ctx context.Context, id core.CallID) error {
	return tx.exec(ctx, "UPDATE calls SET lease_until = $1 WHERE id = $2 AND lease_until > 0", tx.Clock.In(LeaseTime), id)
}

// sealedPart stores a call's Sealed encrypted, and bound to the call's id. A call without one has no bytes.
type sealedPart struct {
	sealer *secret.Sealer
	call   *core.Call
}

func (s sealedPart) Scan(src any) error {
	data := scanBytes(src)
	if len(data) == 0 {
		return nil
	}
	data, err := s.sealer.Open(data, string(s.call.ID))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &s.call.Sealed)
}

func (s sealedPart) Value() (driver.Value, error) {
	if s.call.Sealed == nil {
		return []byte{}, nil
	}
	data, err := json.Marshal(s.call.Sealed)
	if err != nil {
		return nil, err
	}
	return s.sealer.Seal(data, string(s.call.ID)), nil
}
