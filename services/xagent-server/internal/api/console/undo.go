package console

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// undoing tells how far the undo of a call has come. A page is of use without the button, so a failure is only logged.
func (v *visit) undoing(change core.Call) call.Undoing {
	if !change.MayHaveUndo() {
		return call.Undoing{}
	}
	undoing, err := v.services.Calls.Undoing(v.ctx, v.user, change.ID)
	if v.ctx.Err() == nil {
		v.services.LogFailure("console undo", err)
	}
	return undoing
}

func undoLink(undo core.Call) string { return link("undos", string(undo.ID)) }

// undoCall asks for the undo of a change, and leads to its approval or its outcome.
func undoCall(v *visit) (*page, error) {
	id := core.CallID(v.path("call"))
	// A page that has been open for long may still offer an undo that has been made since.
	undoing, err := v.services.Calls.Undoing(v.ctx, v.user, id)
	if err != nil {
		return nil, err
	}
	if undoing.By.ID != "" {
		return redirect(undoLink(undoing.By)), nil
	}
	undo, err := v.services.Calls.Undo(v.ctx, v.user, call.Undo{CallID: id, Source: core.SourceConsole})
	if err != nil {
		return nil, err
	}
	if _, err := v.services.Calls.Get(v.ctx, v.user, undo.ID); core.IsNotFound(err) {
		// A call that was refused at once may have no record to redirect to.
		return &page{title: v.t("ui.undo.undo"), section: "/approvals", body: v.undoPage(undo, core.Approval{})}, nil
	}
	return redirect(undoLink(undo)), nil
}

// showUndo follows the call that undoes a change, from its approval to its outcome.
func showUndo(v *visit) (*page, error) {
	undo, err := v.services.Calls.Get(v.ctx, v.user, core.CallID(v.path("call")))
	if err != nil {
		return nil, err
	}
	arguments, _ := members(undo.Arguments)
	if undo.Status == core.CallOK && valueOf(arguments, protocol.ArgUndoID) == nil {
		return redirect(withQuery(link("tools", undo.ToolID), "call", string(undo.ID))), nil // it has undone nothing
	}
	a, err := v.approvalOf(undo)
	if err != nil {
		return nil, err
	}
	body := v.undoPage(undo, a)
	p := &page{title: v.t("ui.undo.undo"), section: "/approvals", body: body, live: body}
	p.follow(undo, a)
	return p, nil
}

// undidNothing reports whether an undo has certainly left the change in place.
func undidNothing(undo core.Call) bool {
	return undo.Status.Final() && undo.Status != core.CallOK && undo.ErrorCode != protocol.CodeOutcomeUnknown
}
