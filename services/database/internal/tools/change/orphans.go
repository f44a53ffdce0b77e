package change

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// checkOrphans promises no undo for a change to rows that refer to a missing parent, as those of a SQLite file
// may. Their foreign key would not let them back in.
func (f *foresight) checkOrphans(ctx context.Context, p *plan) error {
	for _, e := range p.effects {
		for _, orphans := range e.table.Orphans {
			moves := slices.ContainsFunc(orphans.Places, func(place int) bool { return e.assigned[place] })
			leaves := e.event == driver.OnDelete || e.event == driver.OnUpdate && moves
			if !leaves || p.large || p.noUndo != "" || e.table.Key == nil {
				continue
			}
			if err := f.findOrphans(ctx, p, e, orphans.Condition); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *foresight) findOrphans(ctx context.Context, p *plan, e *effect, condition string) error {
	t := e.table
	for _, batch := range batches(e.rows, batchCells, func(r *row) []driver.Value { return pick(r.before, t.Key) }) {
		query := sqltext.Format("SELECT 1 FROM %s WHERE %s AND %s LIMIT 1", tableSQL(t), f.hasKey(t, batch), condition)
		err := f.Query(ctx, query, func([]driver.Value) error {
			p.forbidUndo("undo.orphans", t.Label)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
