package change

import (
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var errDependent = cannotForesee("unavailable.dependent")

// earlier is what the statements of a list would have changed by now. A preview runs none of them, so it can show
// a later statement only if they make no difference to it.
type earlier struct {
	// blind means that they may have changed anything.
	blind   bool
	changes []tableChange
}

type tableChange struct {
	table *driver.Shape
	// unknown means that it is not known which rows change, or how.
	unknown bool
	inserts bool
	// columns marks those that an update changes.
	columns []bool
}

// isNamed reports whether a name may stand for the table, or for one that shares rows with it.
func (c tableChange) isNamed(name sqltext.Name) bool {
	same := func(other string) bool { return strings.EqualFold(other, name.Name) }
	return same(c.table.Name.Name) || slices.ContainsFunc(c.table.Relatives, same)
}

// note takes the outcome of foresee.
func (h *earlier) note(p *plan, err error) {
	if err != nil {
		cascades := p.target != nil && slices.ContainsFunc(p.target.References, func(r driver.Reference) bool {
			return r.OnDelete != driver.Restrict || r.OnUpdate != driver.Restrict
		})
		if !errors.Is(err, errDependent) || p.target == nil || p.sideEffects || cascades {
			h.blind = true
			return
		}
		h.changes = append(h.changes, tableChange{table: p.target, unknown: true})
		return
	}
	h.blind = h.blind || p.sideEffects || p.uncounted || p.wholeTables
	for _, e := range p.effects {
		if e.count == 0 {
			continue
		}
		change := tableChange{table: e.table, unknown: p.large, inserts: e.event == driver.OnInsert}
		change.columns = make([]bool, len(e.table.Fields))
		for i, c := range e.table.Fields {
			changes := e.assigned[i] || c.Stamped.Has(driver.OnUpdate) || c.Generated != ""
			change.columns[i] = e.event == driver.OnUpdate && changes
		}
		h.changes = append(h.changes, change)
	}
}

// checkIndependent finds what the statement's text tells. That it meets an earlier one's rows shows when they are read.
func (f *foresight) checkIndependent(p *plan) error {
	if f.changes == nil {
		return nil
	}
	w := p.write
	if f.safety(w.Pieces()...) == driver.Unsafe {
		f.blind = true
		return errDependent
	}
	var read []sqltext.Name
	for _, piece := range w.Pieces() {
		if f.vetted[piece.String()].Indirect {
			return errDependent
		}
		read = append(read, piece.Uses().Tables...)
	}
	if own := slices.Index(read, w.Target.Name); own >= 0 && w.Verb != "INSERT" {
		read = slices.Delete(read, own, own+1)
	}
	for _, change := range f.changes {
		if slices.ContainsFunc(read, change.isNamed) {
			return errDependent
		}
		if change.isNamed(p.target.Name) && f.choosesBy(p, change) {
			return errDependent
		}
	}
	return nil
}

// choosesBy reports whether an earlier change to the statement's own table may alter which rows it takes.
func (f *foresight) choosesBy(p *plan, change tableChange) bool {
	w := p.write
	switch {
	case w.Verb == "INSERT":
		return w.Conflicts != nil
	case change.table != p.target, change.unknown, change.inserts, w.Joined, p.target.Partial:
		return true
	}
	choice := sqltext.Concat(w.Where, w.OrderBy)
	wholeRow := strings.Contains(choice.String(), ".*") || slices.ContainsFunc(choice.Uses().Names,
		func(name sqltext.Name) bool {
			return name.Name == w.Target.Alias || name.Name == w.Target.Name.Name
		})
	return wholeRow || f.namesAny(choice, p.target, change.columns)
}

// hasChanged reports whether earlier statements may have changed any row of a table.
func (h *earlier) hasChanged(t *driver.Shape) bool {
	return slices.ContainsFunc(h.changes, func(change tableChange) bool { return change.isNamed(t.Name) })
}

// mayHaveGained reports whether earlier statements may have given a table rows with other values at some places.
func (h *earlier) mayHaveGained(t *driver.Shape, places []int) bool {
	return slices.ContainsFunc(h.changes, func(change tableChange) bool {
		if !change.isNamed(t.Name) {
			return false
		}
		return change.table != t || change.unknown || change.inserts ||
			slices.ContainsFunc(places, func(place int) bool { return change.columns[place] })
	})
}

// changedBlindly reports whether earlier statements may have changed rows of a table that the ledger does not know.
func (h *earlier) changedBlindly(table sqltext.Name) bool {
	return slices.ContainsFunc(h.changes, func(change tableChange) bool {
		return change.isNamed(table) && (change.unknown || change.table.Name != table)
	})
}
