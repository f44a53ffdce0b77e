package change

import (
	"cmp"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// plan is what one statement does.
type plan struct {
	// write and target are nil unless the statement is an INSERT, UPDATE or DELETE.
	write   *sqltext.Write
	target  *driver.Shape
	effects []*effect
	// pending has the keys whose referring rows have yet to be found.
	pending []*link
	// outcomes says whether each row of a join changes, on an engine that counts only those that do.
	outcomes map[rowID]bool
	// duplicates counts the rows of the table that an ON DUPLICATE KEY UPDATE meets.
	duplicates int64

	// shown stands for all that a guard covers.
	shown sum
	// unsure marks the target's columns whose new value is not known in every row. The two sums leave them out:
	// values is that of the rows that the statement itself writes, and keys that of their keys.
	unsure       []bool
	values, keys sum

	// wholeTables marks a DROP or a TRUNCATE, whose rows set off no foreign key.
	wholeTables bool
	// large means that the effects hold only their first rows.
	large bool
	// uncounted means that a cascade is missing from the effects.
	uncounted bool
	// overtaken means that a cascade reaches rows that the statement deletes itself.
	overtaken bool
	// sideEffects means that a trigger or a function may change more than the effects say. With callsUnsafe,
	// the statement itself calls such a function.
	sideEffects, callsUnsafe bool

	warnings []string
	noUndo   string
}

// newPlan has what the text of a statement tells.
func newPlan(s sqltext.Statement) *plan {
	w, err := s.Write()
	if err != nil {
		return &plan{}
	}
	p := &plan{write: w}
	if w.Verb != "INSERT" && w.Where.Empty() && w.Limit.Empty() && !w.Joined {
		p.warn("warning.no_where", w.Target.Name.String())
	}
	if w.Where.Empty() && w.Joined {
		p.warn("warning.join_without_where", w.Target.Name.String())
	}
	return p
}

// effect is one kind of change to one table.
type effect struct {
	table   *driver.Shape
	event   driver.Events
	cascade bool
	// follows marks the rows of ON UPDATE CASCADE, which follow their parent back as well.
	follows bool
	// assigned marks the columns that the statement or the foreign key gives a value.
	assigned []bool
	count    int64
	rows     []*row
}

// row has a value for each of its table's fields. A new row has no before, and a deleted one no after.
type row struct {
	before, after []driver.Value
	// wanted is what an undo writes. It is after, with the values that a trigger may replace.
	wanted []driver.Value
}

// written is the side of the row that RETURNING gives.
func (r *row) written() []driver.Value {
	if r.after == nil {
		return r.before
	}
	return r.after
}

// effect returns the plan's effect of a kind, which it adds if there is none.
func (p *plan) effect(kind effect) *effect {
	for _, e := range p.effects {
		if e.table == kind.table && e.event == kind.event && e.cascade == kind.cascade && e.follows == kind.follows {
			return e
		}
	}
	kind.assigned = make([]bool, len(kind.table.Fields))
	p.effects = append(p.effects, &kind)
	return &kind
}

// counts returns the number of rows that the statement itself changes, and that with its cascades.
func (p *plan) counts() (own, all int64) {
	for _, e := range p.effects {
		all += e.count
		if !e.cascade {
			own += e.count
		}
	}
	return own, all
}

// isCounted reports whether the effects have all the rows that the statement and its foreign keys change.
func (p *plan) isCounted() bool { return !p.uncounted && !p.callsUnsafe }

func (p *plan) warn(code locale.Code, args ...any) {
	if text := english(code, args...); !slices.Contains(p.warnings, text) {
		p.warnings = append(p.warnings, text)
	}
}

// forbidUndo keeps the first reason.
func (p *plan) forbidUndo(code locale.Code, args ...any) {
	p.noUndo = cmp.Or(p.noUndo, english(code, args...))
}

// conclude adds what follows from the effects, once they are complete.
func (p *plan) conclude(habits driver.Habits) {
	for _, e := range p.effects {
		if e.count == 0 {
			continue
		}
		switch {
		case e.cascade && e.table == p.target && p.replaces():
			p.warn("warning.replaces", e.count, e.table.Label)
		case e.cascade && e.event == driver.OnDelete:
			p.warn("warning.cascade_deletes", e.count, e.table.Label)
		case e.cascade:
			p.warn("warning.cascade_changes", e.count, e.table.Label)
		}
		if !p.wholeTables && (!e.cascade || !habits.QuietCascades) {
			p.noteTriggers(e.table, e.event)
		}
		p.noteUnseen(e)
		for _, caveat := range e.table.Caveats {
			p.warn(caveat, e.table.Label)
		}
		if slices.ContainsFunc(e.table.Fields, func(c driver.TableField) bool { return c.Unreadable }) {
			p.warn("warning.unreadable", e.table.Label)
		}
	}
	p.judgeUndo(habits)
}

// noteUnseen owns up to the cascades that an effect may have in tables that the account cannot see.
func (p *plan) noteUnseen(e *effect) {
	t := e.table
	keys := slices.Concat(t.Key, slices.Concat(t.Uniques...))
	movesKey := e.event == driver.OnUpdate && slices.ContainsFunc(keys, func(i int) bool { return e.assigned[i] })
	switch {
	case p.wholeTables, e.event != driver.OnDelete && !movesKey:
	case t.Unseen == driver.UnseenSchemas:
		p.warn("mysql.unseen_schemas")
	case t.Unseen == driver.UnseenTables:
		p.uncounted = true
		p.warn("mysql.unseen_tables", t.Label)
		p.forbidUndo("mysql.unseen_tables", t.Label)
	}
}

func (p *plan) noteTriggers(t *driver.Shape, event driver.Events) {
	for _, trigger := range t.Triggers {
		switch {
		case !trigger.Events.Has(event):
		case trigger.OnlyStamps:
			p.warn("warning.stamp", trigger.Name, t.Label)
		default:
			p.warn("warning.trigger", trigger.Name, t.Label)
			p.sideEffects = true
		}
	}
}

// hasTrigger reports whether any trigger of the table fires at an event.
func hasTrigger(t *driver.Shape, event driver.Events) bool {
	return slices.ContainsFunc(t.Triggers, func(trigger driver.Trigger) bool { return trigger.Events.Has(event) })
}
