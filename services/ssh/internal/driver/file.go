package driver

import (
	"bytes"
	"io"
	"io/fs"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

// ErrFileChanged means that a file is no longer as it was seen, so that it was left alone.
var ErrFileChanged = core.Failure(protocol.CodeTargetChanged, "file.changed")

// File is what a path on a host led to at one moment: a regular file, or the place for one.
type File struct {
	// Path is absolute and has no symbolic link. It may hold the account's name, so it is never shown.
	Path string
	// Linked says that the path which was asked for is a symbolic link.
	Linked bool
	Exists bool
	Attributes
	Size     int64
	Modified time.Time
	// Content is all of the file, unless that is TooLarge or the account is Forbidden to read it.
	Content             []byte
	TooLarge, Forbidden bool
}

// Attributes are a file's mode and owner.
type Attributes struct {
	Mode     fs.FileMode
	UID, GID int
}

// Unread reports whether there is a file whose content is not known.
func (f File) Unread() bool { return f.TooLarge || f.Forbidden }

// Same reports whether two looks have found the same. A file that was not read is known by its size and its time.
func (f File) Same(other File) bool {
	if f.Path != other.Path || f.Exists != other.Exists || f.Attributes != other.Attributes {
		return false
	}
	if f.Unread() {
		return f.Size == other.Size && f.Modified.Equal(other.Modified)
	}
	return !other.Unread() && bytes.Equal(f.Content, other.Content)
}

// Content is what a file is to hold.
type Content struct {
	io.Reader
	Size int64
	// IfNew, if set, is the mode and owner for a file that does not exist. One that does keeps its own.
	IfNew *Attributes
}
