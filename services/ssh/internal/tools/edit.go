package tools

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/textfile"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

type editArgs struct {
	Path string `json:"path" jsonschema:"The path on the host. A relative one starts in the account's home."`
	Old  string `json:"old" jsonschema:"The text to replace, exactly as the file has it. It must occur once."`
	New  string `json:"new" jsonschema:"The text to put in its place. It may be empty."`
}

func (s *Set) editChange(in editArgs) (change, error) {
	remote, err := filePath(in.Path)
	switch {
	case err != nil:
		return change{}, err
	case in.Old == "":
		return change{}, core.Failure(protocol.CodeInvalidArguments, "edit.empty")
	case in.Old == in.New:
		return change{}, core.Failure(protocol.CodeInvalidArguments, "edit.no_difference")
	}
	plan := func(old driver.File) (successor, error) { return s.planEdit(old, in) }
	return change{name: remote, path: remote, plan: plan}, nil
}

func (s *Set) planEdit(old driver.File, in editArgs) (successor, error) {
	switch {
	case !old.Exists:
		return successor{}, core.Failure(protocol.CodeToolFailed, "file.missing")
	case old.Forbidden:
		return successor{}, core.Failure(protocol.CodeToolFailed, "file.unreadable")
	case old.TooLarge:
		return successor{}, core.Failure(protocol.CodeInvalidArguments, "file.too_large", s.heldLimit())
	}
	edited, err := textfile.Edit(old.Content, in.Old, in.New)
	if err != nil {
		return successor{}, err
	}
	if int64(len(edited.Content)) > s.heldLimit() {
		return successor{}, core.Failure(protocol.CodeInvalidArguments, "file.too_large", s.heldLimit())
	}
	next := successor{content: edited.Content, encoding: edited.Encoding}
	if edited.Guessed {
		next.note = core.Texts.English("edit.guessed", edited.Encoding)
	}
	return next, nil
}

func (s *Set) describeEdit(ctx context.Context, call *tool.Call, in editArgs) (protocol.Description, error) {
	c, err := s.editChange(in)
	if err != nil {
		return protocol.Description{}, err
	}
	d := protocol.Description{Summary: core.Texts.English("summary.edit", c.name)}
	inOld := shelltext.InFile(in.Old)
	inNew := shelltext.InFile(in.New)
	if len(inOld.Stdin) > 0 || len(inNew.Stdin) > 0 {
		d.Spellings = slices.Concat(inOld.Values, inNew.Values)
		d.Arguments, err = call.ArgumentsWith(map[string]any{
			"old": shelltext.Hide(in.Old, inOld.Stdin),
			"new": shelltext.Hide(in.New, inNew.Stdin),
		})
		if err != nil {
			return protocol.Description{}, err
		}
	}
	err = s.describeChange(ctx, call, c, &d)
	return d, err
}

func (s *Set) edit(ctx context.Context, call *tool.Call, in editArgs) (changeResult, error) {
	c, err := s.editChange(in)
	if err != nil {
		return changeResult{}, err
	}
	return s.runChange(ctx, call, c, NewRecord(call.Binding, "ssh_edit"))
}
