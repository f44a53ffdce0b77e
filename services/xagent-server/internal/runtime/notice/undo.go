package notice

import (
	"cmp"
	"encoding/json"
	"strings"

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

// OfferUndos gives an answer buttons that send /tool commands, and the same commands to copy where a chat has no
// buttons. Several are numbered in the order of the changes.
func OfferUndos(language string, answer *core.Message, undos []Undo) {
	var paragraphs []string
	for i, undo := range undos {
		label := texts.In(language, "outcome.undo_button")
		how := texts.In(language, "outcome.how_to_undo")
		if len(undos) > 1 {
			place := core.Clip(oneLine(cmp.Or(undo.Change.Resource, undo.Change.ToolID)), maxButtonScopeBytes)
			label = texts.In(language, "outcome.numbered_undo_button", i+1, place)
			how = texts.In(language, "outcome.how_to_undo_numbered", i+1, Code(place))
		}
		command := "/" + core.CommandTool + " " + undo.ToolID + " " + string(undo.Arguments)
		answer.Actions = append(answer.Actions, protocol.Action{Label: label, Text: command})
		paragraphs = append(paragraphs, how, Code(command))
	}
	answer.ActionsText = strings.Join(paragraphs, "\n\n")
}
