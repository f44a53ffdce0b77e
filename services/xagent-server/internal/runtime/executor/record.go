package executor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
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
			fail(w, call.ErrCanceled, false)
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
		return call.Finish(ctx, tx, &w.Call)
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

// recordScope also covers the names under which a repeat of the call would find it.
func recordScope(c core.Call) storage.Scope {
	scope := storage.OnCall(c)
	switch {
	case c.IdempotencyKey != "":
		return scope.And(storage.OnKey(c.UserID, "call/"+c.IdempotencyKey))
	case c.Source == core.SourceMCP && c.Status == core.CallWaiting:
		return scope.And(storage.OnKey(c.UserID, "open calls/"+c.ToolID))
	}
	return scope
}
