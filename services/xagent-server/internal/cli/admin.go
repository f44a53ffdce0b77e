package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// withStore makes a command that works on an existing database, also while the server runs.
func (p *program) withStore(use, short string, run func(*cobra.Command, server.Config, *storage.Store) error) *cobra.Command {
	return p.configured(use, short, server.DefaultPort, func(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
		file := filepath.Join(string(c.DataDir), storage.FileName)
		if _, err := os.Stat(file); c.DatabaseURL == "" && err != nil {
			return fmt.Errorf("there is no database at %s; name it with --data-dir or --database-url", file)
		}
		store, err := server.OpenStore(cmd.Context(), c, log)
		if err != nil {
			return err
		}
		defer store.Close()
		return run(cmd, c, store)
	})
}

func (p *program) adminCommand() *cobra.Command {
	var fromStdin bool
	reset := p.withStore("reset-password [USER]", "Give a user (default admin) a new password, and end that user's logins", func(cmd *cobra.Command, _ server.Config, store *storage.Store) error {
		name := core.NormalUsername(cmp.Or(cmd.Flags().Arg(0), "admin"))
		u, err := store.Read(cmd.Context()).UserByName(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		password := strings.ToLower(secret.Generate().Reveal()[:20])
		if fromStdin {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			password = strings.Trim(line, "\ufeff\r\n")
		}
		if err := app.New(app.Parts{Store: store}).ResetPassword(cmd.Context(), app.Operator, u.ID, password); err != nil {
			return err
		}
		if cmd.Printf("The password of %s is changed.\n", name); !fromStdin {
			cmd.Println(password)
		}
		return nil
	})
	reset.Args = cobra.MaximumNArgs(1)
	reset.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input, instead of printing a random one")
	admin := &cobra.Command{Use: "admin", Short: "Recover accounts"}
	admin.AddCommand(reset)
	return admin
}

func (p *program) auditCommand() *cobra.Command {
	var known string
	verify := p.withStore("verify", "Check the audit log's hash chain, and print its head", func(cmd *cobra.Command, _ server.Config, store *storage.Store) error {
		rows, head, err := store.Read(cmd.Context()).VerifyAudit(strings.ToLower(core.Trim(known)))
		if err != nil {
			return errors.New(storage.Reason(err))
		}
		cmd.Printf("The chain of %d rows is intact. Keep its head somewhere else:\n%s\n", rows, cmp.Or(head, "(none yet)"))
		return nil
	})
	verify.Flags().StringVar(&known, "head", "", "a head printed earlier, through which the chain must still pass")
	audit := &cobra.Command{Use: "audit", Short: "Work with the audit log"}
	audit.AddCommand(verify)
	return audit
}
