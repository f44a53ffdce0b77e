package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

func (p *program) backupCommand() *cobra.Command {
	cmd := p.configured("backup FILE", "Write the database to a new file (- for standard output), also while servers run", server.DefaultPort,
		func(cmd *cobra.Command, c server.Config, log *zap.Logger) (err error) {
			if err := needDatabase(c); err != nil {
				return err
			}
			var rows int64
			write := func(w io.Writer) (err error) {
				buffered := bufio.NewWriterSize(w, 256<<10)
				options := storage.Options{DatabaseURL: c.DatabaseURL, DataDir: string(c.DataDir), Log: log}
				if rows, err = storage.Backup(cmd.Context(), options, strings.TrimSpace(p.version), buffered); err != nil {
					return errors.New(storage.Reason(err))
				}
				return buffered.Flush()
			}
			if file := cmd.Flags().Arg(0); file == "-" {
				err = write(cmd.OutOrStdout())
			} else {
				err = writeNewFile(file, write)
			}
			if err == nil {
				cmd.PrintErrf("Backed up %d rows.\nA restore also needs the sealing key, which is not in the backup: keep %s, or else %s, in another safe place.\n",
					rows, sealingKeyVariable, sealingKeyFile(c))
				cmd.PrintErrln("Connectors' settings and users' logins are not in it either: back up each connector's folder too.")
			}
			return err
		})
	cmd.Args = arguments(1, 1)
	return cmd
}

// writeNewFile gives a file, of mode 0600, its name only once it is whole and on disk.
func writeNewFile(path string, write func(io.Writer) error) error {
	exists := fmt.Errorf("%s exists already, and is left as it is: name a new file", path)
	if _, err := os.Lstat(path); err == nil {
		return exists
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-*")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), cmp.Or(errors.Unwrap(err), err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	switch err := os.Link(partial.Name(), path); {
	case errors.Is(err, fs.ErrExist):
		return exists
	case err != nil: // some volumes have no links
		return os.Rename(partial.Name(), path)
	}
	return nil
}
