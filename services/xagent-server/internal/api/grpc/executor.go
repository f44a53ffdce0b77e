package grpc

import (
	"context"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// RegisterExecutor serves an Executor.
func RegisterExecutor(s *Server, e call.Executor) {
	xagentv1.RegisterExecutorServer(s, executorServer{executor: e})
}

type executorServer struct {
	xagentv1.UnimplementedExecutorServer
	executor call.Executor
}

func (s executorServer) Execute(ctx context.Context, req *xagentv1.ExecuteRequest) (*xagentv1.ExecuteResponse, error) {
	outcome, err := s.executor.Execute(ctx, call.Request{
		ID:             core.CallID(req.GetCallId()),
		UserID:         core.UserID(req.GetUserId()),
		ToolID:         req.GetToolId(),
		Arguments:      req.GetArguments(),
		Source:         req.GetSource(),
		IdempotencyKey: req.GetIdempotencyKey(),
		SessionID:      core.SessionID(req.GetSessionId()),
		Epoch:          req.GetEpoch(),
		Vision:         req.GetVision(),
		Via:            req.GetVia(),
		Order:          orderFromWire(req.GetOrder()),
	})
	if err != nil {
		return nil, toStatus(err)
	}
	return &xagentv1.ExecuteResponse{
		CallId:        string(outcome.ID),
		ConnectorId:   string(outcome.ConnectorID),
		ResourceKey:   outcome.Resource,
		Status:        string(outcome.Status),
		ApprovalId:    string(outcome.ApprovalID),
		Result:        outcome.Result,
		ErrorCode:     string(outcome.ErrorCode),
		ErrorMessage:  outcome.ErrorMessage,
		ScreenshotRef: outcome.ScreenshotRef,
		Effect:        string(outcome.Effect),
		Deferred:      outcome.Deferred,
	}, nil
}

// NewExecutor returns the Executor at the other end of a connection.
func NewExecutor(conn *Conn) call.Executor {
	return executorClient{xagentv1.NewExecutorClient(conn)}
}

type executorClient struct{ client xagentv1.ExecutorClient }

func (c executorClient) Execute(ctx context.Context, req call.Request) (call.Outcome, error) {
	resp, err := c.client.Execute(ctx, &xagentv1.ExecuteRequest{
		CallId:         string(req.ID),
		UserId:         string(req.UserID),
		ToolId:         req.ToolID,
		Arguments:      req.Arguments,
		Source:         req.Source,
		IdempotencyKey: req.IdempotencyKey,
		SessionId:      string(req.SessionID),
		Epoch:          req.Epoch,
		Vision:         req.Vision,
		Via:            req.Via,
		Order:          orderToWire(req.Order),
	})
	if err != nil {
		return call.Outcome{}, fromStatus(err)
	}
	outcome := call.Outcome{ScreenshotRef: resp.GetScreenshotRef(), Deferred: resp.GetDeferred()}
	outcome.Call = core.Call{
		ID:           core.CallID(resp.GetCallId()),
		ConnectorID:  core.ConnectorID(resp.GetConnectorId()),
		Resource:     resp.GetResourceKey(),
		Effect:       protocol.Effect(resp.GetEffect()),
		Status:       core.CallStatus(resp.GetStatus()),
		ApprovalID:   core.ApprovalID(resp.GetApprovalId()),
		Result:       resp.GetResult(),
		ErrorCode:    protocol.Code(resp.GetErrorCode()),
		ErrorMessage: resp.GetErrorMessage(),
	}
	return outcome, nil
}

func orderToWire(order call.Order) *xagentv1.Order {
	return &xagentv1.Order{
		AnswerId: string(order.Answer),
		Position: int32(order.Position),
		Ahead:    order.Ahead,
		Failed:   targetsToWire(order.Failed),
		Changing: targetsToWire(order.Changing),
		Deferred: targetsToWire(order.Deferred),
	}
}

func orderFromWire(order *xagentv1.Order) call.Order {
	return call.Order{
		Answer:   core.MessageID(order.GetAnswerId()),
		Position: int(order.GetPosition()),
		Ahead:    order.GetAhead(),
		Failed:   targetsFromWire(order.GetFailed()),
		Changing: targetsFromWire(order.GetChanging()),
		Deferred: targetsFromWire(order.GetDeferred()),
	}
}

func targetsToWire(targets []call.Target) []*xagentv1.Target {
	var wire []*xagentv1.Target
	for _, t := range targets {
		wire = append(wire, &xagentv1.Target{ConnectorId: string(t.ConnectorID), ResourceKey: t.Resource})
	}
	return wire
}

func targetsFromWire(wire []*xagentv1.Target) []call.Target {
	var targets []call.Target
	for _, t := range wire {
		connector := core.ConnectorID(t.GetConnectorId())
		targets = append(targets, call.Target{ConnectorID: connector, Resource: t.GetResourceKey()})
	}
	return targets
}
