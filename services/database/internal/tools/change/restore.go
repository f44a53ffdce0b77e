package change

import (
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// restore writes the rows of an undo's plan, and reads them back.
func (f *foresight) restore(ctx context.Context, p *plan) error {
	waves, ok := inWaves(p.effects)
	if !ok {
		return targetChanged("changed.no_undo", english("undo.circle"))
	}
	for _, wave := range waves {
		for _, e := range p.effects {
			var rows []*row
			for _, n := range wave {
				if n.effect == e {
					rows = append(rows, n.row)
				}
			}
			for _, statement := range f.restoring(e, rows) {
				if err := f.Restore(ctx, statement); err != nil {
					return err
				}
			}
		}
	}
	for _, e := range p.effects {
		if err := f.mendFollowers(ctx, e); err != nil {
			return err
		}
		_, err := f.readChanged(ctx, p, e, true)
		if errors.Is(err, errMismatch) {
			return targetChanged("changed.not_restored", e.table.Label)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mendFollowers writes what ON UPDATE CASCADE has not brought back by itself. A row that referred to 'abc'
// as 'ABC' has got its parent's spelling, for example.
func (f *foresight) mendFollowers(ctx context.Context, e *effect) error {
	if !e.follows {
		return nil
	}
	keys := make([][]driver.Value, len(e.rows))
	for i, r := range e.rows {
		keys[i] = pick(r.wanted, e.table.Key)
	}
	found, err := f.byKey(ctx, e.table, keys, "")
	if err != nil {
		return err
	}
	var astray []*row
	for i, r := range e.rows {
		if now := found[encode(keys[i])]; now != nil && !agree(r.after, now) {
			astray = append(astray, &row{before: now, wanted: r.wanted})
		}
	}
	for _, statement := range f.restoring(e, astray) {
		if err := f.Restore(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// restoring returns the statements that write some rows of an effect.
func (f *foresight) restoring(e *effect, rows []*row) []sqltext.Fragment {
	t := e.table
	var statements []sqltext.Fragment
	switch e.event {
	case driver.OnDelete:
		for _, batch := range batches(rows, batchCells, func(r *row) []driver.Value { return pick(r.before, t.Key) }) {
			statements = append(statements, sqltext.Format("DELETE FROM %s WHERE %s", tableSQL(t), f.hasKey(t, batch)))
		}
	case driver.OnInsert:
		for _, batch := range batches(rows, batchCells, wantedOf) {
			statements = append(statements, f.inserting(t, batch))
		}
	default:
		// A row whose key changes has a statement to itself, because on MySQL a later CASE would see the new key.
		var keepKey []*row
		for _, r := range rows {
			switch {
			case !slices.Equal(pick(r.before, t.Key), pick(r.wanted, t.Key)):
				statements = append(statements, f.updating(t, []*row{r}))
			case !slices.Equal(r.before, r.wanted):
				keepKey = append(keepKey, r)
			}
		}
		for _, batch := range batches(keepKey, batchBranches, wantedOf) {
			statements = append(statements, f.updating(t, batch))
		}
	}
	return slices.DeleteFunc(statements, sqltext.Fragment.Empty)
}

func wantedOf(r *row) []driver.Value { return r.wanted }

func (f *foresight) hasKey(t *driver.Shape, rows []*row) sqltext.Fragment {
	keys := make([][]driver.Value, len(rows))
	for i, r := range rows {
		keys[i] = pick(r.before, t.Key)
	}
	return f.among(f.columns("", t, t.Key), t, t.Key, keys)
}

func (f *foresight) inserting(t *driver.Shape, rows []*row) sqltext.Fragment {
	var places []int
	for i, c := range t.Fields {
		if c.Generated == "" {
			places = append(places, i)
		}
	}
	list := make([]sqltext.Fragment, len(rows))
	for i, r := range rows {
		list[i] = commas(f.literals(t, places, pick(r.wanted, places)))
	}
	return sqltext.Format("INSERT INTO %s (%s) %s VALUES (%s)",
		t.SQL, commas(f.columns("", t, places)), f.habits.KeepsKeys, sqltext.Join(list, "), ("))
}

// updating sets the columns that differ, and those that would otherwise stamp themselves.
// It is empty if there are none that it may set.
func (f *foresight) updating(t *driver.Shape, rows []*row) sqltext.Fragment {
	var assignments []sqltext.Fragment
	for i := range t.Fields {
		c := &t.Fields[i]
		differs := slices.ContainsFunc(rows, func(r *row) bool { return r.before[i] != r.wanted[i] })
		if c.Generated != "" || c.Unreadable || c.Denied.Has(driver.OnUpdate) {
			continue
		}
		if differs || c.Stamped.Has(driver.OnUpdate) {
			assignments = append(assignments, sqltext.Format("%s = %s", f.column("", c.Name), f.wantedIn(t, i, rows)))
		}
	}
	if assignments == nil {
		return sqltext.Fragment{}
	}
	return sqltext.Format("UPDATE %s SET %s WHERE %s", tableSQL(t), commas(assignments), f.hasKey(t, rows))
}

// wantedIn is SQL for the value that each of some rows gets in a column.
func (f *foresight) wantedIn(t *driver.Shape, place int, rows []*row) sqltext.Fragment {
	c := &t.Fields[place]
	first := rows[0].wanted[place]
	if !slices.ContainsFunc(rows, func(r *row) bool { return r.wanted[place] != first }) {
		return f.literal(c, first)
	}
	branches := make([]sqltext.Fragment, len(rows))
	for i, r := range rows {
		isRow := equal(f.columns("", t, t.Key), f.literals(t, t.Key, pick(r.before, t.Key)))
		branches[i] = sqltext.Format("WHEN %s THEN %s", isRow, f.literal(c, r.wanted[place]))
	}
	return sqltext.Format("CASE %s END", sqltext.Join(branches, " "))
}
