package change

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxUniqueChecks bounds the rows whose keys a preview looks up. The database finds any duplicate in the end.
const maxUniqueChecks = 1000

// checkUnique refuses a plain INSERT of a key that the table has already.
func (f *foresight) checkUnique(ctx context.Context, p *plan, e *effect) error {
	t := e.table
	// A deferred key may be put right by a later statement, and a trigger may make room.
	if f.writes || f.hasChanged(t) || p.sideEffects || t.Partial || f.inList && f.engine == sqltext.PostgreSQL {
		return nil
	}
	for _, places := range t.Uniques {
		if slices.ContainsFunc(places, func(place int) bool { return t.Fields[place].Unreadable }) {
			continue
		}
		var keys [][]driver.Value
		for _, r := range e.rows[:min(len(e.rows), maxUniqueChecks)] {
			if key := pick(r.after, places); isWhole(key) {
				keys = append(keys, key)
			}
		}
		for _, batch := range batches(keys, batchCells, itself) {
			if err := f.refuseTaken(ctx, t, places, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseTaken goes by exact values, because an index may tell apart what the column's own collation does not.
func (f *foresight) refuseTaken(ctx context.Context, t *driver.Shape, places []int, keys [][]driver.Value) error {
	columns := f.columns(ownRef, t, places)
	list := make([]sqltext.Fragment, len(places))
	for i, place := range places {
		list[i] = f.Exact(&t.Fields[place], columns[i])
	}
	query := sqltext.Format("SELECT %s FROM %s AS %s WHERE %s",
		commas(list), tableSQL(t), ownRef, f.among(columns, t, places, keys))
	return f.read(ctx, query, func(found []driver.Value) error {
		if slices.ContainsFunc(keys, func(key []driver.Value) bool { return slices.Equal(key, found) }) {
			return refuse("refusal.duplicate", t.Label, commas(f.columns("", t, places)).String())
		}
		return nil
	})
}
