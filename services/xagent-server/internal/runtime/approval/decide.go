package approval

import (
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// alreadyDecided says why an approval takes no more decisions.
var alreadyDecided = map[string]locale.Code{
	core.ApprovalApproved: "approval.already_approved",
	core.ApprovalRejected: "approval.already_rejected",
	core.ApprovalExpired:  "approval.already_expired",
	core.ApprovalCanceled: "approval.already_canceled",
}

// Decide applies a person's decision, and lets the call go on. It changes nothing if it returns a *core.Error.
func Decide(ctx context.Context, tx *storage.Tx, by core.User, approvalID core.ApprovalID, approve, forSession bool) (core.Approval, error) {
	a, err := tx.Approval(ctx, by, approvalID)
	switch {
	case err != nil:
		return a, err
	case a.Status != core.ApprovalPending:
		return a, core.NewError(core.Conflict, alreadyDecided[a.Status])
	case a.ExpiresAt < tx.Clock.Now():
		return a, core.NewError(core.Conflict, "approval.already_expired")
	case approve && !a.MayApprove(by) && a.Approver == core.ByAdmin:
		return a, core.NewError(core.Forbidden, "approval.needs_admin")
	case approve && !a.MayApprove(by):
		return a, core.NewError(core.Forbidden, "approval.needs_second_person")
	case approve && forSession && !a.Grantable:
		return a, core.NewError(core.Forbidden, "approval.not_grantable")
	}
	a.Status, a.DecidedByID, a.DecidedBy = core.ApprovalRejected, by.ID, by.Username
	a.DecidedAt = tx.Clock.Now()
	entry := core.AuditEntry{UserID: by.ID, Username: by.Username, Action: "approval.decide", Subject: a.ToolID, Connector: a.ConnectorID,
		Resource: a.Resource, Source: a.Source, CallID: a.CallID, DecidedBy: by.Username}
	if approve {
		if a.Status = core.ApprovalApproved; forSession {
			entry.Detail = "granted for the session"
			err = tx.AddGrant(ctx, core.Grant{ID: core.NewGrantID(), UserID: a.UserID, SessionID: a.SessionID, ToolID: a.ToolID,
				ConnectorID: a.ConnectorID, Resource: a.Resource, CreatedAt: tx.Clock.Now()})
		}
	}
	entry.Decision = a.Status
	return a, errors.Join(err, tx.Audit(ctx, entry), settle(ctx, tx, a))
}

// Withdraw ends a pending approval without a person: it has expired, or is canceled.
func Withdraw(ctx context.Context, tx *storage.Tx, a core.Approval, status string) error {
	a.Status = status
	return settle(ctx, tx, a)
}

// settle carries an approval's end to its call, and wakes whatever waits for that.
func settle(ctx context.Context, tx *storage.Tx, a core.Approval) error {
	c, err := tx.AnyCall(ctx, a.CallID)
	if err != nil {
		return err
	}
	c.Decision, c.DecidedBy = a.Status, a.DecidedBy
	switch a.Status {
	case core.ApprovalApproved:
		if c.Status = core.CallRunning; c.SessionID == "" {
			err = tx.QueueCall(ctx, &c)
		}
	case core.ApprovalRejected:
		c.Fail(core.CallDenied, core.CodeRejected, texts.English("call.rejected"))
	case core.ApprovalExpired:
		c.Fail(core.CallDenied, core.CodeApprovalExpired, texts.English("call.approval_expired"))
	default:
		c.Fail(core.CallDenied, call.ErrCanceled.Code, call.ErrCanceled.Message)
	}
	if c.Status.Final() {
		err = call.Finish(ctx, tx, &c)
	} else {
		err = errors.Join(err, tx.SaveCall(ctx, c))
	}
	if err := errors.Join(err, tx.SaveApproval(ctx, a)); err != nil || a.SessionID == "" {
		return err
	}
	s, err := tx.AnySession(ctx, a.SessionID)
	if err != nil || s.State != core.StateWaiting {
		return err // a turn that is still running looks at the call before it begins to wait
	}
	tx.QueueSession(&s)
	return tx.SaveSession(ctx, s)
}

// WithdrawIfPending is Withdraw in a transaction of its own, for an approval that was read outside one.
func WithdrawIfPending(ctx context.Context, store *storage.Store, a core.Approval, status string) error {
	err := store.Write(ctx, storage.OnApproval(a), func(ctx context.Context, tx *storage.Tx) error {
		present, err := tx.AnyApproval(ctx, a.ID)
		if err != nil || present.Status != core.ApprovalPending {
			return err
		}
		return Withdraw(ctx, tx, present, status)
	})
	if core.IsNotFound(err) {
		return nil
	}
	return err
}
