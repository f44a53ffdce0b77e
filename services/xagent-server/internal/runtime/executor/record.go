package executor

import (
	"cmp"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxPending bounds the approvals that one user's calls wait for.
const maxPending = 5000

// record stores a new call, or replaces it with the earlier one that it repeats.
func record(tx *storage.Tx, w *work, approval *core.Approval, epoch int64) error {
	w.Fingerprint = fingerprint(w.Call)
	if earlier, err := repeated(tx, w.Call, approval != nil); !core.IsNotFound(err) {
		w.Call = earlier
		return err
	}
	if w.SessionID != "" {
		s, err := tx.AnySession(w.SessionID)
		if err != nil {
			return err
		}
		if s.Epoch != epoch {
			return core.Errorf(core.Conflict, "the turn has lost its lease")
		}
		if s.Stopping && !w.Status.Final() {
			w.ApprovalID = ""
			fail(w, errCanceled, false)
		}
	}
	if w.Status == core.CallWaiting {
		pending, err := tx.CountApprovalsAskedBy(w.UserID)
		if err != nil || pending < maxPending {
			return errors.Join(err, tx.SaveApproval(*approval), tx.SaveCall(w.Call))
		}
		w.ApprovalID = ""
		fail(w, protocol.Busyf("%d of your calls already wait for approval", maxPending), false)
	}
	if w.Status.Final() {
		if w.ErrorCode == core.CodeConnectorOffline || w.ErrorCode == protocol.CodeBusy {
			w.IdempotencyKey = "" // nothing was tried, so the key stays free for a retry
		}
		return finish(tx, &w.Call)
	}
	if w.SessionID == "" {
		w.LeaseUntil = core.In(storage.LeaseTime)
	}
	return tx.SaveCall(w.Call)
}

// repeated finds the call that c repeats: by its id, by its idempotency key, or, from MCP, by waiting for the same approval.
func repeated(tx *storage.Tx, c core.Call, asks bool) (core.Call, error) {
	switch {
	case c.IdempotencyKey != "":
		earlier, err := tx.CallByKey(c.UserID, c.IdempotencyKey)
		if err == nil && earlier.Fingerprint != c.Fingerprint {
			err = core.Errorf(core.Conflict, "this idempotency key was already used for a different call")
		}
		return earlier, err
	case asks && c.Source == core.SourceMCP:
		return tx.OpenCallLike(c)
	}
	return tx.AnyCall(c.ID)
}

// finish commits a call's outcome together with its audit row.
func finish(tx *storage.Tx, c *core.Call) error {
	u, err := tx.User(c.UserID)
	if err != nil {
		return err
	}
	c.FinishedAt, c.LeaseUntil = core.Now(), 0
	return errors.Join(tx.SaveCall(*c), audit(tx, *c, u.Username))
}

func audit(tx *storage.Tx, c core.Call, username string) error {
	e := core.AuditEntry{At: c.FinishedAt, UserID: c.UserID, Username: username, Action: core.ActionCall, Subject: c.ToolID, Connector: c.ConnectorID,
		Resource: c.Resource, Source: c.Source, CallID: c.ID, Detail: string(c.Arguments), Decision: c.Decision, DecidedBy: c.DecidedBy, Outcome: string(c.ErrorCode)}
	if c.SentAt > 0 || c.ApprovalID == "" { // the wait for a person is not the call's time
		e.Millis = c.FinishedAt - cmp.Or(c.SentAt, c.CreatedAt)
	}
	return tx.Audit(e)
}

// Decide applies a person's decision, and lets the call go on. It changes nothing if it returns a *core.Error.
func Decide(tx *storage.Tx, by core.User, approvalID string, approve, forSession bool) (core.Approval, error) {
	a, err := tx.Approval(by, approvalID)
	switch {
	case err != nil:
		return a, err
	case a.Status != core.ApprovalPending:
		return a, core.Errorf(core.Conflict, "this approval is already %s", a.Status)
	case a.ExpiresAt < core.Now():
		return a, core.Errorf(core.Conflict, "this approval is already %s", core.ApprovalExpired)
	case approve && !a.MayApprove(by) && a.Approver == core.ByAdmin:
		return a, core.Errorf(core.Forbidden, "an admin must approve this call")
	case approve && !a.MayApprove(by):
		return a, core.Errorf(core.Forbidden, "a second person must approve this call")
	case approve && forSession && !a.Grantable:
		return a, core.Errorf(core.Forbidden, "this call can be approved only once, not for the session")
	}
	a.Status, a.DecidedByID, a.DecidedBy = core.ApprovalRejected, by.ID, by.Username
	entry := core.AuditEntry{UserID: by.ID, Username: by.Username, Action: "approval.decide", Subject: a.ToolID, Connector: a.ConnectorID,
		Resource: a.Resource, Source: a.Source, CallID: a.CallID, DecidedBy: by.Username}
	if approve {
		if a.Status = core.ApprovalApproved; forSession {
			entry.Detail = "granted for the session"
			err = tx.AddGrant(core.Grant{ID: protocol.NewID("grant"), UserID: a.UserID, SessionID: a.SessionID, ToolID: a.ToolID,
				ConnectorID: a.ConnectorID, Resource: a.Resource, CreatedAt: core.Now()})
		}
	}
	entry.Decision = a.Status
	return a, errors.Join(err, tx.Audit(entry), settle(tx, a))
}

// Withdraw ends a pending approval without a person: it has expired, or is canceled.
func Withdraw(tx *storage.Tx, a core.Approval, status string) error {
	a.Status = status
	return settle(tx, a)
}

// settle carries an approval's end to its call, and wakes whatever waits for that.
func settle(tx *storage.Tx, a core.Approval) error {
	c, err := tx.AnyCall(a.CallID)
	if err != nil {
		return err
	}
	c.Decision, c.DecidedBy = a.Status, a.DecidedBy
	switch a.Status {
	case core.ApprovalApproved:
		if c.Status = core.CallRunning; c.SessionID == "" {
			err = tx.QueueCall(&c)
		}
	case core.ApprovalRejected:
		c.Fail(core.CallDenied, core.CodeRejected, "a person rejected this call, so it did not run")
	case core.ApprovalExpired:
		c.Fail(core.CallDenied, core.CodeApprovalExpired, "nobody decided within 24 hours, so this call did not run")
	default:
		c.Fail(core.CallDenied, errCanceled.Code, errCanceled.Message)
	}
	if c.Status.Final() {
		err = finish(tx, &c)
	} else {
		err = errors.Join(err, tx.SaveCall(c))
	}
	if err := errors.Join(err, tx.SaveApproval(a)); err != nil || a.SessionID == "" {
		return err
	}
	s, err := tx.AnySession(a.SessionID)
	if err != nil || s.State != core.StateWaiting {
		return err // a turn that is still running looks at the call before it begins to wait
	}
	if err := tx.QueueSession(&s); err != nil {
		return err
	}
	return tx.SaveSession(s)
}
