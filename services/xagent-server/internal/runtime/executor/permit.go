package executor

import (
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

func verdictOn(ctx context.Context, r storage.Reader, w *work) (core.Verdict, error) {
	rules, err := r.Rules(ctx, w.UserID)
	if err != nil {
		return core.Verdict{}, err
	}
	q := core.Question{
		User:      w.user,
		Tool:      w.ToolID,
		Connector: w.ConnectorID,
		Effect:    w.Effect,
		Resource:  w.Resource,
		InSession: w.SessionID != "",
	}
	if !q.InSession || w.user.Disabled {
		return core.Evaluate(rules, q), nil
	}
	s, err := r.Session(ctx, w.UserID, w.SessionID)
	if core.IsNotFound(err) || s.Stopping {
		return core.Verdict{}, call.ErrCanceled
	}
	if err != nil {
		return core.Verdict{}, err
	}
	grants, err := r.Grants(ctx, w.UserID, w.SessionID)
	if err != nil {
		return core.Verdict{}, err
	}
	q.Shared = s.Shared
	q.Granted = slices.ContainsFunc(grants, func(g core.Grant) bool {
		return g.ToolID == w.ToolID && g.ConnectorID == w.ConnectorID && g.Resource == w.Resource
	})
	return core.Evaluate(rules, q), nil
}

func deny(w *work, why string) {
	if w.ApprovalID != "" {
		w.DecidedBy = core.DecidedByPolicy // and not the person who approved it
	}
	w.Decision = "denied"
	w.Fail(core.CallDenied, core.CodeDenied, why)
}

// reload finds the tool and the connection of a recorded call, and ends the call if either is gone.
func (e *Executor) reload(ctx context.Context, w *work) error {
	err := e.locate(ctx, e.store.Reader, w)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		fail(w, refusal, w.SentAt > 0)
		return nil
	}
	if err == nil && w.SentAt == 0 {
		w.Effect = w.tool.Effect
	}
	return err
}

// recheck gives policy another say before an attempt, and ends the call if it may no longer run.
// A call that may have run already cannot be called denied.
func (e *Executor) recheck(ctx context.Context, w *work, mayHaveRun bool) error {
	ctx = context.WithoutCancel(ctx)
	permitted, err := stillPermitted(ctx, e.store.Cached(ctx), w)
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case refused:
		fail(w, refusal, mayHaveRun)
	case err != nil || permitted:
		return err
	case mayHaveRun && w.Effect != protocol.EffectRead:
		fail(w, errContactLost, true)
	default:
		deny(w, texts.English("call.policy_changed"))
	}
	return nil
}

func stillPermitted(ctx context.Context, r storage.Reader, w *work) (bool, error) {
	user, err := r.User(ctx, w.UserID)
	if err != nil {
		return false, err
	}
	w.user = user
	v, err := verdictOn(ctx, r, w)
	if err != nil {
		return false, err
	}
	if v.Action == core.Ask && w.ApprovalID != "" {
		return approvalHolds(ctx, r, w.ApprovalID, v.Approver)
	}
	return v.Action == core.Allow, nil
}

// approvalHolds reports whether the person who approved a call could approve it now.
func approvalHolds(ctx context.Context, r storage.Reader, approvalID core.ApprovalID, needed core.Approver) (bool, error) {
	a, err := r.AnyApproval(ctx, approvalID)
	if err != nil || a.Status != core.ApprovalApproved {
		return false, err
	}
	decider, err := r.User(ctx, a.DecidedByID)
	if err != nil {
		return false, err
	}
	// The owner's own yes is the least that policy can ask, so any stricter approval covers it.
	if needed == core.ByOwner {
		return !decider.Disabled, nil
	}
	reviewer, err := r.Reviewer(ctx, decider)
	if err != nil {
		return false, err
	}
	a.Approver = needed
	return reviewer.MayApprove(a), nil
}
