package call

import (
	"cmp"
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// ErrCanceled is the outcome of a call that was stopped or withdrawn.
var ErrCanceled = core.WireError(protocol.CodeCanceled, "call.canceled")

// Finish commits a call's outcome together with its audit row.
func Finish(ctx context.Context, tx *storage.Tx, c *core.Call) error {
	u, err := tx.User(ctx, c.UserID)
	if err != nil {
		return err
	}
	c.FinishedAt, c.LeaseUntil = tx.Clock.Now(), 0
	return errors.Join(tx.SaveCall(ctx, *c), tx.Audit(ctx, AuditEntry(*c, u.Username)))
}

// AuditEntry is the audit row of a call that has ended.
func AuditEntry(c core.Call, username string) core.AuditEntry {
	e := core.AuditEntry{At: c.FinishedAt, UserID: c.UserID, Username: username, Action: core.ActionCall, Subject: c.ToolID, Connector: c.ConnectorID,
		Resource: c.Resource, Source: c.Source, CallID: c.ID, Detail: string(c.Arguments), Decision: c.Decision, DecidedBy: c.DecidedBy, Outcome: string(c.ErrorCode)}
	if c.Effect == protocol.EffectExec && core.SetbackOf(c.Result) != (core.Setback{}) {
		e.Outcome = core.OutcomeCommandFailed
	}
	if c.SentAt > 0 || c.ApprovalID == "" { // the wait for a person is not the call's time
		e.Millis = c.FinishedAt - cmp.Or(c.SentAt, c.CreatedAt)
	}
	return e
}
