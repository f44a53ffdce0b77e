package openssh

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/pkg/sftp"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const cleanupTime = 30 * time.Second

var errUnconfirmed = core.Failure(protocol.CodeOutcomeUnknown, "upload.unconfirmed")

// upload sends the content to a temporary file, and only then lets it take the place of the old.
type upload struct {
	transfer
	old driver.File
	// like is what the file's mode and owner must be. It is nil if the host decides, as for most new files.
	like *driver.Attributes
	// temp is set while there is a temporary file to clean up, and private while there is a folder around it.
	temp, private string
	// inPlace is set when a renamed file could not be all that the old one was.
	inPlace bool
}

// Replace implements driver.Host.
func (h *Host) Replace(ctx context.Context, owner string, old driver.File, content driver.Content) error {
	u := &upload{old: old, like: content.IfNew}
	if old.Exists {
		u.like = &old.Attributes
	}
	err := h.withSFTP(ctx, holder{owner: owner, purpose: forCall}, func(t transfer) error {
		u.transfer = t
		defer func() { _ = u.cleanUp(t) }() // what it leaves is tried again below
		if err := t.mayWrite(old); err != nil {
			return err
		}
		if err := u.stage(content, content.Size); err != nil {
			return err
		}
		return u.commit(ctx)
	})
	if u.temp != "" || u.private != "" {
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
			defer cancel()
			_ = h.withSFTP(ctx, holder{owner: owner, purpose: forHelper}, u.cleanUp)
		}()
	}
	return fileError(ctx, err, core.Texts.English("file.no_folder"),
		"the host could not write the file, so nothing was changed; its disk may be full or read-only")
}

// cleanUp fails only if the connection is lost.
func (u *upload) cleanUp(t transfer) error {
	for _, leftover := range []*string{&u.temp, &u.private} {
		if *leftover == "" {
			continue
		}
		if err := t.Remove(*leftover); err != nil && !answered(err) {
			return err
		}
		*leftover = ""
	}
	return nil
}

// mayWrite keeps a rename from getting around the file's own permissions.
// Other refusals pass: a running program cannot be written, but can be replaced.
func (t transfer) mayWrite(old driver.File) error {
	if !old.Exists {
		return nil
	}
	f, err := t.OpenFile(old.Path, os.O_WRONLY)
	switch {
	case err == nil:
		return f.Close()
	case answered(err) && !errors.Is(err, fs.ErrPermission):
		return nil
	}
	return err
}

// chooseTemp puts the successor of a file in a private folder, because the old file may
// be private, and this SFTP client cannot set a mode as it creates a file.
func (u *upload) chooseTemp() error {
	folder, _ := path.Split(u.old.Path)
	name := ".xagent-upload-" + rand.Text()[:16]
	if u.like == nil {
		u.temp = folder + name
		return nil
	}
	u.private = folder + name
	err := u.Mkdir(u.private)
	if errors.Is(err, fs.ErrPermission) && u.old.Exists { // a writable file in a folder that is not
		u.private = "/tmp/" + name
		u.inPlace = true
		err = u.Mkdir(u.private)
	}
	if err != nil {
		return err
	}
	u.temp = u.private + "/content"
	_ = u.Chmod(u.private, 0o700) // some file systems have no modes
	return nil
}

func (u *upload) stage(content io.Reader, size int64) error {
	if err := u.chooseTemp(); err != nil {
		return err
	}
	f, err := u.OpenFile(u.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if err := u.fill(f, content, size); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}

// fill sends the content, and has the host put it on its disk if the host can.
func (u *upload) fill(f *sftp.File, content io.Reader, size int64) error {
	written, err := f.ReadFromWithConcurrency(content, 0)
	if err != nil {
		return err
	}
	if written != size {
		return failure("only %d of %d bytes could be sent, so nothing was changed", written, size)
	}
	if _, ok := u.HasExtension("fsync@openssh.com"); !ok {
		return nil
	}
	return f.Sync()
}

func (u *upload) commit(ctx context.Context) error {
	if !u.old.Exists {
		return u.create(ctx)
	}
	// SFTP knows nothing of hard links, ACLs and extended attributes. Without a shell they are lost.
	sh, _ := u.ch.startHelper(ctx)
	if sh != nil {
		defer sh.Close()
	}
	if !u.inPlace {
		if err := u.copyAttributes(ctx, sh); err != nil {
			return err
		}
	}
	unlock, err := u.lockUnchanged(ctx, u.old)
	if err != nil {
		return err
	}
	defer unlock()
	if !u.inPlace {
		// A file that is a mount point, as in containers, refuses the rename.
		if err := u.rename(ctx); !answered(err) || sh == nil {
			return err
		}
	}
	if sh == nil {
		return failure("the file cannot be replaced with its owner and mode kept, so nothing was changed")
	}
	return u.overwrite(ctx, sh)
}

func (u *upload) create(ctx context.Context) error {
	if u.like != nil {
		u.setAttributes()
	}
	unlock, err := u.lockUnchanged(ctx, u.old)
	if err != nil {
		return err
	}
	defer unlock()
	return u.rename(ctx)
}

// setAttributes sets the owner first, because changing it clears the setuid bit. The account may be refused either.
func (u *upload) setAttributes() {
	_ = u.Chown(u.temp, u.like.UID, u.like.GID)
	_ = u.Chmod(u.temp, u.like.Mode)
}

// copyAttributes makes the temporary file like the old one, or else sets inPlace.
func (u *upload) copyAttributes(ctx context.Context, sh *helper) error {
	if sh != nil {
		// ls marks an ACL, a security context or extended attributes with an eleventh character.
		out, err := sh.run(ctx, u.shellPaths()+`set -- $(ls -ldn "$old" | cut -d/ -f1)
if [ "${2:-1}" != 1 ]; then echo linked
elif ! cp --attributes-only --preserve=mode,xattr "$old" "$new"; then case $1 in ???????????*) echo marked;; esac; fi`)
		if err != nil {
			return err
		}
		if out != "" {
			u.inPlace = true
			return nil
		}
	}
	u.setAttributes()
	info, err := u.Stat(u.temp)
	if err != nil {
		return err
	}
	u.inPlace = attributesOf(info) != u.old.Attributes
	return nil
}

// shellPaths sets $old and $new. They are absolute, since a shell may start in another folder than SFTP.
func (u *upload) shellPaths() string {
	return fmt.Sprintf("old=%s new=%s\n", quote(u.old.Path), quote(u.temp))
}

func (u *upload) rename(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	rename := u.Rename // on OpenSSH this one refuses to replace a file
	if _, ok := u.HasExtension("posix-rename@openssh.com"); ok && u.old.Exists {
		rename = u.PosixRename
	}
	switch err := rename(u.temp, u.old.Path); {
	case err == nil:
		u.temp = ""
		return nil
	case answered(err):
		return err
	}
	return errUnconfirmed
}

// overwriteScript copies the content into the old file. It runs to its end even if the
// connection drops, and puts the old content back if the copy fails.
const overwriteScript = `trap '' HUP PIPE; umask 077; verdict=kept
if [ -f "$new" ] && (set -C; cat "$old" >"$new.old"); then
  if cat "$new" >"$old"; then verdict=done
  elif ! cmp -s "$new.old" "$old" && ! cat "$new.old" >"$old"; then verdict=damaged; fi
fi
rm -f "$new"; [ $verdict = damaged ] || rm -f "$new.old"; rmdir "${new%/*}"
echo $verdict`

func (u *upload) overwrite(ctx context.Context, sh *helper) error {
	files := u.shellPaths()
	backup := path.Base(u.private) + "/content.old"
	// The script needs them, and removes them.
	u.temp = ""
	u.private = ""
	out, err := sh.run(ctx, files+overwriteScript)
	switch {
	case err != nil:
		return errUnconfirmed
	case strings.HasSuffix(out, "done"):
		return nil
	case strings.HasSuffix(out, "kept"):
		return core.Failure(protocol.CodeToolFailed, "upload.not_written")
	}
	return core.Failure(protocol.CodeOutcomeUnknown, "upload.damaged", backup)
}
