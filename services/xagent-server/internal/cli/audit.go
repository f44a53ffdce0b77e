package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func (p *program) auditCommand() *cobra.Command {
	var knownHead string
	run := func(cmd *cobra.Command, store *storage.Store) error { return verifyAudit(cmd, store, knownHead) }
	verify := &cobra.Command{
		Use:   "verify",
		Short: "Check the audit log's hash chain, and print its head",
		Args:  cobra.NoArgs,
		RunE:  p.withStore(run),
	}
	verify.Flags().StringVar(&knownHead, "head", "",
		"a head printed earlier, through which the chain must still pass")
	return group("audit", "Work with the audit log", verify)
}

// verifyAudit prints the head last, where a script finds it.
func verifyAudit(cmd *cobra.Command, store *storage.Store, knownHead string) error {
	log, err := store.VerifyAudit(cmd.Context(), strings.ToLower(usertext.Trim(knownHead)))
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
}
