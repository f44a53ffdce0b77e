// Package server wires the layers into a running process. Only main and tests import it.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/state"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/card"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/grpc"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/planner"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// DrainTime fits in the 30 s that systemd units and Kubernetes allow after SIGTERM.
const DrainTime = 20 * time.Second

// Server is a server that is working on its jobs. It answers HTTP once Serve is called.
type Server struct {
	*web.Services
	// URL is where a person on this machine, or at public_url, opens the console.
	URL string
	// OnFirstAdmin may be set before Serve. It is called when the setup link has made the first admin.
	OnFirstAdmin func(context.Context, core.User)

	config   Config
	log      *zap.Logger
	metrics  *prometheus.Registry
	store    *storage.Store
	fleet    *fleet.Fleet
	executor *executor.Executor // nil if it runs apart
	listener net.Listener
	web      *http.Server
	closing  chan struct{}
	// drains run together at Close, and then closers run in reverse.
	drains  []func(context.Context)
	closers []func(context.Context)
}

// OpenStore opens the database that the settings name.
func OpenStore(ctx context.Context, c Config, log *zap.Logger) (*storage.Store, error) {
	sealer, err := connector.LoadSealer(string(c.DataDir))
	if err != nil {
		return nil, err
	}
	return storage.Open(ctx, storage.Options{
		DatabaseURL: c.DatabaseURL,
		DataDir:     string(c.DataDir),
		Sealer:      sealer,
		Log:         log,
		Clock:       c.Clock,
	})
}

// Open starts everything but the answering of HTTP. The caller closes the Server.
func Open(ctx context.Context, c Config, version string, log *zap.Logger) (*Server, error) {
	s := &Server{config: c, log: log, metrics: connector.NewRegistry(), closing: make(chan struct{})}
	if err := s.open(ctx, version); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) onClose(fn func()) { s.closers = append(s.closers, func(context.Context) { fn() }) }

func (s *Server) openFleet(ctx context.Context) (err error) {
	if s.store, err = OpenStore(ctx, s.config, s.log); err != nil {
		return err
	}
	s.onClose(s.store.Close)
	s.fleet = fleet.New(s.store, s.log, time.Duration(s.config.ProbeSeconds*float64(time.Second)))
	s.onClose(s.fleet.Close)
	return nil
}

func (s *Server) open(ctx context.Context, version string) error {
	c := s.config
	// The port comes first: a second server on one folder then fails before it touches the leases of the first.
	if err := s.listen(ctx); err != nil {
		return err
	}
	if err := s.openFleet(ctx); err != nil {
		return err
	}
	plannerConn, executorConn, err := s.connectServices()
	if err != nil {
		return err
	}
	executes := grpc.NewExecutor(executorConn)
	turns := turn.New(turn.Parts{Store: s.store, Fleet: s.fleet, Planner: xagentv1.NewPlannerClient(plannerConn),
		Executor: executes, Log: s.log, Metrics: s.metrics, MaxSteps: c.MaxSteps, MaxFileBytes: c.MaxFileBytes,
		FileRetention: time.Duration(c.FileRetentionDays) * 24 * time.Hour})
	s.drains = append(s.drains, turns.Shutdown)
	s.Services = s.newServices(turns, executes)
	own, err := s.openCard(version)
	if err != nil {
		return err
	}
	s.metrics.MustRegister(stateCollector{s.store, s.fleet})
	s.web = s.newHTTPServer(own, web.Options{PublicURL: c.PublicURL, Version: connector.Build(version).Version, TrustProxy: c.TrustProxy, Closing: s.closing})
	if err := s.fleet.Start(ctx, turns.Receive); err != nil {
		return err
	}
	if err := s.seedModel(ctx); err != nil {
		return err
	}
	return turns.Start(ctx)
}

// connectServices reaches the Planner and the Executor, and runs in memory whichever has no address.
func (s *Server) connectServices() (plannerConn, executorConn *grpc.Conn, err error) {
	c, local := s.config, grpc.NewServer("", nil, s.log)
	s.onClose(local.Stop)
	if c.PlannerAddr == "" {
		xagentv1.RegisterPlannerServer(local, planner.New())
	}
	if c.ExecutorAddr == "" {
		s.addExecutor(local)
	}
	inMemory, err := grpc.InMemory(local)
	if err != nil {
		return nil, nil, err
	}
	s.onClose(func() { _ = inMemory.Close() })
	reach := func(address string) (*grpc.Conn, error) {
		if address == "" {
			return inMemory, nil
		}
		conn, err := grpc.Dial(address, c.RPCToken, string(c.RPCCA))
		if err == nil {
			s.onClose(func() { _ = conn.Close() })
		}
		return conn, err
	}
	if plannerConn, err = reach(c.PlannerAddr); err != nil {
		return nil, nil, err
	}
	executorConn, err = reach(c.ExecutorAddr)
	return plannerConn, executorConn, err
}

func (s *Server) addExecutor(to *grpc.Server) {
	e := executor.New(s.store, s.fleet, s.log, s.metrics, s.config.MaxFileBytes)
	s.executor = e
	grpc.RegisterExecutor(to, e)
	s.closers = append(s.closers, e.Shutdown)
}

// openCard starts the server's own connector.
func (s *Server) openCard(version string) (*connector.Server, error) {
	key, err := s.config.EffectiveAPIKey()
	if err != nil {
		return nil, err
	}
	store, err := state.New(s.store.ConnectorState(), s.store.Sealer())
	if err != nil {
		return nil, err
	}
	own, err := card.New(s.Services, version, connector.Options{State: store, StateDir: string(s.config.DataDir), Log: s.log, APIKey: key, Metrics: s.metrics})
	if err == nil {
		s.closers = append(s.closers, func(ctx context.Context) { _ = own.Shutdown(ctx) })
	}
	return own, err
}

// Serve answers HTTP until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var registering sync.WaitGroup
	defer registering.Wait()
	defer stop()
	for _, listed := range s.config.Connectors {
		registering.Go(func() { s.registerListed(ctx, listed) })
	}
	s.drains = append(s.drains, func(ctx context.Context) {
		_ = s.web.Shutdown(ctx)
		_ = s.web.Close()
	})
	failed := make(chan error, 1)
	go func() { failed <- s.web.Serve(s.listener) }()
	s.log.Info("listening", zap.String("addr", s.listener.Addr().String()))
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return errors.Join(errors.New("the listener failed"), err)
	}
}

// Close lets running work finish for up to 20 s, hands the rest on, and releases everything.
func (s *Server) Close() {
	close(s.closing)
	ctx, cancel := context.WithTimeout(context.Background(), DrainTime)
	defer cancel()
	var draining sync.WaitGroup
	for _, drain := range s.drains {
		draining.Go(func() { drain(ctx) })
	}
	draining.Wait()
	for _, closer := range slices.Backward(s.closers) {
		closer(ctx)
	}
}
