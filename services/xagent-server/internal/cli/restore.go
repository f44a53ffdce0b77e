package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage/backup"
	"go.uber.org/zap"
)

func (p *program) restoreCommand() *cobra.Command {
	how := backup.Choices{By: core.Operator}
	run := func(cmd *cobra.Command, c server.Config, log *zap.Logger) error { return restore(cmd, c, log, how) }
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup (- for standard input) into SQLite or PostgreSQL, with the servers stopped",
		Args:  arguments(1, 1),
		RunE:  p.configured(server.DefaultPort, run),
	}
	cmd.Flags().BoolVar(&how.Replace, "replace", false, "erase what the database holds")
	cmd.Flags().BoolVar(&how.Resume, "resume", false,
		"go on with unfinished turns, calls and approvals; only if no server has run since the backup")
	return cmd
}

func restore(cmd *cobra.Command, c server.Config, log *zap.Logger, how backup.Choices) error {
	in := cmd.InOrStdin()
	if name := cmd.Flags().Arg(0); name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	reader, err := backup.NewReader(in)
	if err != nil {
		return err
	}
	sealer, err := existingSealer(c, "a restore needs the sealing key of the server that was backed up")
	if err != nil {
		return err
	}
	if c.DatabaseURL == "" {
		if err := secret.PrivateDir(string(c.DataDir)); err != nil {
			return err
		}
	}
	var halted turn.Halted
	how.Halt = func(ctx context.Context, tx *storage.Tx) (err error) {
		halted, err = turn.HaltRestored(ctx, tx)
		return err
	}
	restored, err := reader.Restore(cmd.Context(), storeOptions(c, sealer, log), how)
	if err != nil {
		return errors.New(storage.Reason(err))
	}
	cmd.Printf("Restored %d rows, as of %s.\n", restored.Rows, restored.AsOf.Format(time.RFC3339))
	cmd.Println("Later changes are undone: revoke again any token, user or rule that was revoked since.")
	reportHalted(cmd, halted)
	reportNotHeld(cmd, c, restored.Connectors)
	return nil
}

func reportHalted(cmd *cobra.Command, halted turn.Halted) {
	if halted == (turn.Halted{}) {
		return
	}
	cmd.Println("\nUnfinished work was ended, because it may have been done after the backup was taken:")
	line := func(what string, count int) {
		if count > 0 {
			cmd.Printf("  %s: %d\n", what, count)
		}
	}
	line("Approvals withdrawn", halted.Approvals)
	line("Calls ended", halted.Calls)
	line("Turns stopped", halted.Turns)
	line("Waiting messages left unanswered", halted.Messages)
	line("Unsent replies marked as failed", halted.Replies)
	line("Grants for a session revoked", halted.Grants)
}

func reportNotHeld(cmd *cobra.Command, c server.Config, connectors []string) {
	cmd.Println("\nThe backup does not hold the server's config file, or anything that a connector keeps:")
	cmd.Println("its settings, users' logins, SSH keys, browser profiles and SQLite databases such as the sample.")
	if len(connectors) == 0 {
		return
	}
	cmd.Printf("These connectors are registered: %s.\n", strings.Join(connectors, ", "))
	cmd.Println("Those that still have their own folders keep their logins. For the others, users log in again.")
	folder := filepath.Join(string(c.DataDir), "connectors")
	if _, err := os.Stat(folder); err != nil {
		cmd.Printf("If you run `up`, copy the old data folder's connectors/ to %s before you start it.\n", folder)
		cmd.Println("Otherwise `up` registers new connectors, with no settings and no logins.")
	}
}
