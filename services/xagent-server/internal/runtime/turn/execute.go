package turn

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const screenshotTimeout = 10 * time.Second

// execute has the Executor take a call as far as it goes, and commits its result or the wait for its approval.
// A stop does not cut this short: the Executor sees it, and says what became of the call.
func (t *turn) execute(planned core.PlannedCall) error {
	if planned.Invalid != "" {
		return t.answer(planned, core.Call{Status: core.CallError, ErrorCode: protocol.CodeInvalidArguments, ErrorMessage: planned.Invalid})
	}
	arguments, err := t.argumentsOf(planned)
	if err != nil {
		return err
	}
	req := call.Request{ID: planned.ID, UserID: t.owner.ID, ToolID: planned.ToolID, Arguments: arguments,
		Source: core.SourceCommand, SessionID: t.session.ID, Epoch: t.epoch, Via: t.messages[0].Via}
	if !t.messages[0].Aside {
		model, err := t.Store.DefaultModel(t.ctx)
		req.Source, req.Vision = core.SourceTurn, err == nil && model.Vision
	}
	rest := t.chat.work(protocol.ChatActivity{Status: protocol.ActivityTool, ToolName: core.Clip(planned.ToolID, 250)})
	resp, err := t.Executor.Execute(t.ctx, req)
	rest()
	if err != nil {
		return err
	}
	call := resp.Call
	if call.Status == core.CallWaiting {
		return t.await(call.ApprovalID)
	}
	t.redeem(call.ConnectorID, resp.ScreenshotRef)
	return t.answer(planned, call)
}

// redeem fetches a device's picture for the next Planner request. An older one shows a page that has gone.
func (t *turn) redeem(connectorID core.ConnectorID, ref string) {
	connector, ok := t.Fleet.Connector(connectorID)
	if !ok || !connector.Card.HasProfile(protocol.ProfileDevice) {
		return
	}
	if t.screenshot = nil; ref == "" {
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, screenshotTimeout)
	defer cancel()
	if _, data, err := connector.Client.Download(ctx, protocol.File{Ref: ref}, maxImageBytes); err == nil && isModelImage(http.DetectContentType(data)) {
		t.screenshot = &xagentv1.Image{MimeType: http.DetectContentType(data), Data: data}
	}
}

func (t *turn) answer(planned core.PlannedCall, call core.Call) error {
	return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		return t.addResult(ctx, tx, s, planned, call)
	})
}

// addResult adds the message that answers a planned call.
func (t *turn) addResult(ctx context.Context, tx *storage.Tx, s *core.Session, planned core.PlannedCall, call core.Call) error {
	m := core.Message{Role: core.FromTool, Turn: s.Turn, Aside: t.messages[0].Aside, Text: string(call.Result)}
	m.Detail = core.Detail{
		CallID:    planned.ID,
		ToolID:    planned.ToolID,
		Resource:  call.Resource,
		Status:    call.Status,
		ErrorCode: string(call.ErrorCode),
		Files:     executor.ResultFiles(call.Result),
	}
	if call.Status != core.CallOK {
		m.Text = call.ErrorMessage
	}
	if connector, ok := t.Fleet.Connector(call.ConnectorID); ok && connector.Card.HasProfile(protocol.ProfileDevice) {
		m.Scene = bytes.Contains(call.Result, []byte(`"scene"`))
	}
	heldSecret, err := t.dropSealed(ctx, tx, planned)
	if err != nil {
		return err
	}
	if heldSecret {
		t.pastOf = 0 // the earlier turns were rewritten, so the model must not get the copy in memory
	}
	if err := tx.AddMessage(ctx, s, &m); err != nil {
		return err
	}
	warning, ok := warnings[call.ErrorCode]
	if !ok {
		return nil
	}
	return t.reply(ctx, tx, s, core.Message{Text: texts.In(t.owner.Language, warning, notice.Code(planned.ToolID)), Aside: true})
}

// warnings are the outcomes that the user hears of from the server, whatever the model makes of them.
var warnings = map[protocol.Code]locale.Code{
	protocol.CodeOutcomeUnknown: "outcome.unknown",
	core.CodeConnectorOffline:   "outcome.offline",
}

// await commits the prompt together with the freeing of the lease. From then on the approval's row is all that waits.
func (t *turn) await(approvalID core.ApprovalID) error {
	t.screenshot = nil
	return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		a, err := tx.AnyApproval(ctx, approvalID)
		if err != nil || a.Status != core.ApprovalPending {
			return err // decided already, so the next step goes on
		}
		s.State, s.LeaseUntil = core.StateWaiting, 0
		if s.Kind != core.KindGroup || t.messages[0].Origin != core.OriginChat {
			return t.reply(ctx, tx, s, prompt(t.owner, a, ""))
		}
		// A group learns that something waits, but not what.
		inConsole := prompt(t.owner, a, "")
		inConsole.Turn = s.Turn
		err = errors.Join(t.say(ctx, tx, s, &inConsole, false), t.reply(ctx, tx, s, core.Message{Text: texts.In(t.owner.Language, "prompt.asked_privately"), Aside: true}))
		chats, chatsErr := tx.DirectChats(ctx, t.owner.ID)
		for _, direct := range chats {
			m := prompt(t.owner, a, s.Title)
			if err = errors.Join(err, t.say(ctx, tx, &direct, &m, true)); err == nil {
				err = tx.SaveSession(ctx, direct)
			}
		}
		return errors.Join(err, chatsErr)
	})
}

func prompt(owner core.User, a core.Approval, group string) core.Message {
	text, actions := notice.Prompt(owner.Language, a, group)
	return core.Message{Text: text, Aside: true, Detail: core.Detail{ApprovalID: a.ID, Actions: actions}}
}
