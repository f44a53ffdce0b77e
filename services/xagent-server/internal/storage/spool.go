package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/xagent-fleet/xagent/pkg/filemeta"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// ErrSpool means that the server's own disk has failed, and not the file's source.
var ErrSpool = errors.New("the server cannot write the file to its disk")

// Spooled is a new file on its way to Tx.AddFile. A write must not wait on the network,
// so the bytes wait in the data folder, where they take no memory.
type Spooled struct {
	core.File
	content *os.File
}

// Spool reads content to its end, and describes it with a name that is safe to show and a type
// that is guessed if need be. Close the result.
func (s *Store) Spool(name, mimeType string, content io.Reader) (*Spooled, error) {
	temporary, err := os.CreateTemp(s.dataDir, ".spool-")
	if err != nil {
		return nil, spoolError(err)
	}
	_ = os.Remove(temporary.Name()) // so that a crash leaves nothing; Close sees to a system that refuses
	f, hash := &Spooled{content: temporary}, sha256.New()
	size, err := io.Copy(io.MultiWriter(temporary, hash), content)
	if err != nil {
		f.Close()
		return nil, spoolError(err)
	}
	head := make([]byte, 512)
	n, _ := temporary.ReadAt(head, 0) // AddFile reports a file that cannot be read
	name = filemeta.CleanName(name)
	f.File = core.File{ID: core.NewFileID(), Name: name, MIMEType: filemeta.GuessType(name, mimeType, head[:n]), Size: size,
		SHA256: hex.EncodeToString(hash.Sum(nil)), CreatedAt: s.Clock.Now()}
	return f, nil
}

// Close frees the disk.
func (f *Spooled) Close() {
	_ = f.content.Close()
	_ = os.Remove(f.content.Name())
}

func spoolError(err error) error {
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return fmt.Errorf("%w: %s", ErrSpool, secret.Reason(err))
	}
	return err
}
