package change

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Forecast is what a call would do.
type Forecast struct {
	Preview *protocol.Preview
	Guard   string
	// InScope says that a grant for this kind of statement may cover the call.
	InScope bool
}

// Preview foresees the call's statements in one read-only transaction. Its error means that the call cannot run.
func (c Call) Preview(ctx context.Context) (Forecast, error) {
	s, err := c.Driver.Begin(ctx, false)
	if err != nil {
		return Forecast{}, err
	}
	defer s.Close()
	statements, err := c.parse(s)
	if err != nil {
		return Forecast{}, err
	}
	limited, cancel := context.WithTimeout(ctx, previewTime)
	defer cancel()
	f := c.newForesight(s, false)
	f.inList = len(statements) > 1
	plans := make([]*plan, len(statements))
	reasons := make([]error, len(statements))
	schemaMayDiffer := false
	for i, statement := range statements {
		plans[i], err = c.previewOne(limited, f, i, statement, schemaMayDiffer)
		if errors.Is(err, context.DeadlineExceeded) {
			err = cannotForesee("unavailable.too_slow")
		}
		if err != nil && !isUnforeseen(err) {
			return Forecast{}, c.numberedError(i, Refusal(err))
		}
		reasons[i] = err
		f.note(plans[i], err)
		schemaMayDiffer = schemaMayDiffer || !statement.ChangesRows() && (err != nil || plans[i].wholeTables)
	}
	return c.forecast(f, plans, reasons), nil
}

func (c Call) previewOne(
	ctx context.Context, f *foresight, i int, s sqltext.Statement, schemaMayDiffer bool,
) (*plan, error) {
	if err := ctx.Err(); err != nil {
		return newPlan(s), err
	}
	if !schemaMayDiffer {
		if err := f.Check(ctx, c.request(i)); err != nil {
			return newPlan(s), err
		}
	}
	p, err := f.foresee(ctx, s)
	if driver.HasKind(err, driver.BadValue) && p.target != nil && f.hasChanged(p.target) {
		return p, errDependent // the value may be a good one by then
	}
	if err != nil {
		return p, err
	}
	own, _ := p.counts()
	if most := c.Statements[i].MaxAffected; most != nil && own > int64(*most) {
		return p, refuse("refusal.too_many_rows", own, *most)
	}
	return p, nil
}

// forecast puts together the plans of a call. Reasons says, for each statement that has none, why.
func (c Call) forecast(f *foresight, plans []*plan, reasons []error) Forecast {
	preview := c.draw(f, plans)
	g := guard{digests: make([]string, len(plans))}
	var unavailable []string
	for i, p := range plans {
		if reasons[i] != nil {
			unavailable = append(unavailable, c.numbered(i, c.hide(reasons[i].Error())))
			continue
		}
		g.digests[i] = c.digest(p)
	}
	if unavailable != nil {
		preview.Unavailable = strings.Join(unavailable, "; ")
		preview.RowsAffected = nil
		preview.RowsInAll = nil
		preview.NoUndo = english("undo.unforeseen")
	}
	for _, p := range plans {
		preview.NoUndo = cmp.Or(p.noUndo, preview.NoUndo)
	}
	inScope := preview.NoUndo == "" && withinScope(plans)
	preview.NoUndo = cmp.Or(preview.NoUndo, c.whyNoRecord(f))
	preview.Undoable = preview.NoUndo == ""
	g.undoable = preview.Undoable
	out := Forecast{Preview: preview, InScope: inScope && (preview.Undoable || f.keptRows == 0)}
	if len(unavailable) < len(plans) {
		out.Guard = g.String()
		preview.GuardOptional = true
	}
	return out
}

// withinScope reports a change that is small, and all of which is known.
func withinScope(plans []*plan) bool {
	var rows int64
	for _, p := range plans {
		_, all := p.counts()
		rows += all
	}
	return rows <= ScopeRows && !slices.ContainsFunc(plans, func(p *plan) bool { return !p.isCounted() })
}

// recordOverhead is room for the names of a record's tables and columns.
const recordOverhead = 64 << 10

// whyNoRecord says why the rows that a call changes would not be kept, or is empty.
func (c Call) whyNoRecord(f *foresight) string {
	if f.keptRows == 0 {
		return english("undo.nothing")
	}
	return whyNoRoom(c.Undos.Room(f.keptBytes + recordOverhead))
}

func whyNoRoom(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, tool.ErrUndoTooLarge):
		return english("undo.too_large", maxKeptRows, maxKeptBytes>>20)
	}
	return english("undo.no_room")
}

// Check says why a read would not run, without running it. A database that is slow to tell is given the benefit.
func Check(ctx context.Context, d driver.Driver, r driver.Request) error {
	s, err := d.Begin(ctx, false)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := r.Check(s.Dialect()); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, previewTime)
	defer cancel()
	if err := s.Check(limited, r); !errors.Is(err, context.DeadlineExceeded) {
		return Refusal(err)
	}
	return nil
}
