package executor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxPending bounds the approvals that one user's calls wait for.
const maxPending = 5000

// record stores a new call, or replaces it with the earlier one that it repeats.
func (e *Executor) record(ctx context.Context, tx *storage.Tx, w *work, approval *core.Approval, epoch int64) error {
	plain := fingerprint(w.ToolID, w.realArguments())
	keyed := e.store.Sealer().Digest([]byte(plain))
	w.Fingerprint = plain
	if w.Sealed != nil {
		w.Fingerprint = keyed
	}
	earlier, err := repeated(ctx, tx, w.Call, approval != nil)
	if !core.IsNotFound(err) {
		// The same arguments may have been hidden then and not now, or the other way round.
		if err == nil && w.IdempotencyKey != "" && earlier.Fingerprint != plain && earlier.Fingerprint != keyed {
			return core.NewError(core.Conflict, "call.idempotency_key_reused")
		}
		w.Call = earlier
		return err
	}
	if w.SessionID != "" {
		s, err := tx.AnySession(ctx, w.SessionID)
		if err != nil {
			return err
		}
		if s.Epoch != epoch {
			return core.NewError(core.Conflict, "session.lease_lost")
		}
		if s.Stopping && !w.Status.Final() {
			w.ApprovalID = ""
			fail(w, errCanceled, false)
		}
	}
	if err := showInSession(ctx, tx, w); err != nil {
		return err
	}
	if w.Status == core.CallWaiting {
		pending, err := tx.CountApprovalsAskedBy(ctx, w.UserID)
		if err != nil || pending < maxPending {
			return errors.Join(err, tx.SaveApproval(ctx, *approval), tx.SaveCall(ctx, w.Call))
		}
		w.ApprovalID = ""
		fail(w, protocol.Busyf("%s", texts.English("call.too_many_pending", maxPending)), false)
	}
	if w.Status.Final() {
		if w.ErrorCode == core.CodeConnectorOffline || w.ErrorCode == protocol.CodeBusy {
			w.IdempotencyKey = "" // nothing was tried, so the key stays free for a retry
		}
		return finish(ctx, tx, &w.Call)
	}
	if w.SessionID == "" {
		w.LeaseUntil = tx.Clock.In(storage.LeaseTime)
	}
	return tx.SaveCall(ctx, w.Call)
}

// repeated finds the call that c repeats: by its id, by its idempotency key, or, from MCP, by waiting for the same approval.
func repeated(ctx context.Context, tx *storage.Tx, c core.Call, asks bool) (core.Call, error) {
	switch {
	case c.IdempotencyKey != "":
		return tx.CallByKey(ctx, c.UserID, c.IdempotencyKey)
	case asks && c.Source == core.SourceMCP:
		return tx.OpenCallLike(ctx, c)
	}
	return tx.AnyCall(ctx, c.ID)
}

// fingerprint is the same for calls that differ only in member order and spacing.
func fingerprint(toolID string, arguments json.RawMessage) string {
	var value any
	dec := json.NewDecoder(bytes.NewReader(arguments))
	dec.UseNumber()
	_ = dec.Decode(&value) // they were checked
	canonical, _ := json.Marshal([]any{toolID, value})
	return fmt.Sprintf("%x", sha256.Sum256(canonical))
}

// finish commits a call's outcome together with its audit row.
func finish(ctx context.Context, tx *storage.Tx, c *core.Call) error {
	u, err := tx.User(ctx, c.UserID)
	if err != nil {
		return err
	}
	c.FinishedAt, c.LeaseUntil = tx.Clock.Now(), 0
	return errors.Join(tx.SaveCall(ctx, *c), audit(ctx, tx, *c, u.Username))
}

func audit(ctx context.Context, tx *storage.Tx, c core.Call, username string) error {
	e := core.AuditEntry{At: c.FinishedAt, UserID: c.UserID, Username: username, Action: core.ActionCall, Subject: c.ToolID, Connector: c.ConnectorID,
		Resource: c.Resource, Source: c.Source, CallID: c.ID, Detail: string(c.Arguments), Decision: c.Decision, DecidedBy: c.DecidedBy, Outcome: string(c.ErrorCode)}
	if c.Effect == protocol.EffectExec && core.SetbackOf(c.Result) != (core.Setback{}) {
		e.Outcome = core.OutcomeCommandFailed
	}
	if c.SentAt > 0 || c.ApprovalID == "" { // the wait for a person is not the call's time
		e.Millis = c.FinishedAt - cmp.Or(c.SentAt, c.CreatedAt)
	}
	return tx.Audit(ctx, e)
}
