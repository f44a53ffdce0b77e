package server

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/grpc"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/planner"
)

// connectServices reaches the Planner and the Executor over gRPC, and runs in memory whichever has no address.
func (s *Server) connectServices() (plan.Planner, call.Executor, error) {
	local := grpc.NewServer("", nil, s.log)
	s.onClose(local.Stop)
	if s.config.PlannerAddr == "" {
		grpc.RegisterPlanner(local, planner.New())
	}
	if s.config.ExecutorAddr == "" {
		s.addExecutor(local)
	}
	inMemory, err := grpc.InMemory(local)
	if err != nil {
		return nil, nil, err
	}
	s.onClose(func() { _ = inMemory.Close() })
	toPlanner, err := s.dial(s.config.PlannerAddr, inMemory)
	if err != nil {
		return nil, nil, err
	}
	toExecutor, err := s.dial(s.config.ExecutorAddr, inMemory)
	if err != nil {
		return nil, nil, err
	}
	return grpc.NewPlanner(toPlanner), grpc.NewExecutor(toExecutor), nil
}

// dial returns inMemory if there is no address.
func (s *Server) dial(address string, inMemory *grpc.Conn) (*grpc.Conn, error) {
	if address == "" {
		return inMemory, nil
	}
	conn, err := grpc.Dial(address, s.config.RPCToken, string(s.config.RPCCA))
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = conn.Close() })
	return conn, nil
}
