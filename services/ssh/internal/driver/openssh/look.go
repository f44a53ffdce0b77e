package openssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"

	"github.com/pkg/sftp"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const maxLinks = 40

// Look implements driver.Host.
func (h *Host) Look(ctx context.Context, owner, target string, limit int64) (f driver.File, err error) {
	err = h.withSFTP(ctx, holder{owner: owner, purpose: forCall}, func(t transfer) error {
		f, err = t.look(fromHome(target), limit)
		return err
	})
	return f, fileError(ctx, err, core.Texts.English("file.no_folder"), "the host could not read the file")
}

func (t transfer) look(target string, limit int64) (driver.File, error) {
	resolved, info, err := t.resolve(target)
	if err != nil {
		return driver.File{}, err
	}
	f := driver.File{Linked: resolved != target, Exists: info != nil}
	f.Path, err = t.absolute(resolved, f.Exists)
	if err != nil || !f.Exists {
		return f, err
	}
	// Opening a FIFO would block.
	if err := regular(info); err != nil {
		return f, err
	}
	f.Attributes = attributesOf(info)
	f.Size = info.Size()
	f.Modified = info.ModTime()
	if f.Size > limit {
		f.TooLarge = true
		return f, nil
	}
	f.Content, err = t.read(f.Path, limit)
	f.TooLarge = errors.Is(err, errTooLarge)
	f.Forbidden = errors.Is(err, fs.ErrPermission)
	if f.Unread() {
		return f, nil
	}
	return f, err
}

// resolve follows symbolic links, so that they stay, and finds what is there now. The info is nil if nothing is.
func (t transfer) resolve(target string) (string, fs.FileInfo, error) {
	for range maxLinks {
		info, err := t.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			return target, nil, nil
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return target, info, err
		}
		next, err := t.ReadLink(target)
		if err != nil {
			return "", nil, err
		}
		// Not path.Join: only the server knows what ".." means after a link to a folder.
		if folder, _ := path.Split(target); !path.IsAbs(next) {
			next = folder + next
		}
		target = next
	}
	return "", nil, failure("the path has too many levels of symbolic links")
}

// absolute fails if the file's folder is missing. Not every server resolves the path of a file that is.
func (t transfer) absolute(target string, exists bool) (string, error) {
	resolved, err := t.RealPath(target)
	if exists || (err != nil && !answered(err)) {
		return resolved, err
	}
	if err != nil {
		folder, name := path.Split(target)
		resolved, err = t.RealPath(folder + ".")
		if err != nil {
			return "", err
		}
		resolved = path.Join(resolved, name)
	}
	folder, err := t.Stat(path.Dir(resolved))
	if err == nil && !folder.IsDir() {
		return "", fs.ErrNotExist
	}
	return resolved, err
}

func attributesOf(info fs.FileInfo) driver.Attributes {
	attributes := driver.Attributes{Mode: info.Mode()}
	if stat, ok := info.Sys().(*sftp.FileStat); ok {
		attributes.UID = int(stat.UID)
		attributes.GID = int(stat.GID)
	}
	return attributes
}

var errTooLarge = errors.New("the file is larger than the limit")

// cappedBuffer is for a file that has more than its stated size, because it grows or lies in /proc.
type cappedBuffer struct {
	data  bytes.Buffer
	limit int64
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) > b.limit {
		return 0, errTooLarge
	}
	return b.data.Write(p)
}

func (t transfer) read(target string, limit int64) ([]byte, error) {
	f, err := t.Open(target)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := cappedBuffer{limit: limit}
	if _, err := f.WriteTo(&content); err != nil {
		return nil, err
	}
	return content.data.Bytes(), nil
}

// CheckWrite implements driver.Host. It asks a shell, because to open the file for writing would wake the programs
// that watch it. An account that cannot be asked learns of a refusal only when the change runs.
func (h *Host) CheckWrite(ctx context.Context, owner string, f driver.File) error {
	written := f.Path
	if !f.Exists {
		written = path.Dir(f.Path)
	}
	out, err := h.ask(ctx, owner, fmt.Sprintf("[ ! -e %[1]s ] || [ -w %[1]s ] || echo refused", quote(written)))
	if out == "refused" {
		return core.Failure(protocol.CodeToolFailed, "file.not_writable")
	}
	return err
}

// fileLocks keeps two of the connector's own changes from both finding a file unchanged. Paths share the locks.
type fileLocks [64]chan struct{}

func newFileLocks() (locks fileLocks) {
	for i := range locks {
		locks[i] = make(chan struct{}, 1)
	}
	return locks
}

// lockUnchanged is the last check before a change. SFTP cannot keep other programs out of the moment that follows.
func (t transfer) lockUnchanged(ctx context.Context, old driver.File) (unlock func(), err error) {
	locks := &t.ch.host.writing
	lock := locks[crc32.ChecksumIEEE([]byte(old.Path))%uint32(len(locks))]
	select {
	case lock <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	unlock = func() { <-lock }
	now, err := t.look(old.Path, limitToReadAgain(old))
	if err == nil && !old.Same(now) {
		err = driver.ErrFileChanged
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// limitToReadAgain lets a file be read only if it was before. In /proc its stated size is 0.
func limitToReadAgain(f driver.File) int64 {
	if f.Unread() {
		return 0
	}
	return max(f.Size, int64(len(f.Content)))
}

// Remove implements driver.Host.
func (h *Host) Remove(ctx context.Context, owner string, old driver.File) error {
	err := h.withSFTP(ctx, holder{owner: owner, purpose: forCall}, func(t transfer) error {
		unlock, err := t.lockUnchanged(ctx, old)
		if err != nil {
			return err
		}
		defer unlock()
		if err := t.Remove(old.Path); err == nil || answered(err) {
			return err
		}
		return core.Failure(protocol.CodeOutcomeUnknown, "file.removal_unconfirmed")
	})
	return fileError(ctx, err, core.Texts.English("file.missing"), core.Texts.English("file.not_removed"))
}
