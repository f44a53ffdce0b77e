package executor

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// verdictOn asks policy about a call. It fails with call.ErrCanceled if the call's turn is being stopped.
func verdictOn(ctx context.Context, r storage.Reader, w *work) (core.Verdict, error) {
	rules, err := r.Rules(ctx, w.UserID)
	if err != nil {
		return core.Verdict{}, err
	}
	question := core.Question{
		User:          w.user,
		Tool:          w.tool.ID,
		DeclaredFirst: w.tool.DeclaredFirst,
		Connector:     w.ConnectorID,
		Effect:        w.Effect,
		Resource:      w.Resource,
		InSession:     w.SessionID != "",
	}
	if !question.InSession || w.user.Disabled {
		return core.Evaluate(rules, question), nil
	}
	session, err := r.Session(ctx, w.UserID, w.SessionID)
	if core.IsNotFound(err) || session.Stopping {
		return core.Verdict{}, call.ErrCanceled
	}
	if err != nil {
		return core.Verdict{}, err
	}
	grants, err := r.Grants(ctx, w.UserID, w.SessionID)
	if err != nil {
		return core.Verdict{}, err
	}
	question.Shared = session.Shared
	question.Granted = slices.ContainsFunc(grants, func(g core.Grant) bool {
		sameTool := g.ToolID == w.tool.ID || g.ToolID == w.tool.RemoteID // it may have been renamed since
		return sameTool && g.ConnectorID == w.ConnectorID && g.Resource == w.Resource
	})
	return core.Evaluate(rules, question), nil
}

// recheck gives policy another say before an attempt, and ends the call if it may no longer run.
func (e *Executor) recheck(ctx context.Context, w *work) error {
	ctx = context.WithoutCancel(ctx) // a call that was stopped needs its outcome too
	permitted, err := stillPermitted(ctx, e.store.Cached(ctx), w)
	switch {
	case err != nil:
		return w.giveUpIfRefused(err)
	case permitted:
		return nil
	case w.inDoubt(): // so it cannot be called denied
		w.fail(errContactLost)
	default:
		w.deny("call.policy_changed")
	}
	return nil
}

func stillPermitted(ctx context.Context, r storage.Reader, w *work) (bool, error) {
	user, err := r.User(ctx, w.UserID)
	if err != nil {
		return false, err
	}
	w.user = user
	verdict, err := verdictOn(ctx, r, w)
	if err != nil {
		return false, err
	}
	if verdict.Action == core.Ask && w.ApprovalID != "" {
		return approvalHolds(ctx, r, w.ApprovalID, verdict.Approver)
	}
	return verdict.Action == core.Allow, nil
}

// approvalHolds reports whether the person who approved a call could approve it now.
func approvalHolds(ctx context.Context, r storage.Reader, id core.ApprovalID, needed core.Approver) (bool, error) {
	a, err := r.AnyApproval(ctx, id)
	if err != nil {
		return false, err
	}
	if a.Status != core.ApprovalApproved {
		return false, nil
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
