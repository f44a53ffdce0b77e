package change

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// opposite is the change that undoes another.
var opposite = map[driver.Events]driver.Events{
	driver.OnInsert: driver.OnDelete,
	driver.OnUpdate: driver.OnUpdate,
	driver.OnDelete: driver.OnInsert,
}

// judgeUndo finds the reason, if there is one, why the plan could not be undone whole.
func (p *plan) judgeUndo(habits driver.Habits) {
	if p.large {
		p.forbidUndo("undo.too_large", maxKeptRows, maxKeptBytes>>20)
	}
	for _, e := range p.effects {
		if e.count > 0 && p.noUndo == "" {
			p.judgeEffect(e, habits)
		}
	}
	if p.noUndo != "" {
		return
	}
	back := make([]*effect, len(p.effects))
	for i, e := range p.effects {
		back[i] = e.reversed()
	}
	if _, ok := inWaves(back); !ok {
		p.forbidUndo("undo.circle")
	}
}

func (p *plan) judgeEffect(e *effect, habits driver.Habits) {
	t := e.table
	back := opposite[e.event]
	switch {
	case t.NoUndo != "":
		p.forbidUndo(t.NoUndo, t.Label)
	case t.Key == nil:
		p.forbidUndo("undo.no_key", t.Label)
	case t.Opaque.Has(back):
		p.forbidUndo(t.WhyOpaque, t.Label)
	case t.Filters != nil, !e.follows && !e.mayBeWrittenBack():
		p.forbidUndo("undo.denied", t.Label)
	case e.event != driver.OnDelete && !p.learnsKeys(e, habits):
		p.forbidUndo("undo.late_key", t.Label)
	}
	for i, c := range t.Fields {
		if c.Lossy == nil || c.Generated != "" || e.event == driver.OnInsert {
			continue
		}
		if slices.ContainsFunc(e.rows, func(r *row) bool {
			return c.Lossy(r.before[i].Text) && (r.after == nil || r.after[i] != r.before[i])
		}) {
			p.forbidUndo("undo.lossy", c.Name, t.Label)
		}
	}
	for _, reference := range t.References {
		moves := slices.ContainsFunc(reference.Referenced, func(place int) bool { return e.assigned[place] })
		acts := back == driver.OnDelete && reference.OnDelete != driver.Restrict ||
			back == driver.OnUpdate && moves && reference.OnUpdate != driver.Restrict
		if acts && reference.Hidden {
			p.forbidUndo("undo.uncounted", reference.Table.Name)
		}
	}
}

// mayBeWrittenBack reports whether the account may read and write all that an undo of the effect needs.
func (e *effect) mayBeWrittenBack() bool {
	back := opposite[e.event]
	for i, c := range e.table.Fields {
		needed := e.event != driver.OnUpdate || e.assigned[i]
		if needed && (c.Unreadable || c.Generated == "" && c.Denied.Has(back)) {
			return false
		}
	}
	return !e.table.Denied.Has(back)
}

// learnsKeys reports whether the rows of an effect can be found again after the statement.
func (p *plan) learnsKeys(e *effect, habits driver.Habits) bool {
	late := e.lateKeys()
	if late == 0 || e.event != driver.OnInsert {
		return late == 0
	}
	return p.returns(habits) || late == len(e.rows) && e.countsKeys(habits)
}

// reversed is the effect that undoes this one.
func (e *effect) reversed() *effect {
	back := *e
	back.event = opposite[e.event]
	back.rows = make([]*row, len(e.rows))
	for i, r := range e.rows {
		back.rows[i] = &row{before: r.after, after: r.before}
	}
	return &back
}
