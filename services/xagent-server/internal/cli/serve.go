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
	command := func(use, short string, run action) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: run}
	}
	return []*cobra.Command{
		command("start", "Serve until SIGTERM, then finish or hand on the running work",
			p.configured(server.DefaultPort, p.start)),
		command("up", "Start, and also run the connectors that lie beside this program",
			p.configured(server.DefaultPort, p.up)),
		command("planner", "Run the Planner as a process of its own (port "+server.PlannerPort+")",
			p.configured(server.PlannerPort, runPlanner)),
		command("executor", "Run the Executor as a process of its own (port "+server.ExecutorPort+")",
			p.configured(server.ExecutorPort, runExecutor)),
		command("check-config", "Check the settings without starting",
			p.configured(server.DefaultPort, checkConfig)),
		command("healthcheck", "Exit 0 if the running server is healthy",
			p.configured(server.DefaultPort, healthcheck)),
		command("version", "Print the version", p.printVersion),
	}
}

func (p *program) start(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
	return p.serve(cmd, c, log, false)
}

func (p *program) up(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
	return p.serve(cmd, c, log, true)
}

func runPlanner(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
	return server.RunPlanner(cmd.Context(), c, log)
}

func runExecutor(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
	return server.RunExecutor(cmd.Context(), c, log)
}

// checkConfig is reached only if the settings have loaded.
func checkConfig(cmd *cobra.Command, _ server.Config, _ *zap.Logger) error {
	cmd.Println("the settings are valid")
	return nil
}

func healthcheck(cmd *cobra.Command, c server.Config, _ *zap.Logger) error {
	key, err := c.EffectiveAPIKey()
	if err != nil {
		return err
	}
	if err := connector.Healthcheck(cmd.Context(), c.Addr, key, c.TLSCert != ""); err != nil {
		return err
	}
	cmd.Println("ok")
	return nil
}

func (p *program) printVersion(cmd *cobra.Command, _ []string) error {
	cmd.Println(connector.VersionLine("xagent-server", p.version))
	return nil
}

func (p *program) serve(cmd *cobra.Command, c server.Config, log *zap.Logger, withConnectors bool) (err error) {
	ctx := cmd.Context()
	// The connectors start first and stop last, so that the server finds them from its first probe to its last call.
	// They get what the server has left of one drain, not a second one.
	var connectors *supervisor.Supervisor
	var deadline time.Time
	if withConnectors {
		connectors, err = p.startConnectors(ctx, c, log)
		if err != nil {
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
		connectors.Register(s.Services, c.ConnectorURLs())
		s.OnFirstAdmin = connectors.ConnectSample
		if admin, err := s.Accounts.FirstAdmin(ctx); err == nil {
			connectors.ConnectSample(ctx, admin)
		}
	}
	if setupToken != "" {
		link := s.URL + "/setup?token=" + setupToken.Reveal()
		cmd.Printf("\nOpen this link to create the first admin (it works once):\n\n    %s\n\n", link)
	} else {
		cmd.Printf("\nxAgent is running:\n\n    %s\n\n", s.URL)
	}
	return s.Serve(ctx)
}

func (p *program) startConnectors(
	ctx context.Context, c server.Config, log *zap.Logger,
) (*supervisor.Supervisor, error) {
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
