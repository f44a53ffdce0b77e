package session

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Stop ends the running turn, as /stop does. Messages that wait keep their turns.
func (svc *Service) Stop(ctx context.Context, u core.User, id core.SessionID) error {
	return svc.change(ctx, u, id, func(ctx context.Context, tx *storage.Tx, _ core.Session) error {
		return Stop(ctx, tx, id)
	})
}

// StopTurn is Stop for one turn. It does nothing once that has ended, so a late click spares the next one.
func (svc *Service) StopTurn(ctx context.Context, u core.User, id core.SessionID, number int64) error {
	return svc.change(ctx, u, id, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Turn != number {
			return nil
		}
		return Stop(ctx, tx, id)
	})
}

// Stop ends a session's present turn, on whichever replica it runs, and withdraws its approvals.
// That includes those that were given, if their calls have not been sent.
func Stop(ctx context.Context, tx *storage.Tx, id core.SessionID) error {
	s, err := tx.AnySession(ctx, id)
	if err != nil || s.State == core.StateIdle {
		return err
	}
	s.Stopping = true
	if err := tx.SaveSession(ctx, s); err != nil {
		return err
	}
	pending, err := tx.SessionApprovals(ctx, s.ID)
	if err != nil {
		return err
	}
	for _, a := range pending {
		if err := approval.Withdraw(ctx, tx, a, core.ApprovalCanceled); err != nil {
			return err
		}
	}
	unsent, err := tx.UnsentCallsOfSession(ctx, s.ID)
	if err != nil {
		return err
	}
	for _, c := range unsent {
		if err := approval.TakeBack(ctx, tx, c.ApprovalID, call.ErrCanceled); err != nil {
			return err
		}
	}
	return nil
}
