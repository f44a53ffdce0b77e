package turn

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxUndoButtons bounds the buttons under one answer. The console has one for every change.
const maxUndoButtons = 5

// offerUndos adds to an answer for a chat a way to undo each of the turn's latest changes that can be undone.
func (t *turn) offerUndos(ctx context.Context, r storage.Reader, answer *core.Message) error {
	if t.messages.question().ReplyTarget() != core.ToChat {
		return nil
	}
	var undos []notice.Undo
	for _, m := range slices.Backward(t.messages) {
		if len(undos) == maxUndoButtons {
			break
		}
		if m.Role != core.FromTool || !m.Call().MayHaveUndo() {
			continue
		}
		change, err := r.Call(ctx, t.ref.UserID, m.CallID)
		if core.IsNotFound(err) {
			continue // a read, whose result only mentions an undo_id
		}
		if err != nil {
			return err
		}
		if undo, found := call.UndoOf(t.Fleet, change); found {
			undos = append(undos, notice.Undo{Change: change, ToolID: undo.ToolID, Arguments: undo.Arguments})
		}
	}
	slices.Reverse(undos)
	notice.OfferUndos(t.owner.Language, answer, undos)
	return nil
}
