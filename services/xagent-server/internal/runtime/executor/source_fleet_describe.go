package executor

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// describeTimeout is long because a device describes a call only when the one before it has ended.
const describeTimeout = 2 * time.Minute

func (s fleetSource) describe(caller context.Context, w *work, how depth) (protocol.Description, error) {
	if !w.tool.Describable {
		return protocol.Description{}, nil
	}
	ctx, release := untilStopped(caller, s.store, w)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()

	description, err := s.describePatiently(ctx, w, how)
	switch {
	case err == nil:
		return description, nil
	case caller.Err() != nil:
		err = caller.Err()
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = core.WireError(protocol.CodeTimeout, "call.describe_too_slow")
	case ctx.Err() != nil:
		err = call.ErrCanceled
	}
	return protocol.Description{}, err
}

// describePatiently waits for a connector that is restarting or busy, as a call that has not been sent does.
func (s fleetSource) describePatiently(ctx context.Context, w *work, how depth) (protocol.Description, error) {
	waiting := startWaiting(s.store.Clock)
	for {
		description, err := s.describeOnce(ctx, w, how)
		again, mayPass := errors.AsType[*tryAgain](err)
		if !mayPass {
			return description, err
		}
		if !waiting.pause(ctx, shortPatience) {
			return protocol.Description{}, again.why
		}
	}
}

func (s fleetSource) describeOnce(ctx context.Context, w *work, how depth) (protocol.Description, error) {
	ch, err := s.open(ctx, w)
	if err != nil {
		return protocol.Description{}, err
	}
	arguments := w.RealArguments()
	// Only a tool that has previews needs the call's file before it runs.
	uploads := how == fully && w.tool.PreviewReadsAs != "" && w.named.file != ""
	if uploads {
		arguments, err = s.uploadArgument(ctx, w, ch)
		if err != nil {
			return protocol.Description{}, err
		}
	}
	arguments, err = withOwnKey(w, arguments)
	if err != nil {
		return protocol.Description{}, err
	}
	description, err := ch.Link.Describe(ctx, ch.ID, w.ownKey(), protocol.Invoke{
		ToolID:    w.tool.RemoteID,
		Arguments: arguments,
		Context:   protocol.CallContext{SessionID: string(w.SessionID), Brief: how == briefly},
	})
	if err != nil {
		return protocol.Description{}, s.classify(err, w, ch)
	}
	description.Arguments = withKeyAsNamed(w, description.Arguments)
	if uploads && jsontext.Value(description.Arguments).Kind() == '{' {
		// Otherwise the file's id would count as a secret that the connector has hidden.
		description.Arguments, err = withMember(description.Arguments, protocol.ArgFileRef, w.named.file)
	}
	return description, err
}
