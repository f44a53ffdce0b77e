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

func storeOptions(c server.Config, sealer *secret.Sealer, log *zap.Logger) storage.Options {
	return storage.Options{DatabaseURL: c.DatabaseURL, DataDir: string(c.DataDir), Sealer: sealer, Log: log}
}

// withStore is for a command that works on an existing database, also while the server runs.
func (p *program) withStore(run func(*cobra.Command, *storage.Store) error) action {
	return p.configured(server.DefaultPort, func(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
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
	if c.DatabaseURL != "" {
		return nil
	}
	file := filepath.Join(string(c.DataDir), storage.FileName)
	if _, err := os.Stat(file); err != nil {
		return fmt.Errorf("there is no database at %s; name it with --data-dir or --database-url", file)
	}
	return nil
}

// existingSealer never generates a key, since a new one could open nothing. Need starts the error if there is none.
func existingSealer(c server.Config, need string) (*secret.Sealer, error) {
	key, err := secret.FromEnv(sealingKeyVariable)
	if err != nil {
		return nil, err
	}
	if key != "" {
		return secret.NewSealer(key)
	}
	key, err = secret.FromFile(sealingKeyFile(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: set %s, or copy its secret.key to %s", need, sealingKeyVariable, sealingKeyFile(c))
	}
	if err != nil {
		return nil, err
	}
	return secret.NewSealer(key)
}
