package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/account"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// randomPasswordLength is that of the password which reset-password makes up.
const randomPasswordLength = 20

func (p *program) adminCommand() *cobra.Command {
	var fromStdin bool
	run := func(cmd *cobra.Command, store *storage.Store) error { return resetPassword(cmd, store, fromStdin) }
	reset := &cobra.Command{
		Use:   "reset-password [USER]",
		Short: "Give a user (default admin) a new password, and end that user's logins",
		Args:  arguments(0, 1),
		RunE:  p.withStore(run),
	}
	reset.Flags().BoolVar(&fromStdin, "password-stdin", false,
		"read the password from standard input, instead of printing a random one")
	return group("admin", "Recover accounts", reset)
}

func resetPassword(cmd *cobra.Command, store *storage.Store, fromStdin bool) error {
	name := core.NormalUsername(cmp.Or(cmd.Flags().Arg(0), "admin"))
	u, err := store.UserByName(cmd.Context(), name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	password := strings.ToLower(secret.Generate().Reveal()[:randomPasswordLength])
	if fromStdin {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the input may end without a line break
		password = usertext.TrimKeepingSpaces(line)
	}
	if err := account.ResetPasswordAsOperator(cmd.Context(), store, u.ID, password); err != nil {
		return err
	}
	cmd.Printf("The password of %s is changed.\n", name)
	if !fromStdin {
		cmd.Println(password)
	}
	return nil
}
