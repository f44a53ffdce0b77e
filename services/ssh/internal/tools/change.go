package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/textfile"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const (
	// maxHeldBytes is the largest file that is edited, compared or kept for an undo, all of which happen in memory.
	maxHeldBytes = 16 << 20
	// noFile heads the side of a diff on which there is no file.
	noFile = "/dev/null"
)

// change is what ssh_upload, ssh_edit or ssh_undo does to one file.
type change struct {
	// name is the path as the user gave it, and path the one to look at.
	name, path string
	// plan decides what becomes of the file that is there, or says why the change does not fit it.
	plan func(old driver.File) (successor, error)
}

// successor is what a change leaves in the place of a file.
type successor struct {
	content []byte
	// large stands for content that is too large to hold.
	large *tool.File
	// removed says that no file is left.
	removed bool
	// ifNew is as in driver.Content.
	ifNew *driver.Attributes
	// encoding is that of an edited text, and note what the user should know of it.
	encoding, note string
}

// heldLimit also keeps a preview from reading a file that a download would refuse.
func (s *Set) heldLimit() int64 { return min(maxHeldBytes, s.maxFileBytes) }

// fileGuard stands for all of a file that an approval rests on.
func fileGuard(call *tool.Call, f driver.File) string {
	state := fmt.Appendf(nil, "file\x00%s\x00%t %o %d %d\x00", f.Path, f.Exists, uint32(f.Mode), f.UID, f.GID)
	if f.Unread() {
		return call.Digest(fmt.Appendf(state, "unread %d %d", f.Size, f.Modified.Unix()))
	}
	return call.Digest(fmt.Appendf(state, "read %s", contentHash(f.Content)))
}

// describeChange adds the preview and the guard to a description, unless that is brief.
func (s *Set) describeChange(ctx context.Context, call *tool.Call, c change, d *protocol.Description) error {
	if !call.Context.Brief { // this stays if the file cannot be looked at
		d.Preview = &protocol.Preview{
			Unavailable: core.Texts.English("preview.not_looked"),
			NoUndo:      core.Texts.English("undo.not_looked"),
		}
	}
	return s.tryFile(ctx, call, c.name, func(ctx context.Context, host driver.Host) error {
		old, err := host.Look(ctx, owner(call.Binding), c.path, s.heldLimit())
		if err != nil {
			return err
		}
		next, err := c.plan(old)
		if err != nil {
			return err
		}
		if err := host.CheckWrite(ctx, owner(call.Binding), old); err != nil {
			return err
		}
		d.Preview = s.preview(c.name, old, next)
		d.Guard = fileGuard(call, old)
		if d.Preview.NoUndo == "" {
			d.Preview.NoUndo = noRoom(call.Undos.Room(len(newUndoRecord(c.name, old, next).encode())))
		}
		d.Preview.Undoable = d.Preview.NoUndo == ""
		return nil
	})
}

// unheld says why one side of a change is not at hand, so that it has neither a diff nor an undo.
func (s *Set) unheld(old driver.File, next successor) string {
	switch {
	case old.Forbidden:
		return core.Texts.English("file.unreadable")
	case old.TooLarge, next.large != nil:
		return core.Texts.English("file.too_large", s.heldLimit())
	}
	return ""
}

func noRoom(err error) string {
	if err == nil {
		return ""
	}
	return core.Texts.English("undo.no_room")
}

func (s *Set) preview(name string, old driver.File, next successor) *protocol.Preview {
	why := s.unheld(old, next)
	preview := protocol.Preview{Unavailable: why, NoUndo: why}
	if why == "" {
		preview = textfile.Compare(versions(name, old, next))
	}
	var warnings []string
	switch {
	case !old.Exists:
		warnings = append(warnings, core.Texts.English("preview.creates"))
	case next.removed:
		warnings = append(warnings, core.Texts.English("preview.removes"))
	case why != "":
		warnings = append(warnings, core.Texts.English("preview.replaces", old.Size))
	case bytes.Equal(old.Content, next.content):
		warnings = append(warnings, core.Texts.English("preview.same"))
	}
	if old.Linked {
		warnings = append(warnings, core.Texts.English("preview.linked"))
	}
	if next.note != "" {
		warnings = append(warnings, next.note)
	}
	preview.Warnings = append(warnings, preview.Warnings...)
	return &preview
}

func versions(name string, old driver.File, next successor) textfile.Versions {
	name = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(name) // or it could pose as lines of the diff
	v := textfile.Versions{
		NameBefore: name,
		NameAfter:  name,
		Before:     old.Content,
		After:      next.content,
		Encoding:   next.encoding,
	}
	if !old.Exists {
		v.NameBefore = noFile
	}
	if next.removed {
		v.NameAfter = noFile
	}
	return v
}

// changeResult is the result of ssh_edit and ssh_undo, and a part of that of ssh_upload.
type changeResult struct {
	Path    string `json:"path"`
	UndoID  string `json:"undo_id,omitempty"`
	Removed bool   `json:"removed,omitzero"`
	Note    string `json:"note,omitempty"`
}

// runChange makes a change under the call's guard, if it has one.
func (s *Set) runChange(ctx context.Context, call *tool.Call, c change, r core.Record) (out changeResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	r.Path = c.name
	err = s.audited(call, &r, func() error {
		host, err := s.targets.Host(call.Binding)
		if err != nil {
			return err
		}
		out, err = s.apply(ctx, call, host, c)
		return unchanged(err, "transfer.too_slow")
	})
	return out, err
}

// apply keeps the undo before it touches the file. A record whose change never happened does no harm,
// since an undo works only on a file that is as the change would have left it.
func (s *Set) apply(ctx context.Context, call *tool.Call, host driver.Host, c change) (changeResult, error) {
	old, err := host.Look(ctx, owner(call.Binding), c.path, s.heldLimit())
	if err != nil {
		return changeResult{}, err
	}
	guard := call.Context.Guard
	if guard != "" && guard != fileGuard(call, old) {
		return changeResult{}, driver.ErrFileChanged
	}
	next, err := c.plan(old)
	if err != nil {
		return changeResult{}, err
	}
	out := changeResult{Path: c.name, Removed: next.removed, Note: next.note}
	noUndo := s.unheld(old, next)
	if noUndo == "" {
		out.UndoID, err = call.Undos.Keep(newUndoRecord(c.name, old, next).encode())
		if err != nil && !errors.Is(err, tool.ErrUndosFull) {
			return changeResult{}, core.Failure(protocol.CodeToolFailed, "undo.not_kept")
		}
		noUndo = noRoom(err)
	}
	if noUndo != "" && call.Context.Undoable {
		return changeResult{}, core.Failure(protocol.CodeTargetChanged, "undo.not_kept")
	}
	if noUndo != "" {
		out.Note = joinNotes(out.Note, core.Texts.English("undo.not_offered", noUndo))
	}
	err = write(ctx, host, owner(call.Binding), old, next)
	if err != nil && out.UndoID != "" && protocol.CodeOf(err) != protocol.CodeOutcomeUnknown {
		_ = call.Undos.Forget(out.UndoID) // if it stays, it expires
	}
	return out, err
}

func write(ctx context.Context, host driver.Host, owner string, old driver.File, next successor) error {
	if next.removed {
		return host.Remove(ctx, owner, old)
	}
	var data io.Reader = bytes.NewReader(next.content)
	size := int64(len(next.content))
	if next.large != nil {
		data = next.large
		size = next.large.Size
	}
	return host.Replace(ctx, owner, old, driver.Content{Reader: data, Size: size, IfNew: next.ifNew})
}
