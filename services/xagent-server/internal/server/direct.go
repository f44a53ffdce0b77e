package server

import (
	"bytes"
	"context"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"google.golang.org/grpc"
)

// directExecutor is how the console, REST and MCP reach the Executor. One in this process is
// called as a function, because a gRPC round trip, even in memory, takes longer than a query.
func (s *Server) directExecutor(overGRPC xagentv1.ExecutorClient) xagentv1.ExecutorClient {
	if s.executor == nil {
		return overGRPC
	}
	return inProcess{s.executor}
}

type inProcess struct{ server xagentv1.ExecutorServer }

func (p inProcess) Execute(ctx context.Context, req *xagentv1.ExecuteRequest, _ ...grpc.CallOption) (*xagentv1.ExecuteResponse, error) {
	req.Arguments = bytes.Clone(req.GetArguments()) // the Executor compacts them in place, and keeps them for the audit row
	return p.server.Execute(ctx, req)
}
