package connector

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Main runs the connector's command line, and exits.
func Main[C any](d Definition[C]) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := Run(ctx, d, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// Run is Main without the process: start serves until ctx ends, and logs JSON lines to stderr.
func Run[C any](ctx context.Context, d Definition[C], args []string, stdout, stderr io.Writer) error {
	root := &cobra.Command{
		Use:           "xagent-" + d.Command + "-connector",
		Short:         d.Description,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)

	var f flags
	shared := root.PersistentFlags()
	shared.StringVar(&f.config, "config", "", "config file (default config.yml, if there is one)")
	shared.StringVar(&f.addr, "addr", "", fmt.Sprintf("address to listen on (default 127.0.0.1:%d)", d.Port))
	shared.StringVar(&f.apiKey, "api-key", "", "key that hosts must present")
	shared.StringVar(&f.stateDir, "state-dir", "", "folder for logins and other state (default data/"+d.Command+")")
	shared.BoolVar(&f.allowNoAPIKey, "allow-no-api-key", false, "listen off loopback without an API key")

	start := command("start", "Serve until SIGTERM, then finish the running calls", func(*cobra.Command) error {
		return d.start(ctx, f, stderr)
	})
	start.Flags().BoolVar(&f.exitWithStdin, "exit-with-stdin", false,
		"stop when standard input is closed, so as not to outlive a parent")
	root.AddCommand(
		start,
		command("version", "Print the version", func(c *cobra.Command) error {
			c.Println(VersionLine(root.Use, d.Version))
			return nil
		}),
		command("check-config", "Check the settings without starting", func(c *cobra.Command) error {
			return d.checkConfig(c, f)
		}),
		command("healthcheck", "Exit 0 if the running connector is healthy", func(c *cobra.Command) error {
			if err := d.healthcheck(ctx, f); err != nil {
				return err
			}
			c.Println("ok")
			return nil
		}),
	)
	if d.Commands != nil {
		load := func() (Config[C], error) { return d.load(f, false) }
		root.AddCommand(d.Commands(load)...)
	}
	return root.ExecuteContext(ctx)
}

// command makes a subcommand that takes no arguments.
func command(use, short string, run func(*cobra.Command) error) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return run(c) },
	}
}

func (d Definition[C]) checkConfig(c *cobra.Command, f flags) error {
	f.checking = true
	cfg, err := d.load(f, false)
	for _, warning := range cfg.Warnings {
		c.PrintErrln("warning:", warning)
	}
	if err != nil {
		return err
	}
	if _, err := TLSConfig(string(cfg.common.TLSCert), string(cfg.common.TLSKey)); err != nil {
		return err
	}
	c.Println("the settings are valid")
	return nil
}

// healthcheck reads only what it needs, and does without a file that cannot be read:
// a broken edit must not fail the check of a process that has kept its last good settings.
func (d Definition[C]) healthcheck(ctx context.Context, f flags) error {
	bare := Definition[struct{}]{Command: d.Command, ConfigRoot: d.ConfigRoot, Port: d.Port}
	f.allowNoAPIKey = true
	cfg, fileErr := bare.load(f, false)
	if fileErr != nil {
		f.config = os.DevNull
		var err error
		cfg, err = bare.load(f, false)
		if err != nil {
			return err
		}
	}
	if err := Healthcheck(ctx, cfg.common.Addr, cfg.common.APIKey, cfg.common.TLSCert != ""); err != nil {
		return errors.Join(err, fileErr)
	}
	return nil
}

// VersionLine is what a version command prints.
func VersionLine(program, version string) string {
	b := Build(version)
	line := fmt.Sprintf("%s %s (protocol %s) %s %s", program, b.Version, protocol.Version, b.GitRev, b.BuildTime)
	return strings.TrimSpace(line)
}

// Healthcheck asks /health of the process on this machine that listens on addr.
func Healthcheck(ctx context.Context, addr string, key secret.Value, useTLS bool) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if host, port, _ := net.SplitHostPort(addr); host == "" || net.ParseIP(host).IsUnspecified() {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	scheme := "http://"
	if useTLS {
		scheme = "https://"
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+addr+"/health", nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key.Reveal())
	// The certificate names the service as others see it, not its local address.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("nothing healthy answers on %s: %s", addr, secret.Reason(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("/health on %s answered %s", addr, resp.Status)
	}
	return nil
}
