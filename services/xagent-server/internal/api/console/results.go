package console

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// callOf is the call that a tool's message tells of.
func callOf(m core.Message, planned core.PlannedCall) core.Call {
	call := m.Call()
	call.ToolID = cmp.Or(call.ToolID, planned.ToolID)
	return call
}

// resultOf takes a call's result apart. Only its owner can download its files, so others get their names.
func (v *visit) resultOf(call core.Call) result {
	r := parseResult(call.Result)
	if call.UserID == "" || call.UserID == v.user.ID {
		return r
	}
	for _, f := range r.files {
		name, _ := json.Marshal(f.Name) // a string always encodes
		r.rest = append(r.rest, member{"filename", name})
	}
	r.files = nil
	return r
}

// setbackWord is the badge of a call whose status is ok, though what it ran failed. For any other it is empty.
func (v *visit) setbackWord(call core.Call) string {
	setback := core.SetbackOf(call.Result)
	switch {
	case setback.TimedOut:
		return v.t("ui.common.timed_out")
	case setback.Signal != "":
		return v.t("ui.results.signal", core.Clip(setback.Signal, 16))
	case setback.ExitCode != 0:
		return v.t("ui.results.exit_code", setback.ExitCode)
	case setback.MissingFile:
		return v.t("ui.results.file_missing")
	}
	return ""
}

// doubtWord is the badge of a call whose status is ok, though its result says that the work may not be done:
// a chat app did not confirm a message, or another agent waits for a person. For any other it is empty.
func (v *visit) doubtWord(call core.Call) string {
	result, _ := members(call.Result)
	switch status := plain(valueOf(result, "status")); status {
	case string(core.DeliveryUnconfirmed):
		return v.word(status)
	case string(core.CallWaiting):
		return v.t("ui.results.waits_for_approval_there")
	}
	return ""
}

// setbackNote says a setback in a sentence.
func (v *visit) setbackNote(setback core.Setback) string {
	switch {
	case setback.TimedOut:
		return v.t("ui.results.timed_out_help")
	case setback.Signal != "":
		return v.t("ui.results.signal_help", core.Clip(setback.Signal, 16))
	case setback.ExitCode != 0:
		return v.t("ui.results.exit_code_help", setback.ExitCode)
	case setback.MissingFile:
		return v.t("ui.results.file_missing_help")
	}
	return ""
}

// expired reports whether the store has dropped one of the user's files.
func (v *visit) expired(f core.File) bool {
	_, _, err := v.services.Files.Open(v.ctx, v.user, f.ID)
	return core.IsNotFound(err)
}

// tableScroller is safe on rendered Markdown, where a "<" of the text is always escaped.
var tableScroller = strings.NewReplacer(
	"<table>", `<div class="scroll" tabindex="0"><table>`,
	"</table>", "</table></div>",
)

// prose is markdown with each table in a box that scrolls, so that a narrow screen does not crush it.
func prose(text string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		var html strings.Builder
		if err := markdown(text).Render(ctx, &html); err != nil {
			return err
		}
		_, err := tableScroller.WriteString(w, html.String())
		return err
	})
}

// cardOfTool returns the Card of the connector that has a tool, or nil.
func (v *visit) cardOfTool(toolID string) *protocol.Card {
	for _, offering := range v.services.Connections.Catalog() {
		for _, tool := range offering.Tools {
			if tool.ID == toolID {
				return offering.Card
			}
		}
	}
	return nil
}
