package notice

import (
	"cmp"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// Undo is a change, with the call that would undo it.
type Undo struct {
	Change    core.Call
	ToolID    string
	Arguments json.RawMessage
}

// UndoButtons makes buttons that send /tool commands. Several are numbered in the order of the changes.
func UndoButtons(language string, undos []Undo) []protocol.Action {
	var actions []protocol.Action
	for i, undo := range undos {
		label := texts.In(language, "outcome.undo_button")
		if len(undos) > 1 {
			place := oneLine(cmp.Or(undo.Change.Resource, undo.Change.ToolID))
			label = texts.In(language, "outcome.numbered_undo_button", i+1, core.Clip(place, maxButtonScopeBytes))
		}
		command := "/" + core.CommandTool + " " + undo.ToolID + " " + string(undo.Arguments)
		actions = append(actions, protocol.Action{Label: label, Text: command})
	}
	return actions
}
