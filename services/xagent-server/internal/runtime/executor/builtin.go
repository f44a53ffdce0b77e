package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// own runs the server's own tools for one call.
type own struct {
	*Executor
	w *work
}

func (o own) tools() []tool.Tool {
	read := func(id, title, description string) tool.Spec {
		return tool.Spec{ID: id, Title: title, Description: description, Effect: protocol.EffectRead}
	}
	return []tool.Tool{
		tool.New(read(fleet.FileRead, "Read a file", "Read a text file of this session, 16 KB at a time."), o.readFile),
		tool.New(read(fleet.FileAttach, "Attach a file", "Attach a file of this session, such as one that a tool returned, to your final reply. The user gets a file only this way."), o.attachFile),
		tool.New(read(fleet.SkillRead, "Read a Skill", "Read another file of a connector's Skill, by the path that its SKILL.md gives."), o.readSkill),
	}
}

// Builtins lists the server's own tools, which work only in a session.
var Builtins = sync.OnceValue(func() (all []fleet.Tool) {
	for _, t := range (own{}).tools() {
		all = append(all, fleet.NewTool(t.Declaration(), "", false))
	}
	return all
})

func (e *Executor) runBuiltin(ctx context.Context, w *work) (err error) {
	if err := e.recheck(ctx, w, false); err != nil || w.Status.Final() {
		return err
	}
	tools := own{e, w}.tools()
	t := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.ID == w.ToolID })]
	result, err := t.Run(ctx, &tool.Call{}, w.Arguments)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		fail(w, refusal, false)
		return nil
	}
	if err == nil {
		w.Status, w.Result = core.CallOK, result
	}
	return err
}

type fileArgs struct {
	File string `json:"file_ref" jsonschema:"The file's file_ref."`
}

type attached struct {
	Files []core.File `json:"files"`
	Note  string      `json:"note"`
}

func (o own) attachFile(ctx context.Context, _ *tool.Call, in fileArgs) (attached, error) {
	f, err := o.argumentFile(ctx, o.w, core.FileID(in.File))
	return attached{[]core.File{f}, "It will be sent with your final reply."}, err
}

type skillArgs struct {
	Skill  string `json:"skill" jsonschema:"The name of the connection that the Skill belongs to."`
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" min:"0" jsonschema:"The next_offset of the page before."`
}

func (o own) readSkill(_ context.Context, _ *tool.Call, in skillArgs) (textPage, error) {
	for _, c := range o.fleet.Connectors() {
		if in.Skill != protocol.SkillName(string(c.ID)) && !strings.EqualFold(in.Skill, c.Card.Connector.Name) {
			continue
		}
		text, ok := c.Skill[strings.TrimPrefix(in.Path, "./")]
		if !ok {
			return textPage{}, core.WireError(protocol.CodeToolFailed, "call.skill_files", strings.Join(slices.Sorted(maps.Keys(c.Skill)), ", "))
		}
		return readPage(strings.NewReader(text), in.Offset)
	}
	return textPage{}, core.WireError(protocol.CodeToolFailed, "call.unknown_skill", in.Skill)
}
