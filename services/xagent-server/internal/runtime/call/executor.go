package call

import (
	"context"
	"encoding/json"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Executor alone calls tools and retries them. It applies policy, asks for approval and writes the audit log.
type Executor interface {
	// Execute takes a call as far as it can go now: to its outcome, or to a pending approval.
	// Asked again under the same id it goes on from there, and never runs an effect twice.
	Execute(context.Context, Request) (Outcome, error)
}

// Request asks for a call. One with only an ID resumes a stored call, and does not wait for its outcome.
type Request struct {
	// ID is also the tool_call_id that the connector sees.
	ID     core.CallID
	UserID core.UserID
	ToolID string
	// Arguments are a JSON object.
	Arguments      json.RawMessage
	Source         string
	IdempotencyKey string

	// SessionID and Epoch are set by a turn. The epoch is that of its lease on the session.
	SessionID core.SessionID
	Epoch     int64
	// Vision asks a device for a screenshot.
	Vision bool
	// Via lists the servers that the request has passed.
	Via []string
	// Order is set by a turn, also for a call that is stored already.
	Order Order
}

// Outcome is where a call stands.
type Outcome struct {
	// Call has its id, connector, resource, effect, status, approval and result or error.
	// Its id differs from the request's if it has joined an earlier call.
	core.Call
	// ScreenshotRef can be redeemed once at the connector. It is never stored.
	ScreenshotRef string
	// Deferred means that the call could not be asked ahead, and nothing of it is stored.
	// Its status is running, as is that of any call which only waits for its turn.
	Deferred bool
}
