package executor

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// describeTimeout is long because a device describes a call only when the one before it has ended.
const describeTimeout = 2 * time.Minute

// MayHoldSecrets reports whether a tool's arguments must be withheld until its connector has described the call.
// Those of an unknown tool are, since it may be a misspelling of one that takes a password.
func MayHoldSecrets(t fleet.Tool) bool { return t.ID == "" || t.Describable }

// describe asks the connector what a call would do, and takes the secrets that it marks out of the arguments.
func (e *Executor) describe(ctx context.Context, w *work) (protocol.Description, error) {
	if !w.tool.Describable {
		return protocol.Description{}, nil
	}
	d, err := e.askToDescribe(ctx, w)
	if err != nil {
		return d, err
	}
	if len(d.Arguments) > 0 && string(d.Arguments) != "null" {
		shown := jsontext.Value(d.Arguments)
		if shown.Kind() != '{' || shown.Compact() != nil {
			return d, core.WireError(protocol.CodeToolFailed, "call.description_unreadable")
		}
		secrets := redact.Between(w.Arguments, json.RawMessage(shown), d.Spellings...)
		if len(secrets) > 0 || redact.HasPlaceholder(json.RawMessage(shown)) {
			w.Sealed = &core.Sealed{Arguments: w.Arguments, Secrets: secrets}
			w.Arguments = json.RawMessage(shown)
			d.Summary = secrets.Text(d.Summary)
		}
	}
	w.described = true
	return d, nil
}

// askToDescribe waits for a connector that is restarting or busy, as a call that has not been sent does.
func (e *Executor) askToDescribe(caller context.Context, w *work) (protocol.Description, error) {
	ctx, release := e.supervise(caller, w.Call, false)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	giveUp := time.Now().Add(unsentPatience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		d, again, err := e.tryToDescribe(ctx, w)
		switch {
		case err == nil:
			return d, nil
		case caller.Err() != nil:
			return d, caller.Err()
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return d, core.WireError(protocol.CodeTimeout, "call.describe_too_slow")
		case ctx.Err() != nil:
			return d, call.ErrCanceled
		case !again || time.Now().After(giveUp):
			return d, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// tryToDescribe fails with a *protocol.Error, and says whether another try could succeed.
func (e *Executor) tryToDescribe(ctx context.Context, w *work) (d protocol.Description, again bool, err error) {
	ch, err := e.fleet.Open(ctx, w.connection, linkWait)
	if errors.Is(err, fleet.ErrForgotten) || core.IsNotFound(err) {
		return d, false, protocol.Errorf(protocol.CodeNotAuthenticated, "%v", err)
	}
	if err != nil {
		return d, true, e.fleet.OfflineError(w.ConnectorID)
	}
	d, err = ch.Link.Describe(ctx, ch.ID, w.Resource, protocol.Invoke{
		ToolID:    w.tool.RemoteID,
		Arguments: w.Arguments,
		Context:   protocol.CallContext{SessionID: string(w.SessionID)},
	})
	refusal, answered := errors.AsType[*protocol.Error](err)
	switch {
	case err == nil:
		return d, false, nil
	case !answered:
		return d, true, e.fleet.OfflineError(w.ConnectorID)
	case refusal.Code == protocol.CodeChannelNotOpen:
		ch.Reset()
		return d, true, refusal
	}
	return d, refusal.Retryable && refusal.Code == protocol.CodeBusy, refusal
}
