package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const undoFormat = 1

// undoRecord is what undoes a change. It is stored as a line of JSON, and then the earlier content as it was.
type undoRecord struct {
	Format int `json:"format"`
	// Name is the path as the user gave it. Path is the file that it led to, whose name need not be UTF-8.
	Name string `json:"name"`
	Path []byte `json:"path"`
	// Existed says that there was a file before the change, with this mode and owner.
	Existed bool        `json:"existed"`
	Mode    fs.FileMode `json:"mode"`
	UID     int         `json:"uid"`
	GID     int         `json:"gid"`
	// Left is the hash of the content that the change left. It is empty if the change removed the file.
	Left string `json:"left"`

	content []byte
}

func contentHash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func newUndoRecord(name string, old driver.File, next successor) undoRecord {
	record := undoRecord{
		Format:  undoFormat,
		Name:    name,
		Path:    []byte(old.Path),
		Existed: old.Exists,
		Mode:    old.Mode,
		UID:     old.UID,
		GID:     old.GID,
		content: old.Content,
	}
	if !next.removed {
		record.Left = contentHash(next.content)
	}
	return record
}

func (u undoRecord) encode() []byte {
	head, _ := json.Marshal(u) // it has only plain fields
	return slices.Concat(head, []byte("\n"), u.content)
}

func decodeUndoRecord(data []byte) (undoRecord, error) {
	head, content, _ := bytes.Cut(data, []byte("\n"))
	record := undoRecord{content: content}
	if json.Unmarshal(head, &record) != nil || record.Format != undoFormat {
		return undoRecord{}, core.Failure(protocol.CodeToolFailed, "undo.other_format")
	}
	return record, nil
}

// plan puts back what was there, if the file is as the change left it.
func (u undoRecord) plan(now driver.File) (successor, error) {
	var hash string
	if now.Exists {
		hash = contentHash(now.Content)
	}
	switch {
	case now.Path != string(u.Path), now.Unread():
	case hash == u.Left:
		attributes := driver.Attributes{Mode: u.Mode, UID: u.UID, GID: u.GID}
		return successor{content: u.content, removed: !u.Existed, ifNew: &attributes}, nil
	case now.Exists == u.Existed && bytes.Equal(now.Content, u.content):
		return successor{}, core.Failure(protocol.CodeTargetChanged, "undo.nothing_to_do")
	}
	return successor{}, core.Failure(protocol.CodeTargetChanged, "undo.file_changed")
}

type undoArgs struct {
	ID string `json:"undo_id" jsonschema:"What ssh_edit, ssh_upload or ssh_undo returned."`
}

func undoChange(call *tool.Call, id string) (change, error) {
	data, err := call.Undos.Load(id)
	if err != nil {
		return change{}, err
	}
	record, err := decodeUndoRecord(data)
	return change{name: record.Name, path: string(record.Path), plan: record.plan}, err
}

func (s *Set) describeUndo(ctx context.Context, call *tool.Call, in undoArgs) (protocol.Description, error) {
	c, err := undoChange(call, usertext.Trim(in.ID))
	if err != nil {
		return protocol.Description{}, err
	}
	d := protocol.Description{Summary: core.Texts.English("summary.undo", c.name)}
	err = s.describeChange(ctx, call, c, &d)
	return d, err
}

func (s *Set) undo(ctx context.Context, call *tool.Call, in undoArgs) (changeResult, error) {
	id := usertext.Trim(in.ID)
	c, err := undoChange(call, id)
	if err != nil {
		return changeResult{}, err
	}
	r := NewRecord(call.Binding, "ssh_undo")
	r.Undoes = id
	out, err := s.runChange(ctx, call, c, r)
	if err != nil {
		return changeResult{}, err
	}
	_ = call.Undos.Forget(id) // if it stays, it no longer fits the file
	return out, nil
}
