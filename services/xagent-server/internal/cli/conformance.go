package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/conformance"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

func conformanceCommand() *cobra.Command {
	var key, keyFile string
	var slow bool
	cmd := &cobra.Command{Use: "conformance URL", Short: "Check any connector against the protocol, from outside", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var fromFile secret.Value
			if keyFile != "" {
				if fromFile, err = secret.FromFile(keyFile); err != nil {
					return err
				}
			}
			var options []conformance.Option
			if slow {
				options = append(options, conformance.WithSlowChecks())
			}
			report, err := conformance.Run(cmd.Context(), args[0], cmp.Or(secret.Value(key), fromFile), options...)
			if err != nil {
				return err
			}
			if report.Print(cmd.OutOrStdout()); report.Failed() {
				return errors.New("the connector does not conform")
			}
			return nil
		}}
	cmd.Flags().StringVar(&key, "api-key", "", "the connector's key")
	cmd.Flags().StringVar(&keyFile, "api-key-file", "", "a file that holds the connector's key")
	cmd.Flags().BoolVar(&slow, "slow", false, "also run the check that waits out the hello timeout")
	return cmd
}
