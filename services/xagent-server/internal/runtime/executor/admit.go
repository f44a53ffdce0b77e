package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxSummaryBytes bounds what a connector says of a call.
const maxSummaryBytes = 2000

// admit judges a new call. It leaves the call running, gives it an outcome, or has it wait for an approval.
// Afterwards the call's Arguments hold no secret that its source knows of, or might have known of,
// unless it is a read of which nothing is stored until it has its answer.
func (e *Executor) admit(ctx context.Context, w *work) error {
	err := e.judge(ctx, w)
	if refusal, refused := errors.AsType[*protocol.Error](err); refused {
		w.Fail(core.CallError, refusal.Code, refusal.Message)
	} else if err != nil {
		return err
	}
	if !w.describedInAck || w.Status.Final() {
		withholdUndescribed(w)
	}
	return nil
}

func (e *Executor) judge(ctx context.Context, w *work) (err error) {
	r := e.store.Cached(ctx)
	w.user, err = r.User(ctx, w.UserID)
	if err != nil {
		return err
	}
	if err := e.route(ctx, r, w); err != nil {
		return err
	}
	verdict, err := verdictOn(ctx, r, w)
	if err != nil {
		return err
	}
	if verdict.Action == core.Deny {
		if !w.user.Disabled {
			_, _ = e.inspect(ctx, w) // only for the audit row, which otherwise goes without the arguments
		}
		w.deny("call.denied")
		return nil
	}
	w.describedInAck = verdict.Action == core.Allow && w.mayBeDescribedInAck()
	description, err := e.inspect(ctx, w)
	if err != nil {
		return err
	}
	// The call must meet the target that a person was shown, and a password only the field that made it one.
	if verdict.Action == core.Ask || w.Sealed != nil {
		w.Guard = description.Guard
	}
	switch {
	case verdict.Action == core.Ask:
		w.approval = newApproval(w, verdict, description.Summary, e.store.Clock.Now())
		w.ApprovalID = w.approval.ID
		w.Status = core.CallWaiting
	case verdict.Ground == core.ByGrant:
		w.Decision = "granted"
	default:
		w.Decision = "allowed"
	}
	return nil
}

// route reads a new call's arguments, finds its tool, and has the tool's source settle where it runs.
func (e *Executor) route(ctx context.Context, r storage.Reader, w *work) (err error) {
	w.Arguments, err = compactArguments(w.Arguments)
	if err != nil {
		w.Arguments = json.RawMessage("{}")
		return err
	}
	w.named, err = readNamed(w.Arguments)
	if err != nil {
		return err
	}
	if err := e.findSource(ctx, w); err != nil {
		return err
	}
	w.Effect = w.tool.Effect
	return w.source.settle(ctx, r, w)
}

// inspect refuses a call that cannot run whatever policy says. Any other gets its place among the calls in flight,
// is described by its source, and has its secrets hidden. The summary also names the call's file.
func (e *Executor) inspect(ctx context.Context, w *work) (protocol.Description, error) {
	file, err := e.checkArguments(ctx, w)
	if err != nil {
		return protocol.Description{}, err
	}
	if err := e.takePlace(ctx, w); err != nil {
		return protocol.Description{}, err
	}
	description, err := w.source.describe(ctx, w)
	if err != nil || w.describedInAck {
		return protocol.Description{}, err
	}
	if err := hideSecrets(w, description); err != nil {
		return protocol.Description{}, err
	}
	summary := core.Clip(w.secrets().Text(description.Summary), maxSummaryBytes)
	if file.ID != "" {
		summary = strings.TrimSpace(fmt.Sprintf("%s (%s, %s)", summary, file.Name, core.ByteSize(file.Size)))
	}
	description.Summary = summary
	return description, nil
}

// checkArguments refuses arguments that do not fit the tool, and finds the file that they name, if any.
func (e *Executor) checkArguments(ctx context.Context, w *work) (core.File, error) {
	if redact.HasPlaceholder(w.Arguments) {
		return core.File{}, errPlaceholder
	}
	if err := w.tool.Check(w.Arguments); err != nil {
		return core.File{}, err
	}
	if w.named.file == "" {
		return core.File{}, nil
	}
	return call.File(ctx, e.store.Reader, w.Call, w.named.file)
}

// newApproval puts a call in words for the person who will decide.
func newApproval(w *work, verdict core.Verdict, summary string, now int64) *core.Approval {
	return &core.Approval{
		ID:            core.NewApprovalID(),
		CallID:        w.ID,
		UserID:        w.UserID,
		Username:      w.user.Username,
		SessionID:     w.SessionID,
		Source:        w.Source,
		ToolID:        w.tool.ID,
		ConnectorID:   w.ConnectorID,
		Effect:        w.Effect,
		Resource:      w.Resource,
		ResourceLabel: w.resourceLabel,
		Summary:       summary,
		Arguments:     w.Arguments,
		Approver:      verdict.Approver,
		Grantable:     verdict.Grantable,
		Status:        core.ApprovalPending,
		CreatedAt:     now,
		ExpiresAt:     now + core.ApprovalLifetime.Milliseconds(),
	}
}
