package change

import (
	"context"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// foreseeRemoval finds what a DROP TABLE, a TRUNCATE or a DROP COLUMN would lose.
func (f *foresight) foreseeRemoval(ctx context.Context, p *plan, r *sqltext.Removal) error {
	if r.Kind == "SCHEMA" || r.Kind == "DATABASE" {
		p.warn("warning.drops_all", r.Objects[0].Name.String())
	}
	if r.Cascade && r.Verb != "TRUNCATE" {
		p.warn("warning.drops_dependents")
	}
	if r.Kind != "TABLE" || r.Temporary || r.Alters {
		return cannotForesee("unavailable.kind")
	}
	if f.blind {
		for _, object := range r.Objects {
			if r.Verb == "DROP" {
				p.warn("warning.drops_table", object.Name.String())
			}
		}
		return errDependent
	}
	p.wholeTables = r.Verb != "DROP" || !f.habits.DropDeletes
	p.forbidUndo("undo.removal")
	tables, err := f.removedTables(ctx, r)
	if err != nil {
		return err
	}
	named := len(tables)
	for i := 0; i < len(tables); i++ {
		t := tables[i]
		e := p.effect(effect{table: t, event: driver.OnDelete, cascade: i >= named})
		if err := f.findLost(ctx, p, e, r); err != nil {
			return err
		}
		if r.Verb != "TRUNCATE" || !r.Cascade {
			continue
		}
		for _, reference := range t.References {
			child, err := f.shape(ctx, reference.Table, reference.Only)
			if err != nil {
				return err
			}
			isChild := func(t *driver.Shape) bool { return t.Name == child.Name }
			if child != nil && !slices.ContainsFunc(tables, isChild) {
				tables = append(tables, child)
			}
		}
	}
	if err := f.followCascades(ctx, p); err != nil {
		return err
	}
	p.wholeTables = true
	return nil
}

func (f *foresight) removedTables(ctx context.Context, r *sqltext.Removal) ([]*driver.Shape, error) {
	var tables []*driver.Shape
	for _, object := range r.Objects {
		t, err := f.shape(ctx, object.Name, object.Only)
		switch {
		case err != nil:
			return nil, err
		case t == nil && !r.IfExists:
			return nil, driver.NewError(driver.BadValue, "refusal.no_table", object.Name.String())
		case t != nil && !slices.Contains(tables, t):
			tables = append(tables, t)
		}
	}
	return tables, nil
}

// findLost counts what one table loses. The guard covers the values too, unless there are very many.
func (f *foresight) findLost(ctx context.Context, p *plan, e *effect, r *sqltext.Removal) error {
	t := e.table
	switch {
	case t.Opaque.Has(driver.OnTruncate):
		return cannotForesee(t.WhyOpaque, t.Label)
	case t.Partial:
		return cannotForesee("shape.partial", t.Label)
	case f.hasChanged(t):
		return errDependent
	case f.wholeRow(ownRef, t) == nil:
		return cannotForesee("unavailable.unreadable", t.Label)
	}
	if f.writes {
		if err := f.LockTable(ctx, t); err != nil {
			return err
		}
	}
	from, err := f.lostRows(p, e, r)
	if err != nil {
		return err
	}
	var count int64
	err = f.Query(ctx, sqltext.Format("SELECT count(*) FROM %s", from), func(values []driver.Value) (err error) {
		count, err = strconv.ParseInt(values[0].Text, 10, 64)
		return err
	})
	if err != nil {
		return err
	}
	query := sqltext.Format("SELECT %s FROM %s", commas(f.wholeRow(ownRef, t)), from)
	sampled := count > maxKeptRows && (p.wholeTables || t.References == nil)
	if sampled {
		query = sqltext.Format("%s LIMIT %s", query, protocol.MaxPreviewRows)
		e.count = count
		p.shown.add(f.hasher.hash(t.SQL+strconv.FormatInt(count, 10), nil))
	}
	return f.read(ctx, query, func(selected []driver.Value) error {
		lost := e.lostRow(selected)
		if !sampled {
			return f.add(p, e, lost)
		}
		if e.needsSample(size(selected)) {
			e.rows = append(e.rows, lost)
		}
		return nil
	})
}

// lostRows returns what follows FROM in a query of the rows that lose something, and warns of the loss.
func (f *foresight) lostRows(p *plan, e *effect, r *sqltext.Removal) (sqltext.Fragment, error) {
	t := e.table
	from := sqltext.Format("%s AS %s", tableSQL(t), ownRef)
	switch r.Verb {
	case "DROP":
		p.warn("warning.drops_table", t.Label)
		return from, nil
	case "TRUNCATE":
		p.warn("warning.truncates", t.Label)
		p.noteTriggers(t, driver.OnTruncate)
		return from, nil
	}
	e.event = driver.OnUpdate
	var filled []sqltext.Fragment
	for _, name := range r.Columns {
		place := f.field(t, name)
		if place < 0 {
			return from, cannotForesee("unavailable.form")
		}
		e.assigned[place] = true
		p.warn("warning.drops_column", name, t.Label)
		filled = append(filled, sqltext.Format("NOT (%s IS NULL)", f.column(ownRef, t.Fields[place].Name)))
	}
	return sqltext.Format("%s WHERE %s", from, sqltext.Join(filled, " OR ")), nil
}

// lostRow shows a column that is dropped as one that becomes NULL.
func (e *effect) lostRow(selected []driver.Value) *row {
	r := &row{}
	r.before, _ = splitRow(e.table, selected)
	if e.event == driver.OnUpdate {
		r.after = slices.Clone(r.before)
		for i, dropped := range e.assigned {
			if dropped {
				r.after[i] = null
			}
		}
	}
	return r
}
