package builtin

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

func skillTools() []tool.Tool {
	read := tool.Spec{
		ID:          fleet.SkillRead,
		Title:       "Read a Skill",
		Description: "Read another file of a connector's Skill, by the path that its SKILL.md gives.",
		Effect:      protocol.EffectRead,
	}
	return []tool.Tool{newTool(read, readSkill)}
}

type skillArgs struct {
	Skill  string `json:"skill" jsonschema:"The name of the connection that the Skill belongs to."`
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" min:"0" jsonschema:"The next_offset of the page before."`
}

func readSkill(_ context.Context, env Env, in skillArgs) (textPage, error) {
	files, found := findSkill(env.Fleet, in.Skill)
	if !found {
		return textPage{}, core.WireError(protocol.CodeToolFailed, "call.unknown_skill", in.Skill)
	}
	text, found := files[strings.TrimPrefix(in.Path, "./")]
	if !found {
		paths := slices.Sorted(maps.Keys(files))
		return textPage{}, core.WireError(protocol.CodeToolFailed, "call.skill_files", strings.Join(paths, ", "))
	}
	return readPage(strings.NewReader(text), in.Offset)
}

// findSkill returns the files of a Skill by their paths. It takes the Skill's name, or that of its connector.
func findSkill(f *fleet.Fleet, name string) (files map[string]string, found bool) {
	for _, c := range f.Connectors() {
		byName := strings.EqualFold(name, c.Card.Connector.Name) || strings.EqualFold(name, c.Title(""))
		if byName || name == protocol.SkillName(c.Card.ID) {
			return c.Skill, true
		}
	}
	return nil, false
}
