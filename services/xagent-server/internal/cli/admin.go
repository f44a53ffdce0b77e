package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/account"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func (p *program) adminCommand() *cobra.Command {
	var fromStdin bool
	reset := p.withStore("reset-password [USER]", "Give a user (default admin) a new password, and end that user's logins", func(cmd *cobra.Command, store *storage.Store) error {
		name := core.NormalUsername(cmp.Or(cmd.Flags().Arg(0), "admin"))
		u, err := store.UserByName(cmd.Context(), name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		password := strings.ToLower(secret.Generate().Reveal()[:20])
		if fromStdin {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			password = strings.Trim(line, "\ufeff\r\n")
		}
		if err := account.ResetPasswordAsOperator(cmd.Context(), store, u.ID, password); err != nil {
			return err
		}
		if cmd.Printf("The password of %s is changed.\n", name); !fromStdin {
			cmd.Println(password)
		}
		return nil
	})
	reset.Args = arguments(0, 1)
	reset.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input, instead of printing a random one")
	return group("admin", "Recover accounts", reset)
}

func (p *program) auditCommand() *cobra.Command {
	var known string
	verify := p.withStore("verify", "Check the audit log's hash chain, and print its head", func(cmd *cobra.Command, store *storage.Store) error {
		log, err := store.VerifyAudit(cmd.Context(), strings.ToLower(core.Trim(known)))
		if err != nil {
			return errors.New(storage.Reason(err))
		}
		if log.Unkeyed > 0 {
			cmd.Printf("The first %d rows are from before the chain had a key.\n", log.Unkeyed)
		}
		if log.Unchained > 0 {
			cmd.Printf("%d rows are not chained yet. A running server chains them within seconds.\n", log.Unchained)
		}
		cmd.Printf("The chain of %d rows is intact. Keep its head somewhere else:\n", log.Rows)
		cmd.Println(cmp.Or(log.Head, "(none yet)"))
		return nil
	})
	verify.Flags().StringVar(&known, "head", "", "a head printed earlier, through which the chain must still pass")
	return group("audit", "Work with the audit log", verify)
}
