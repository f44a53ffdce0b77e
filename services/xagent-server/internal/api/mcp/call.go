package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

const defaultWait = 25 * time.Second

// status is the answer to a call that has no result.
type status struct {
	Status      core.CallStatus `json:"status"`
	ID          core.CallID     `json:"id,omitempty"`
	ApprovalID  core.ApprovalID `json:"approval_id,omitempty"`
	ApprovalURL string          `json:"approval_url,omitempty"`
	Message     string          `json:"message,omitempty"`
	Error       *protocol.Error `json:"error,omitempty"`
}

// run makes a call, or waits for one. What the model can act on is the call's outcome; any other failure is a JSON-RPC error.
func (h *handler) run(c caller, name string, arguments json.RawMessage) (ran core.Call, failure *jsonrpc.Error) {
	var err error
	if name == fleet.CallResult {
		ran, err = h.await(c, arguments)
	} else {
		ran, err = h.execute(c.r.Context(), c.user, call.Direct{ToolID: name, Arguments: arguments, Source: core.SourceMCP})
	}
	switch kind := core.KindOf(err); {
	case err == nil && ran.ErrorCode == protocol.CodeToolNotFound && name != fleet.CallResult:
		return ran, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: ran.ErrorMessage}
	case err == nil:
		return ran, nil
	case kind == core.Invalid || kind == core.TooLarge || kind == core.NotFound:
		return core.Call{Status: core.CallError, ErrorCode: protocol.CodeInvalidArguments, ErrorMessage: err.Error()}, nil
	}
	return ran, h.failure(c.r.Context(), err)
}

func (h *handler) await(c caller, arguments json.RawMessage) (core.Call, error) {
	// Models mix up the two ids that a waiting call returns, and quote numbers.
	var in struct {
		ID         string      `json:"id"`
		CallID     string      `json:"call_id"`
		ApprovalID string      `json:"approval_id"`
		Wait       json.Number `json:"wait_seconds"`
	}
	err := json.Unmarshal(arguments, &in)
	id := core.Trim(cmp.Or(in.ID, in.CallID, in.ApprovalID))
	if err != nil || id == "" {
		return core.Call{}, core.NewError(core.Invalid, "request.bad_call_result")
	}
	wait := defaultWait
	if seconds, err := in.Wait.Float64(); err == nil {
		wait = time.Duration(min(max(seconds, 0), call.MaxWait.Seconds()) * float64(time.Second))
	}
	ctx := c.r.Context()
	if approval, err := h.services.Approvals.Get(ctx, c.user, core.ApprovalID(id)); err == nil {
		id = string(approval.CallID)
	}
	call, err := h.services.Calls.Await(ctx, c.user, core.CallID(id), wait, h.options.Closing)
	if err == nil {
		_, _, err = h.services.Accounts.AuthenticateBearer(ctx, c.r.Header.Get("Authorization")) // the token may have ended meanwhile
	}
	return call, err
}

// textOf gives a result as the connector's own JSON, and any other outcome as a status. Only a status is
// also sent as structured content: a result would double in size, and clients would round its numbers.
func (h *handler) textOf(c caller, call core.Call) (text []byte, isError bool) {
	s := status{Status: call.Status, ID: call.ID}
	switch call.Status {
	case core.CallOK:
		if len(call.Result) == 0 {
			return []byte("{}"), false
		}
		return call.Result, false
	case core.CallWaiting:
		s.ApprovalID, s.ApprovalURL = call.ApprovalID, h.options.BaseURL(c.r)+"/approvals/"+string(call.ApprovalID)
		s.Message = "Nothing has run yet. Show the user approval_url, where a person decides; then use call_result with this id."
	case core.CallRunning:
		s.Message = "The call is still running. Use call_result with this id."
	default:
		s.Error = &protocol.Error{Code: call.ErrorCode, Message: call.ErrorMessage}
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // it holds only strings
	return bytes.TrimSpace(b.Bytes()), s.Error != nil
}

func (h *handler) callTool(c caller, name string, arguments json.RawMessage) (sdk.Result, error) {
	call, failure := h.run(c, name, arguments)
	if failure != nil {
		return nil, failure
	}
	text, isError := h.textOf(c, call)
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}, IsError: isError}
	if call.Status != core.CallOK {
		result.StructuredContent = json.RawMessage(text)
	}
	return result, nil
}
