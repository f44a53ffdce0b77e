package cli

import (
	"bufio"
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
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage/backup"
	"go.uber.org/zap"
)

// backupBuffer is how much of a backup is written at once.
const backupBuffer = 256 << 10

func (p *program) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the database to a new file (- for standard output), also while servers run",
		Args:  arguments(1, 1),
		RunE:  p.configured(server.DefaultPort, p.backUp),
	}
}

func (p *program) backUp(cmd *cobra.Command, c server.Config, log *zap.Logger) error {
	if err := needDatabase(c); err != nil {
		return err
	}
	var rows int64
	write := func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, backupBuffer)
		rows, err = backup.Write(cmd.Context(), storeOptions(c, nil, log), strings.TrimSpace(p.version), buffered)
		if err != nil {
			return errors.New(storage.Reason(err))
		}
		return buffered.Flush()
	}
	var err error
	if path := cmd.Flags().Arg(0); path == "-" {
		err = write(cmd.OutOrStdout())
	} else {
		err = writeNewFile(path, write)
	}
	if err != nil {
		return err
	}
	cmd.PrintErrf("Backed up %d rows.\n", rows)
	cmd.PrintErrf("A restore also needs the sealing key, which is not in the backup: "+
		"keep %s, or else %s, in another safe place.\n", sealingKeyVariable, sealingKeyFile(c))
	cmd.PrintErrln("Connectors' settings and users' logins are not in it either: back up each connector's folder too.")
	return nil
}

// writeNewFile gives a file, of mode 0600, its name only once it is whole and on disk.
func writeNewFile(path string, write func(io.Writer) error) error {
	errExists := fmt.Errorf("%s exists already, and is left as it is: name a new file", path)
	if _, err := os.Lstat(path); err == nil {
		return errExists
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-*")
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the temporary name would mean nothing to the reader
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), err)
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := write(partial); err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err := partial.Close(); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file. But some volumes have no links.
	err = os.Link(partial.Name(), path)
	if errors.Is(err, fs.ErrExist) {
		return errExists
	}
	if err != nil {
		return os.Rename(partial.Name(), path)
	}
	return nil
}
