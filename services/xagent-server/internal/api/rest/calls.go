package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

func (s *server) callRoutes() {
	answer(s, route{pattern: "GET /tools", id: "listTools", summary: "List the tools of your connections", access: anyToken}, s.listTools)
	answer(s, route{pattern: "POST /tools/{tool_id}/call", id: "callTool", summary: "Call a tool, under policy and audit", access: anyToken,
		maxBody: maxLargeBodyBytes, optionalBody: true, unchecked: true}, s.callTool)
	answer(s, route{pattern: "GET /calls/{id}", id: "getCall", summary: "Get a call, or wait for its outcome", access: anyToken}, s.getCall)
}

type toolView struct {
	ID           string           `json:"tool_id"`
	Connector    core.ConnectorID `json:"connector"`
	Title        string           `json:"title,omitempty"`
	Description  string           `json:"description,omitempty"`
	Effect       protocol.Effect  `json:"effect" doc:"read, write, send or exec."`
	InputSchema  json.RawMessage  `json:"input_schema"`
	OutputSchema json.RawMessage  `json:"output_schema,omitempty"`
}

func viewTool(t fleet.Tool) toolView {
	return toolView{ID: t.ID, Connector: t.ConnectorID, Title: t.Title, Description: t.Description,
		Effect: cmp.Or(t.Effect, protocol.EffectWrite), InputSchema: t.InputSchema, OutputSchema: t.OutputSchema}
}

func (s *server) listTools(ctx context.Context, c *caller, in *Paging) (list[toolView], error) {
	all, err := s.services.Calls.Tools(ctx, c.user)
	return cut(all, err, *in, viewTool)
}

type callView struct {
	ID         core.CallID     `json:"id"`
	ToolID     string          `json:"tool_id"`
	Resource   string          `json:"resource_key,omitempty"`
	Status     core.CallStatus `json:"status" doc:"ok, error, denied, running or waiting_approval."`
	Result     json.RawMessage `json:"result,omitempty"`
	Error      callErrorView   `json:"error,omitzero"`
	ApprovalID core.ApprovalID `json:"approval_id,omitempty"`
}

type callErrorView struct {
	Code    protocol.Code `json:"code"`
	Message string        `json:"message"`
}

func viewCall(c core.Call) callView {
	return callView{ID: c.ID, ToolID: c.ToolID, Resource: c.Resource, Status: c.Status, Result: c.Result,
		Error: callErrorView{c.ErrorCode, c.ErrorMessage}, ApprovalID: c.ApprovalID}
}

func (s *server) callTool(ctx context.Context, c *caller, in *struct {
	ToolID         string `path:"tool_id"`
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key returns the first call, for 7 days."`
	Body           struct {
		Arguments json.RawMessage `json:"arguments,omitempty" doc:"An object that fits the tool's input schema."`
	}
}) (callView, error) {
	call, err := s.services.Calls.Run(ctx, c.user, call.Direct{ToolID: in.ToolID, Arguments: in.Body.Arguments, Source: core.SourceREST, IdempotencyKey: in.IdempotencyKey})
	return viewCall(call), err
}

func (s *server) getCall(ctx context.Context, c *caller, in *struct {
	Path
	Wait int32 `query:"wait" minimum:"0" doc:"Seconds to wait for the outcome. More than 50 counts as 50."`
}) (callView, error) {
	if in.Wait == 0 {
		call, err := s.services.Calls.Get(ctx, c.user, core.CallID(in.ID))
		return viewCall(call), err
	}
	call, err := s.services.Calls.Await(ctx, c.user, core.CallID(in.ID), time.Duration(in.Wait)*time.Second, s.options.Closing)
	if err == nil {
		err = s.authorize(ctx, c, anyToken) // the token may have ended meanwhile
	}
	return viewCall(call), err
}
