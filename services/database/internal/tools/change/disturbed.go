package change

import (
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// checkUndisturbed finds a DELETE whose own cascades change the rows that it has yet to read.
// Which rows it then takes depends on the order in which the server goes through them.
func (f *foresight) checkUndisturbed(p *plan) error {
	w := p.write
	if !f.habits.CascadesAtOnce || w.Verb != "DELETE" {
		return nil
	}
	choice := sqltext.Concat(w.Pieces()...)
	throughView := slices.ContainsFunc(w.Pieces(), func(piece sqltext.Fragment) bool {
		return f.vetted[piece.String()].Indirect
	})
	for _, e := range p.effects {
		if e.cascade && e.count > 0 && (throughView || f.disturbs(p, e, choice)) {
			return cannotForesee("mysql.reads_its_cascade", e.table.Label)
		}
	}
	return nil
}

// disturbs reports whether a cascade from one row may bear on the choice of another.
func (f *foresight) disturbs(p *plan, e *effect, choice sqltext.Fragment) bool {
	reads := 0
	for _, name := range choice.Uses().Tables {
		if strings.EqualFold(name.Name, e.table.Name.Name) {
			reads++
		}
	}
	if e.table == p.target {
		return reads > 1 || f.namesAny(choice, e.table, e.assigned)
	}
	return reads > 1 || reads == 1 && !readsOwnChildren(p.target, e.table, choice)
}

// readsOwnChildren reports whether a statement matches a child table to its target by their foreign key, as in
// id IN (SELECT order_id FROM item). Each row is then chosen by children that only its own cascade reaches.
func readsOwnChildren(target, child *driver.Shape, choice sqltext.Fragment) bool {
	found := false
	for _, r := range target.References {
		if r.Table != child.Name {
			continue
		}
		for i, column := range r.Columns {
			if !choice.Equates(target.Fields[r.Referenced[i]].Name, column) {
				return false
			}
		}
		found = true
	}
	return found
}
