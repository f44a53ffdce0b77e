package executor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	linkWait = 5 * time.Second
	// unsentPatience is how long a call waits for a connector that it has not reached; recordedPatience,
	// how long a recorded one does, which a person may have approved, or which may have run.
	unsentPatience   = 10 * time.Second
	recordedPatience = 2 * time.Minute
	// repeatWindow is inside the 24 hours for which a connector remembers a call.
	repeatWindow = 23 * time.Hour
	callTimeout  = 2 * time.Hour
	maxAttempts  = 40
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

var (
	errContactLost = core.WireError(protocol.CodeOutcomeUnknown, "call.contact_lost")
)

// fail ends a call that got no answer of its own. If an attempt may have run, nobody can say more than that.
func fail(w *work, why *protocol.Error, mayHaveRun bool) {
	if mayHaveRun && w.Effect != protocol.EffectRead {
		why = errContactLost
	}
	w.Fail(core.CallError, cmp.Or(why.Code, protocol.CodeToolFailed), why.Error())
	w.hideInOutcome() // before the cut, which could go through a secret
	w.ErrorMessage = core.Clip(w.ErrorMessage, 16<<10)
}

// run gives the call its outcome. With an error it has none, and must be taken up again.
func (e *Executor) run(ctx context.Context, w *work, recorded bool) (err error) {
	if w.ConnectorID == "" {
		err = e.runBuiltin(ctx, w)
	} else {
		err = e.send(ctx, w, recorded)
	}
	if err == nil {
		e.calls.WithLabelValues(string(w.ConnectorID), string(w.Status)).Inc()
	}
	return err
}

// send tries a call until it has an answer, its patience is spent, or another try could run it twice.
func (e *Executor) send(ctx context.Context, w *work, recorded bool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	patience := unsentPatience
	if recorded && (w.ApprovalID != "" || w.Effect != protocol.EffectRead) {
		patience = recordedPatience
	}
	a := &attempts{Executor: e, w: w, recorded: recorded, mayHaveRun: w.SentAt > 0}
	giveUp := time.Now().Add(patience)
	for pause, sends := firstPause, 0; ; pause = min(2*pause, longestPause) {
		again, err := a.try(ctx)
		switch {
		case errors.Is(context.Cause(ctx), client.ErrAbandon) && !w.Status.Final():
			return client.ErrAbandon
		case err != nil || again == nil:
			return err
		case a.lost:
			giveUp = time.Now().Add(patience) // counted from the loss, however long the call had run
			sends++
		}
		if w.ApprovalID == "" && !a.mayHaveRun && time.Until(giveUp) > unsentPatience {
			giveUp = time.Now().Add(unsentPatience)
		}
		select {
		case <-ctx.Done():
			again = call.ErrCanceled
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				again = core.WireError(protocol.CodeTimeout, "call.too_slow")
			}
		case <-time.After(pause):
			if time.Now().Before(giveUp) && sends < maxAttempts {
				continue
			}
		}
		if errors.Is(context.Cause(ctx), client.ErrAbandon) {
			return client.ErrAbandon
		}
		fail(w, again, a.mayHaveRun)
		return nil
	}
}

// attempts is the tries of one call by this process.
type attempts struct {
	*Executor
	w        *work
	recorded bool
	// mayHaveRun means that some attempt, maybe of another process, was not answered. Lost means that the last was not.
	mayHaveRun, lost bool
}

// try gives the call its outcome, or returns why it should be tried again.
func (a *attempts) try(ctx context.Context) (again *protocol.Error, err error) {
	w := a.w
	a.lost = false
	ch, err := a.fleet.Open(ctx, w.connection, linkWait)
	if errors.Is(err, fleet.ErrForgotten) || core.IsNotFound(err) {
		fail(w, protocol.Errorf(protocol.CodeNotAuthenticated, "%v", err), a.mayHaveRun)
		return nil, nil
	} else if err != nil {
		// Waiting for the link is the retry, unless policy has ended the wait.
		if err := a.recheck(ctx, w, a.mayHaveRun); err != nil || w.Status.Final() {
			return nil, err
		}
		return a.fleet.OfflineError(w.ConnectorID), nil
	}
	invoke := protocol.Invoke{ToolID: w.tool.RemoteID, Context: protocol.CallContext{SessionID: string(w.SessionID), CallID: string(w.ID), Guard: w.Guard,
		Vision: w.vision && ch.Card.HasProfile(protocol.ProfileDevice), Via: append(slices.Clone(w.Via), a.store.ServerID)}}
	if invoke.Arguments, err = a.withUpload(ctx, w, ch); err != nil {
		refusal, refused := errors.AsType[*protocol.Error](err)
		if !refused {
			return a.fleet.OfflineError(w.ConnectorID), nil
		}
		fail(w, refusal, a.mayHaveRun)
		return nil, nil
	}
	if err := a.recheck(ctx, w, a.mayHaveRun); err != nil || w.Status.Final() {
		if w.Status.Final() && a.mayHaveRun {
			_ = ch.Link.Cancel(ch.ID, string(w.ID))
		}
		return nil, err
	}
	if a.recorded {
		if err := a.markSent(ctx, ch); err != nil || w.Status.Final() {
			return nil, err
		}
	}
	if a.mayHaveRun && (ctx.Err() != nil || !a.safeToRepeat(ch)) {
		_ = ch.Link.Cancel(ch.ID, string(w.ID))
		fail(w, call.ErrCanceled, true)
		return nil, nil //nolint:nilerr // the call has its outcome
	}
	ack, err := ch.Link.Invoke(ctx, ch.ID, w.Resource, invoke)
	refusal, answered := errors.AsType[*protocol.Error](err)
	switch {
	case err == nil:
		w.Status, w.screenshot = core.CallOK, ack.ScreenshotRef
		w.Result = a.takeFiles(context.WithoutCancel(ctx), w, ch.Client, asObject(ack.Result))
		w.hideInOutcome()
	case errors.Is(err, client.ErrNotSent):
		return a.fleet.OfflineError(w.ConnectorID), nil
	case !answered:
		a.mayHaveRun, a.lost = true, true
		if a.safeToRepeat(ch) || ctx.Err() != nil {
			return a.fleet.OfflineError(w.ConnectorID), nil
		}
		fail(w, errContactLost, true)
	case refusal.Code == protocol.CodeChannelNotOpen:
		ch.Reset()
		return refusal, nil
	case refusal.Retryable && refusal.Code == protocol.CodeBusy:
		return refusal, nil
	default:
		fail(w, refusal, false)
	}
	return nil, nil
}

func (a *attempts) safeToRepeat(ch fleet.Channel) bool {
	w := a.w
	return w.Effect == protocol.EffectRead || (ch.Card.Supports.IdempotentCalls && w.ChannelID == ch.ID &&
		w.InstanceID == ch.Link.ConnectorID() && a.store.Clock.Now()-w.SentAt < repeatWindow.Milliseconds())
}

// markSent commits where the call goes before it first leaves. Of two processes, only one finds it unsent.
func (a *attempts) markSent(ctx context.Context, ch fleet.Channel) error {
	w := a.w
	if a.mayHaveRun || (w.SentAt > 0 && w.ChannelID == ch.ID && w.InstanceID == ch.Link.ConnectorID()) {
		return nil
	}
	ours := w.SentAt
	return a.store.Write(context.WithoutCancel(ctx), storage.OnCall(w.Call), func(ctx context.Context, tx *storage.Tx) (err error) {
		if w.Call, err = tx.AnyCall(ctx, w.ID); err != nil || w.Status.Final() {
			return err
		}
		if a.mayHaveRun = w.SentAt != ours; a.mayHaveRun {
			return nil
		}
		w.SentAt, w.ChannelID, w.InstanceID = tx.Clock.Now(), ch.ID, ch.Link.ConnectorID()
		return tx.SaveCall(ctx, w.Call)
	})
}

// asObject makes any connector's result a JSON object in valid UTF-8.
func asObject(result json.RawMessage) json.RawMessage {
	switch {
	case len(result) == 0 || string(result) == "null":
		return json.RawMessage("{}")
	case result[0] != '{':
		result = slices.Concat([]byte(`{"value":`), result, []byte("}"))
	}
	if utf8.Valid(result) {
		return result
	}
	return bytes.ToValidUTF8(result, []byte("\ufffd"))
}
