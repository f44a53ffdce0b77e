package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/conformance"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// conformanceCheck is the command with its flags.
type conformanceCheck struct {
	key, keyFile string
	slow         bool
}

func conformanceCommand() *cobra.Command {
	check := &conformanceCheck{}
	cmd := &cobra.Command{
		Use:   "conformance URL",
		Short: "Check any connector against the protocol, from outside",
		Args:  arguments(1, 1),
		RunE:  check.run,
	}
	cmd.Flags().StringVar(&check.key, "api-key", "", "the connector's key")
	cmd.Flags().StringVar(&check.keyFile, "api-key-file", "", "a file that holds the connector's key")
	cmd.Flags().BoolVar(&check.slow, "slow", false, "also run the check that waits out the hello timeout")
	return cmd
}

func (c *conformanceCheck) run(cmd *cobra.Command, args []string) error {
	key := secret.Value(c.key)
	if c.keyFile != "" {
		fromFile, err := secret.FromFile(c.keyFile)
		if err != nil {
			return err
		}
		key = cmp.Or(key, fromFile)
	}
	var options []conformance.Option
	if c.slow {
		options = append(options, conformance.WithSlowChecks())
	}
	report, err := conformance.Run(cmd.Context(), args[0], key, options...)
	if err != nil {
		return err
	}
	report.Print(cmd.OutOrStdout())
	if report.Failed() {
		return errors.New("the connector does not conform")
	}
	return nil
}
