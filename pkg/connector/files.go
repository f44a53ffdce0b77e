package connector

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/filemeta"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

const (
	fileBucket = "kit.files"
	// maxStoredFiles bounds the folder, in files of the largest size: 8 GiB by default.
	maxStoredFiles = 128
	minStoredBytes = 1 << 30
)

var errNoFile = protocol.Errorf(protocol.CodeInvalidArguments, "the file_ref is unknown or has expired; upload the file again")

// fileStore keeps bytes in a folder, and what is known of them in the state.
type fileStore struct {
	dir      string
	store    *state.Store
	maxBytes int64
	ttl      time.Duration
	tooLarge error
	used     atomic.Int64
}

type storedFile struct {
	protocol.File
	ChannelID string `json:"channel_id"`
	SHA256    string `json:"sha256"`
}

func openFiles(dir string, opts Options) (*fileStore, error) {
	fs := &fileStore{dir: dir, store: opts.State, maxBytes: opts.MaxFileBytes, ttl: opts.FileTTL,
		tooLarge: protocol.Errorf(protocol.CodeInvalidArguments, "the file is larger than the limit of %d bytes (max_file_bytes)", opts.MaxFileBytes)}
	if err := secret.PrivateDir(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	return fs, fs.store.View(func(tx *state.Tx) error {
		for _, e := range entries {
			var f storedFile
			found, err := tx.Get(fileBucket, e.Name(), &f)
			if err != nil {
				return err
			}
			if fs.used.Add(f.Size); !found {
				_ = os.Remove(filepath.Join(dir, e.Name())) // left half-written by a crash
			}
		}
		return nil
	})
}

func (fs *fileStore) open(ref string) (*tool.File, string, error) {
	var f storedFile
	found, err := fs.store.Get(fileBucket, ref, &f)
	if err != nil || !found || f.ExpiresAt < time.Now().UnixMilli() {
		return nil, "", cmp.Or[error](err, errNoFile)
	}
	content, err := os.Open(filepath.Join(fs.dir, f.Ref))
	if err != nil {
		return nil, "", errNoFile
	}
	return &tool.File{ReadSeekCloser: content, File: f.File, SHA256: f.SHA256}, f.ChannelID, nil
}

func (fs *fileStore) keep(files []protocol.File, extra time.Duration) error {
	until := time.Now().Add(fs.ttl + extra).UnixMilli()
	return fs.store.Update(func(tx *state.Tx) error {
		for i := range files {
			var f storedFile
			found, err := tx.Get(fileBucket, files[i].Ref, &f)
			if found && err == nil {
				f.ExpiresAt, files[i].ExpiresAt = until, until
				err = tx.Put(fileBucket, f.Ref, f)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (fs *fileStore) sweep(now time.Time) error {
	var expired []storedFile
	err := fs.store.Update(func(tx *state.Tx) error {
		err := state.Scan(tx, fileBucket, "", func(_ string, f storedFile) bool {
			if f.ExpiresAt < now.UnixMilli() {
				expired = append(expired, f)
			}
			return true
		})
		for _, f := range expired {
			// The bytes go first: on a full disk, that is what lets this commit succeed.
			if os.Remove(filepath.Join(fs.dir, f.Ref)) == nil {
				fs.used.Add(-f.Size)
			}
			err = errors.Join(err, tx.Delete(fileBucket, f.Ref))
		}
		return err
	})
	return err
}

// channelFiles is the view of one channel.
type channelFiles struct {
	store     *fileStore
	channelID string
}

func (c channelFiles) Open(ref string) (*tool.File, error) {
	f, owner, err := c.store.open(ref)
	if err == nil && owner != c.channelID {
		_ = f.Close()
		return nil, errNoFile
	}
	return f, err
}

func (c channelFiles) Save(name, mimeType string, write func(io.Writer) error) (_ protocol.File, err error) {
	fs := c.store
	if fs.used.Load() > max(minStoredBytes, maxStoredFiles*fs.maxBytes) {
		return protocol.File{}, protocol.Busyf("the connector's file store is full; try again when older files have expired")
	}
	ref := protocol.NewID("file")
	out, err := os.OpenFile(filepath.Join(fs.dir, ref), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return protocol.File{}, err
	}
	defer func() {
		if _ = out.Close(); err != nil {
			_ = os.Remove(out.Name())
		}
	}()
	hash := sha256.New()
	w := &cappedWriter{to: io.MultiWriter(out, hash), store: fs}
	if err := write(w); err != nil || w.err != nil {
		return protocol.File{}, cmp.Or(w.err, err)
	}
	name = filemeta.CleanName(name)
	mimeType = filemeta.GuessType(name, mimeType, w.head)
	f := storedFile{ChannelID: c.channelID, SHA256: hex.EncodeToString(hash.Sum(nil)), File: protocol.File{
		Type: protocol.FileType(mimeType), Ref: ref, Name: name, MIMEType: mimeType, Size: w.size,
		ExpiresAt: time.Now().Add(fs.ttl).UnixMilli(), DownloadURL: "/files/refs/" + ref}}
	if err := out.Sync(); err != nil {
		return protocol.File{}, err
	}
	if err := fs.store.Put(fileBucket, ref, f); err != nil {
		return protocol.File{}, err
	}
	fs.used.Add(f.Size)
	return f.File, nil
}

// cappedWriter refuses bytes past the limit, and keeps the first ones to tell the type by.
type cappedWriter struct {
	to    io.Writer
	store *fileStore
	size  int64
	head  []byte
	err   error
}

func (w *cappedWriter) Write(p []byte) (n int, err error) {
	if w.size+int64(len(p)) > w.store.maxBytes {
		w.err = w.store.tooLarge
	}
	if w.err != nil {
		return 0, w.err
	}
	w.head = append(w.head, p[:min(len(p), 512-len(w.head))]...)
	n, w.err = w.to.Write(p)
	w.size += int64(n)
	return n, w.err
}

const (
	screenshotTTL  = time.Minute
	maxScreenshots = 64
)

// screenshots are held in memory only, and each can be read once.
type screenshots struct {
	mu   sync.Mutex
	held map[string][]byte
}

// put returns the picture's ref, or "" when there is no picture or no room.
func (s *screenshots) put(picture []byte) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(picture) == 0 || len(s.held) >= maxScreenshots {
		return ""
	}
	if s.held == nil {
		s.held = map[string][]byte{}
	}
	ref := protocol.NewID("shot")
	s.held[ref] = picture
	time.AfterFunc(screenshotTTL, func() { s.take(ref) })
	return ref
}

func (s *screenshots) take(ref string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	picture := s.held[ref]
	delete(s.held, ref)
	return picture
}
