// Package cli is the command line of xagent-server. Only main imports it.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"go.uber.org/zap"
)

// program is one run of the command line.
type program struct {
	version string
	flags   server.Flags
	stderr  io.Writer
}

// Run carries out a command line. A command that serves returns when ctx ends.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	p := &program{version: version, stderr: stderr}
	root := &cobra.Command{
		Use:           "xagent-server",
		Short:         "Plans, asks, executes and records",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&p.flags.Config, "config", "", "config file (default config.yml, if there is one)")
	flags.StringVar(&p.flags.Addr, "addr", "", "address to listen on (default 127.0.0.1:"+server.DefaultPort+")")
	flags.StringVar(&p.flags.DataDir, "data-dir", "",
		"folder for the SQLite database and generated keys (default data)")
	flags.StringVar(&p.flags.DatabaseURL, "database-url", "", "PostgreSQL URL, in place of SQLite")
	root.AddCommand(p.serviceCommands()...)
	root.AddCommand(p.adminCommand(), p.auditCommand(), p.backupCommand(), p.restoreCommand(), conformanceCommand())
	return root.ExecuteContext(ctx)
}

// group holds a subcommand. Left to itself, cobra answers a misspelt one with help and status 0,
// which a script would take for a check that passed.
func group(use, short string, sub *cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(*cobra.Command, []string) error { return usage(sub) }}
	cmd.AddCommand(sub)
	return cmd
}

// arguments answers a wrong count of them with the command's usage.
func arguments(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return usage(cmd)
		}
		return nil
	}
}

func usage(cmd *cobra.Command) error { return fmt.Errorf("usage: %s", cmd.UseLine()) }

// action is what a command does.
type action = func(cmd *cobra.Command, args []string) error

// configured gives run the settings and a logger. Port is the one to listen on if the settings name none.
func (p *program) configured(port string, run func(*cobra.Command, server.Config, *zap.Logger) error) action {
	return func(cmd *cobra.Command, _ []string) error {
		c, warnings, err := server.Load(p.flags, port)
		if err != nil {
			return err
		}
		level, _ := zap.ParseAtomicLevel(c.LogLevel) // Load has checked it
		log := connector.NewLogger(p.stderr, level).With(zap.String("service", "server"))
		for _, warning := range warnings {
			log.Warn(warning)
		}
		return run(cmd, c, log)
	}
}
