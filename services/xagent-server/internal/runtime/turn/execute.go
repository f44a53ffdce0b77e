package turn

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	screenshotTimeout  = 10 * time.Second
	maxScreenshotBytes = 5 << 20
	maxActivityBytes   = 250
)

// warnings are the outcomes that the user hears of from the server, whatever the model makes of them.
var warnings = map[protocol.Code]locale.Code{
	protocol.CodeOutcomeUnknown: "outcome.unknown",
	core.CodeConnectorOffline:   "outcome.offline",
}

// execute has the Executor take a call as far as it goes, and commits its result or the wait for its approval.
// A stop does not cut this short: the Executor sees it, and says what became of the call.
func (t *turn) execute(ctx context.Context, planned core.PlannedCall) error {
	if planned.Invalid != "" {
		var refused core.Call
		refused.Fail(core.CallError, protocol.CodeInvalidArguments, planned.Invalid)
		return t.answer(ctx, planned, refused)
	}
	req, err := t.callRequest(ctx, planned)
	if err != nil {
		return err
	}
	toolName := core.Clip(planned.ToolID, maxActivityBytes)
	done := t.chat.work(protocol.ChatActivity{Status: protocol.ActivityTool, ToolName: toolName})
	outcome, err := t.Executor.Execute(ctx, req)
	done()
	if err != nil {
		return err
	}
	if outcome.Status == core.CallWaiting {
		return t.await(ctx, outcome.ApprovalID)
	}
	if device, ok := t.device(outcome.ConnectorID); ok {
		// Even without a new picture the old one goes, because it shows a page that has gone.
		t.screenshot = fetchScreenshot(ctx, device, outcome.ScreenshotRef)
	}
	return t.answer(ctx, planned, outcome.Call)
}

func (t *turn) callRequest(ctx context.Context, planned core.PlannedCall) (call.Request, error) {
	arguments, err := t.argumentsOf(planned)
	if err != nil {
		return call.Request{}, err
	}
	req := call.Request{
		ID:        planned.ID,
		UserID:    t.ref.UserID,
		ToolID:    planned.ToolID,
		Arguments: arguments,
		Source:    core.SourceCommand,
		SessionID: t.ref.ID,
		Epoch:     t.epoch,
		Via:       t.messages.question().Via,
	}
	if t.messages.question().Aside {
		return req, nil
	}
	model, err := t.Store.DefaultModel(ctx)
	if err != nil && !core.IsNotFound(err) {
		return req, err
	}
	req.Source = core.SourceTurn
	req.Vision = model.Vision
	return req, nil
}

// device finds a connector that shows scenes and takes screenshots.
func (t *turn) device(id core.ConnectorID) (fleet.Status, bool) {
	connector, ok := t.Fleet.Connector(id)
	return connector, ok && connector.Card.HasProfile(protocol.ProfileDevice)
}

// fetchScreenshot returns nil if there is no picture that a model could read.
func fetchScreenshot(ctx context.Context, device fleet.Status, ref string) *plan.Image {
	if ref == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, screenshotTimeout)
	defer cancel()
	_, data, err := device.Client.Download(ctx, protocol.File{Ref: ref}, maxScreenshotBytes)
	mimeType := http.DetectContentType(data)
	if err != nil || !slices.Contains(core.ImageTypes, mimeType) {
		return nil
	}
	return &plan.Image{MIMEType: mimeType, Data: data}
}

func (t *turn) answer(ctx context.Context, planned core.PlannedCall, outcome core.Call) error {
	return t.commit(ctx, func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		return t.addResult(ctx, tx, s, planned, outcome)
	})
}

// addResult adds the message that answers a planned call.
func (t *turn) addResult(
	ctx context.Context, tx *storage.Tx, s *core.Session, planned core.PlannedCall, outcome core.Call,
) error {
	m := t.messages.result(planned, outcome)
	if _, ok := t.device(outcome.ConnectorID); ok {
		m.Scene = bytes.Contains(outcome.Result, []byte(`"scene"`))
	}
	heldSecret, err := t.messages.dropSealed(ctx, tx, planned)
	if err != nil {
		return err
	}
	if heldSecret {
		t.pastOf = 0 // the earlier turns were rewritten, so the model must not get the copy in memory
	}
	if err := tx.AddMessage(ctx, s, &m); err != nil {
		return err
	}
	if warning, ok := warnings[outcome.ErrorCode]; ok {
		return t.reply(ctx, tx, s, t.aside(warning, notice.Code(planned.ToolID)))
	}
	return nil
}
