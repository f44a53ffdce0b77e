package executor

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

// overlapsEarlier reports whether a call that is asked ahead shows what an earlier call of its answer is about to
// change. Its guard would then void the approval, so it is better asked in its turn.
func (e *Executor) overlapsEarlier(ctx context.Context, w *work) (bool, error) {
	if w.Guard == "" || w.approval.Preview == nil {
		return false, nil
	}
	// An asker who gets no preview must not learn of the data from which calls are asked together.
	asker, err := e.store.Reviewer(ctx, w.user)
	if err != nil || !asker.MaySeePreview(*w.approval) {
		return false, err
	}
	asked, err := e.store.AskedCallsOfSession(ctx, w.SessionID)
	if err != nil {
		return false, err
	}
	for _, earlier := range asked {
		if call.TargetOf(earlier) != call.TargetOf(w.Call) || earlier.Effect == protocol.EffectRead {
			continue
		}
		a, err := e.store.AnyApproval(ctx, earlier.ApprovalID)
		if err != nil {
			return false, err
		}
		shown, err := e.store.AnyPreview(ctx, a.ID)
		if err != nil {
			return false, err
		}
		if shown != nil && asker.MaySeePreview(a) && overlap(shown, w.approval.Preview, earlier.Guard == w.Guard) {
			return true, nil
		}
	}
	return false, nil
}

// overlap compares the rows of two previews. Where there are none, as for a file, one guard means one thing.
func overlap(earlier, later *protocol.Preview, sameGuard bool) bool {
	if len(later.Tables) == 0 {
		return sameGuard
	}
	for _, first := range earlier.Tables {
		for _, second := range later.Tables {
			if mayShareRows(first, second) {
				return true
			}
		}
	}
	return false
}

func mayShareRows(earlier, later protocol.PreviewTable) bool {
	switch {
	case earlier.Name != later.Name, earlier.Count == 0, later.Change == protocol.ChangeInsert:
		return false
	case later.Count == 0:
		return true // it is probably meant for the rows that the earlier call leaves
	case earlier.Change == protocol.ChangeInsert:
		return false
	case !showsEveryRow(earlier), !showsEveryRow(later):
		return true
	}
	for _, first := range earlier.Rows {
		for _, second := range later.Rows {
			if slices.Equal(first.Before, second.Before) { // both were read before either ran
				return true
			}
		}
	}
	return false
}

func showsEveryRow(table protocol.PreviewTable) bool { return int64(len(table.Rows)) == table.Count }
