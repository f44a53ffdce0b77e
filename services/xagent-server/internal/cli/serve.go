package cli

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/supervisor"
	"go.uber.org/zap"
)

func (p *program) serviceCommands() []*cobra.Command {
	type config = server.Config
	return []*cobra.Command{
		p.configured("start", "Serve until SIGTERM, then finish or hand on the running work", server.DefaultPort,
			func(cmd *cobra.Command, c config, log *zap.Logger) error { return p.serve(cmd, c, log, false) }),
		p.configured("up", "Start, and also run the connectors that lie beside this program", server.DefaultPort,
			func(cmd *cobra.Command, c config, log *zap.Logger) error { return p.serve(cmd, c, log, true) }),
		p.configured("planner", "Run the Planner as a process of its own (port "+server.PlannerPort+")", server.PlannerPort,
			func(cmd *cobra.Command, c config, log *zap.Logger) error {
				return server.RunPlanner(cmd.Context(), c, log)
			}),
		p.configured("executor", "Run the Executor as a process of its own (port "+server.ExecutorPort+")", server.ExecutorPort,
			func(cmd *cobra.Command, c config, log *zap.Logger) error {
				return server.RunExecutor(cmd.Context(), c, log)
			}),
		p.configured("check-config", "Check the settings without starting", server.DefaultPort, func(cmd *cobra.Command, _ config, _ *zap.Logger) error {
			cmd.Println("the settings are valid")
			return nil
		}),
		p.configured("healthcheck", "Exit 0 if the running server is healthy", server.DefaultPort, func(cmd *cobra.Command, c config, _ *zap.Logger) error {
			key, err := c.EffectiveAPIKey()
			if err == nil {
				err = connector.Healthcheck(cmd.Context(), c.Addr, key, c.TLSCert != "")
			}
			if err == nil {
				cmd.Println("ok")
			}
			return err
		}),
		{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
			cmd.Println(connector.VersionLine("xagent-server", p.version))
		}},
	}
}

func (p *program) serve(cmd *cobra.Command, c server.Config, log *zap.Logger, withConnectors bool) (err error) {
	ctx := cmd.Context()
	// The connectors start first and stop last, so that the server finds them from its first probe to its last call.
	// They get what the server has left of one drain, not a second one.
	var connectors *supervisor.Supervisor
	var deadline time.Time
	if withConnectors {
		if connectors, err = p.startConnectors(ctx, c, log); err != nil {
			return err
		}
		defer func() { connectors.Close(deadline) }()
	}
	s, err := server.Open(ctx, c, p.version, log)
	if err != nil {
		return err
	}
	defer func() {
		deadline = time.Now().Add(server.DrainTime)
		s.Close()
	}()
	setupToken, err := s.Accounts.Bootstrap(ctx, c.AdminPassword)
	if err != nil {
		return err
	}
	if withConnectors {
		var listed []string
		for _, entry := range c.Connectors {
			listed = append(listed, entry.URL)
		}
		connectors.Register(s.Services, listed)
		s.OnFirstAdmin = connectors.ConnectSample
		if admin, err := s.Accounts.FirstAdmin(ctx); err == nil {
			connectors.ConnectSample(ctx, admin)
		}
	}
	if setupToken != "" {
		cmd.Printf("\nOpen this link to create the first admin (it works once):\n\n    %s/setup?token=%s\n\n", s.URL, setupToken.Reveal())
	} else {
		cmd.Printf("\nxAgent is running:\n\n    %s\n\n", s.URL)
	}
	return s.Serve(ctx)
}

func (p *program) startConnectors(ctx context.Context, c server.Config, log *zap.Logger) (*supervisor.Supervisor, error) {
	// A second `up` says that its port is taken, rather than start connectors whose state is in use.
	if err := supervisor.TryAddress(ctx, c.Addr); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return supervisor.Start(filepath.Dir(self), string(c.DataDir), log, p.stderr)
}
