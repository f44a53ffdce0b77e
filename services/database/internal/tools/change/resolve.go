package change

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// readResolution turns INSERT OR IGNORE and INSERT OR REPLACE into a clause about every unique key,
// and reports whether the statement is one of them that can be foreseen.
func (f *foresight) readResolution(w *sqltext.Write, t *driver.Shape) bool {
	resolves := w.Has("REPLACE") || w.Has("IGNORE") && !t.Checked
	if !resolves || !f.habits.Resolves || w.Verb != "INSERT" || w.Conflicts != nil {
		return false
	}
	w.Conflicts = []sqltext.Conflict{{Nothing: true}}
	return true
}

// mayResolve reports a statement that writes a column whose own constraint may replace or skip rows.
func (f *foresight) mayResolve(w *sqltext.Write, t *driver.Shape) bool {
	return w.Verb != "DELETE" && slices.ContainsFunc(t.Fields, func(c driver.TableField) bool {
		assigns := func(a sqltext.Assignment) bool { return f.engine.SameColumn(a.Column, c.Name) }
		return c.Resolves && (w.Verb == "INSERT" || c.Generated != "" || slices.ContainsFunc(w.Set, assigns))
	})
}

func (p *plan) replaces() bool { return p.write != nil && p.write.Has("REPLACE") }

// resolveNulls leaves out the rows that OR IGNORE skips for a NULL. OR REPLACE would store a default instead.
func (p *plan) resolveNulls(proposed [][]driver.Value) ([][]driver.Value, error) {
	lacksValue := func(values []driver.Value) bool {
		for i, c := range p.target.Fields {
			if c.NotNull && values[i].Null {
				return true
			}
		}
		return false
	}
	switch {
	case p.write.Has("IGNORE"):
		return slices.DeleteFunc(proposed, lacksValue), nil
	case p.replaces() && slices.ContainsFunc(proposed, lacksValue):
		return nil, cannotForesee("unavailable.form")
	}
	return proposed, nil
}

// addReplaced adds a row that makes way for a new one. Like the rows of a cascade, the engine does not count it.
func (f *foresight) addReplaced(p *plan, old []driver.Value) error {
	t := p.target
	// Rows that refer without a cascade may pass to the new row, which an undo could then not delete.
	if slices.ContainsFunc(t.References, func(r driver.Reference) bool {
		return r.OnDelete == driver.Restrict || r.Table == t.Name
	}) {
		return cannotForesee("unavailable.form")
	}
	return f.add(p, p.effect(effect{table: t, event: driver.OnDelete, cascade: true}), &row{before: old})
}

// insertedKeys returns the encoded keys of the rows that the plan adds to a table.
func (p *plan) insertedKeys(t *driver.Shape) map[string]bool {
	keys := map[string]bool{}
	for _, e := range p.effects {
		if e.table != t || e.event != driver.OnInsert {
			continue
		}
		for _, r := range e.rows {
			keys[encode(pick(r.after, t.Key))] = true
		}
	}
	return keys
}
