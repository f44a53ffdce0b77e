package server

import (
	"context"
	"net"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/grpc"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/planner"
	"go.uber.org/zap"
)

// RunPlanner serves the Planner alone until ctx ends. It needs no database: each request brings its model.
func RunPlanner(ctx context.Context, c Config, log *zap.Logger) error {
	return runApart(ctx, c, log, func(_ *Server, service *grpc.Server) error {
		grpc.RegisterPlanner(service, planner.New())
		return nil
	})
}

// RunExecutor serves the Executor alone until ctx ends.
// It shares the servers' database, and opens links of its own, which take no chat.
func RunExecutor(ctx context.Context, c Config, log *zap.Logger) error {
	return runApart(ctx, c, log, func(s *Server, service *grpc.Server) error {
		if err := s.openFleet(ctx); err != nil {
			return err
		}
		s.addExecutor(service)
		return s.fleet.Start(ctx, nil)
	})
}

func runApart(ctx context.Context, c Config, log *zap.Logger, register func(*Server, *grpc.Server) error) error {
	if c.RPCToken == "" {
		return errNoRPCToken
	}
	tlsConfig, err := c.tlsConfig()
	if err != nil {
		return err
	}
	s := newServer(c, log)
	defer s.Close()
	service := grpc.NewServer(c.RPCToken, tlsConfig, log)
	if err := register(s, service); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Addr)
	if err != nil {
		return err
	}
	s.onDrain(func(ctx context.Context) {
		defer context.AfterFunc(ctx, service.Stop)()
		service.GracefulStop()
	})
	failed := make(chan error, 1)
	go func() { failed <- service.Serve(listener) }()
	log.Info("listening", zap.String("addr", listener.Addr().String()))
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}
