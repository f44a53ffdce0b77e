package turn

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

const (
	screenshotTimeout  = 10 * time.Second
	maxScreenshotBytes = 5 << 20
	maxActivityBytes   = 250
)

// execute has the Executor take the calls that are due as far as they go. It commits their results,
// and then the wait for the approvals, if one of them needs any. Open has all the calls without a result.
// A stop does not cut this short: the Executor sees it, and says what became of each call.
func (t *turn) execute(ctx context.Context, open []core.PlannedCall) error {
	due := t.due(open)
	waiting, err := t.runDue(ctx, due)
	if err != nil || len(waiting) == 0 {
		return err
	}
	unfinished, err := t.askAhead(ctx, waiting, open[len(due):])
	if err != nil {
		return err
	}
	var pending []core.ApprovalID
	for _, s := range unfinished {
		if s.outcome.Status == core.CallWaiting {
			pending = append(pending, s.outcome.ApprovalID)
		}
	}
	return t.await(ctx, pending)
}

// runDue runs calls side by side, and commits their results in order. It returns the calls that wait for a person.
func (t *turn) runDue(ctx context.Context, due []core.PlannedCall) (waiting []standing, err error) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer t.showCall(due[0])()

	outcomes := make([]func() (call.Outcome, error), len(due))
	for i, planned := range due {
		outcomes[i], err = t.prepare(ctx, planned)
		if err != nil {
			return nil, err
		}
		if i > 0 { // the first runs on this goroutine, below
			running.Go(func() { _, _ = outcomes[i]() })
		}
	}
	for i, planned := range due {
		outcome, err := outcomes[i]()
		if err != nil {
			return nil, err
		}
		if outcome.Status == core.CallWaiting {
			waiting = append(waiting, standing{planned, outcome})
			continue
		}
		t.keepScreenshot(ctx, outcome)
		if err := t.answer(ctx, planned, outcome.Call); err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

// prepare returns a function that executes a call once, and gives each of its callers the outcome.
func (t *turn) prepare(ctx context.Context, planned core.PlannedCall) (func() (call.Outcome, error), error) {
	if planned.Invalid != "" {
		refused := call.Outcome{Call: unreadable(planned)}
		return func() (call.Outcome, error) { return refused, nil }, nil
	}
	req, err := t.callRequest(ctx, planned)
	if err != nil {
		return nil, err
	}
	return sync.OnceValues(func() (call.Outcome, error) { return t.Executor.Execute(ctx, req) }), nil
}

// unreadable is the outcome of a call that the model has not written properly.
func unreadable(planned core.PlannedCall) core.Call {
	var refused core.Call
	refused.Fail(core.CallError, protocol.CodeInvalidArguments, planned.Invalid)
	return refused
}

// showCall shows the chat that a call is under way, until done is called.
func (t *turn) showCall(planned core.PlannedCall) (done func()) {
	toolName := core.Clip(planned.ToolID, maxActivityBytes)
	return t.chat.work(protocol.ChatActivity{Status: protocol.ActivityTool, ToolName: toolName})
}

// keepScreenshot fetches the picture of a device's call. Even without a new one the old one goes, because it shows
// a page that has gone. A call that an earlier failure has stopped leaves the page as it is.
func (t *turn) keepScreenshot(ctx context.Context, outcome call.Outcome) {
	device, isDevice := t.device(outcome.ConnectorID)
	if isDevice && outcome.ErrorCode != core.CodeEarlierFailed {
		t.screenshot = fetchScreenshot(ctx, device, outcome.ScreenshotRef)
	}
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
		Order:     t.orderOf(planned.ID),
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
