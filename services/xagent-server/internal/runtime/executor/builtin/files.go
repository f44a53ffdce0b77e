package builtin

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

func fileTools() []tool.Tool {
	read := tool.Spec{
		ID:          fleet.FileRead,
		Title:       "Read a file",
		Description: "Read a text file of this session, 16 KB at a time.",
		Effect:      protocol.EffectRead,
	}
	attach := tool.Spec{
		ID:    fleet.FileAttach,
		Title: "Attach a file",
		Description: "Attach a file of this session, such as one that a tool returned, to your final reply. " +
			"The user gets a file only this way.",
		Effect: protocol.EffectRead,
	}
	return []tool.Tool{newTool(read, readFile), newTool(attach, attachFile)}
}

type fileArgs struct {
	File string `json:"file_ref" jsonschema:"The file's file_ref."`
}

type readArgs struct {
	fileArgs
	Offset   int    `json:"offset,omitempty" min:"0" jsonschema:"The next_offset of the page before."`
	Encoding string `json:"encoding,omitempty" jsonschema:"Only if the text was read wrongly: such as gb18030."`
}

func readFile(ctx context.Context, env Env, in readArgs) (textPage, error) {
	f, err := call.File(ctx, env.Store.Reader, env.Call, in.File)
	if err != nil {
		return textPage{}, err
	}
	return readText(env.Store.Content(ctx, f), in.Encoding, in.Offset)
}

type attached struct {
	Files []core.File `json:"files"`
	Note  string      `json:"note"`
}

// attachFile only names the file. The turn finds it in the result, and adds it to its reply.
func attachFile(ctx context.Context, env Env, in fileArgs) (attached, error) {
	f, err := call.File(ctx, env.Store.Reader, env.Call, in.File)
	if err != nil {
		return attached{}, err
	}
	return attached{Files: []core.File{f}, Note: "It will be sent with your final reply."}, nil
}
