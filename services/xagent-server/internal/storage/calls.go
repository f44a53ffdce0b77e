package storage

import (
	"context"
	"database/sql/driver"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var calls = newTable("calls", "call.not_found", 1, func(s *Store, c *core.Call) []field {
	return []field{
		{"id", &c.ID},
		{"user_id", &c.UserID},
		{"session_id", &c.SessionID},
		{"source", &c.Source},
		{"tool_id", &c.ToolID},
		{"connector_id", &c.ConnectorID},
		{"resource", &c.Resource},
		{"effect", &c.Effect},
		{"fingerprint", &c.Fingerprint},
		{"idempotency_key", &c.IdempotencyKey},
		{"via", asJSON{&c.Via}},
		{"status", &c.Status},
		{"error_code", &c.ErrorCode},
		{"error_message", &c.ErrorMessage},
		{"decision", &c.Decision},
		{"decided_by", &c.DecidedBy},
		{"approval_id", &c.ApprovalID},
		{"guard", &c.Guard},
		{"sent_at", &c.SentAt},
		{"channel_id", &c.ChannelID},
		{"instance_id", &c.InstanceID},
		{"lease_until", &c.LeaseUntil},
		{"created_at", &c.CreatedAt},
		{"finished_at", &c.FinishedAt},
		{"arguments", asText{&c.Arguments}},
		{"result", asText{&c.Result}},
		{"sealed_arguments", sealedPart{s.sealer, c}},
	}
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
	const clauses = `WHERE finished_at = 0 AND user_id = $1 AND fingerprint = $2 AND source = $3
		AND approval_id <> '' LIMIT 1`
	return calls.get(ctx, r, clauses, c.UserID, c.Fingerprint, c.Source)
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
	return calls.save(ctx, tx, OnCall(c), &c)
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
