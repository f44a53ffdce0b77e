package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const sealingKeyVariable = "XAGENT_SECRET_KEY"

func sealingKeyFile(c server.Config) string { return filepath.Join(string(c.DataDir), "secret.key") }

// withStore makes a command that works on an existing database, also while the server runs.
func (p *program) withStore(use, short string, run func(*cobra.Command, *storage.Store) error) *cobra.Command {
	return p.configured(use, short, server.DefaultPort, func(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
		if err := needDatabase(c); err != nil {
			return err
		}
		if _, err := existingSealer(c, "this needs the server's sealing key"); err != nil {
			return err
		}
		store, err := server.OpenStore(cmd.Context(), c, log)
		if err != nil {
			return err
		}
		defer store.Close()
		return run(cmd, store)
	})
}

// needDatabase keeps a command that is run in the wrong folder from making an empty database there.
func needDatabase(c server.Config) error {
	file := filepath.Join(string(c.DataDir), storage.FileName)
	if _, err := os.Stat(file); c.DatabaseURL == "" && err != nil {
		return fmt.Errorf("there is no database at %s; name it with --data-dir or --database-url", file)
	}
	return nil
}

// existingSealer never generates a key, since a new one could open nothing. Need starts the error if there is none.
func existingSealer(c server.Config, need string) (*secret.Sealer, error) {
	key, err := secret.FromEnv(sealingKeyVariable)
	if err == nil && key == "" {
		if key, err = secret.FromFile(sealingKeyFile(c)); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s: set %s, or copy its secret.key to %s", need, sealingKeyVariable, sealingKeyFile(c))
		}
	}
	if err != nil {
		return nil, err
	}
	return secret.NewSealer(key)
}
