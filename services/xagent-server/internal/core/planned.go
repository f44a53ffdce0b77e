package core

import "encoding/json"

// PlannedCall is a call that an assistant message asks for.
type PlannedCall struct {
	ID        string          `json:"id"`
	ToolID    string          `json:"tool_id"`
	Arguments json.RawMessage `json:"arguments"`
	// Invalid says why the call cannot run.
	Invalid string `json:"invalid,omitempty"`
}
