package approval

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// checkUnguarded says why a user who may approve a call may not let it run without its guard. The call may then
// change any number of rows, so the user's yes must be enough for a call whose count is not known.
func checkUnguarded(
	ctx context.Context, r storage.Reader, by core.Reviewer, a core.Approval, preview *protocol.Preview,
) error {
	offered := guardIsOptional(preview)
	if by.ID == a.UserID && !by.MaySeePreview(a) {
		offered = a.Traits.ReportsRows // the answer must not tell them what the preview says
	}
	if !offered {
		return core.NewError(core.Forbidden, "approval.guard_needed")
	}
	asker, err := r.User(ctx, a.UserID)
	if err != nil {
		return err
	}
	rules, err := r.Rules(ctx, a.UserID)
	if err != nil {
		return err
	}
	a.Facts.Rows = nil
	verdict := core.Evaluate(rules, a.Question(asker))
	switch {
	case verdict.Action == core.Deny:
		return core.NewError(core.Forbidden, "approval.unguarded_denied")
	case verdict.Action == core.Ask && !by.Satisfies(verdict.Approver, a):
		return core.NewError(core.Forbidden, "approval.unguarded_needs_another")
	}
	return nil
}

func guardIsOptional(preview *protocol.Preview) bool { return preview != nil && preview.GuardOptional }

// unguard takes the guard and the count off an approval's call, if the user may do that.
func unguard(ctx context.Context, tx *storage.Tx, by core.User, a *core.Approval) error {
	preview, err := tx.AnyPreview(ctx, a.ID)
	if err != nil {
		return err
	}
	reviewer, err := tx.Reviewer(ctx, by)
	if err != nil {
		return err
	}
	if err := checkUnguarded(ctx, tx.Reader, reviewer, *a, preview); err != nil {
		return err
	}
	c, err := tx.AnyCall(ctx, a.CallID)
	if err != nil {
		return err
	}
	a.Unguarded = true
	a.Facts.Rows = nil
	c.Facts.Rows = nil
	if guardIsOptional(preview) {
		c.Guard = ""
	}
	return tx.SaveCall(ctx, c)
}
