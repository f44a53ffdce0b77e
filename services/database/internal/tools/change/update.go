package change

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// foreseeChosen finds the rows of an UPDATE or a DELETE, with the statement's own clauses.
func (f *foresight) foreseeChosen(ctx context.Context, p *plan) error {
	w, t := p.write, p.target
	event := events[w.Verb]
	if w.Joined && t.Key == nil {
		return cannotForesee("unavailable.join_without_key", t.Label)
	}
	if t.Covered && !w.Limit.Empty() && w.OrderBy.Empty() {
		return cannotForesee("mysql.unordered_limit")
	}
	where, err := f.condition(p, event)
	if err != nil {
		return err
	}
	e := p.effect(effect{table: t, event: event})
	var set *setter
	list := f.wholeRow(w.Target.Ref, t)
	if event == driver.OnUpdate {
		set, err = f.assign(ctx, p, e, w.Set, func(value sqltext.Fragment) bool {
			return f.steady(value, w.With, w.From)
		})
		if err != nil {
			return err
		}
		list = append(list, set.selected...)
	}
	if list == nil {
		return cannotForesee("unavailable.unreadable", t.Label)
	}
	query := sqltext.Format("%s SELECT %s FROM %s%s%s%s%s", w.With, commas(list), w.From, clause("WHERE", where),
		clause("ORDER BY", w.OrderBy), clause("LIMIT", w.Limit), f.lock(t, f.lockRef(w.Target), e.changesKeys()))
	return f.read(ctx, query, func(selected []driver.Value) error {
		before, rest := splitRow(t, selected)
		if w.Joined && slices.ContainsFunc(pick(before, t.Key), isNull) { // an outer join has found no row
			return nil
		}
		if set == nil {
			return f.add(p, e, &row{before: before})
		}
		return f.addUpdated(p, e, &row{before: before, after: set.apply(before, rest)})
	})
}

// lockRef names the target without its schema, as a locking clause must.
func (f *foresight) lockRef(target sqltext.Table) string {
	if target.Alias != "" {
		return target.Ref
	}
	return f.Quote(target.Name.Name)
}

// condition is the statement's WHERE, with that of the table's row security.
func (f *foresight) condition(p *plan, event driver.Events) (sqltext.Fragment, error) {
	w, t := p.write, p.target
	if t.Filters == nil {
		return w.Where, nil
	}
	// A statement that reads no column also changes rows that the account cannot see.
	if !f.namesAny(w.Where, t, nil) || w.Joined {
		return w.Where, cannotForesee("shape.partial", t.Label)
	}
	return sqltext.Format("(%s) AND EXISTS (SELECT 1 FROM (SELECT %s.*) AS %s WHERE %s)",
		w.Where, w.Target.Ref, f.Quote(t.Name.Name), t.Filters[event]), nil
}

// changesKeys reports whether the effect takes away values that other rows may refer to.
func (e *effect) changesKeys() bool {
	return e.event == driver.OnDelete || slices.ContainsFunc(e.table.References, func(r driver.Reference) bool {
		return slices.ContainsFunc(r.Referenced, func(place int) bool { return e.assigned[place] })
	})
}

// addUpdated leaves out a row that stays as it is, where the engine does not count one.
func (f *foresight) addUpdated(p *plan, e *effect, r *row) error {
	if err := checkNulls(e, r); err != nil {
		return err
	}
	changes := !f.habits.CountsChanged || hasTrigger(e.table, driver.OnUpdate)
	stamps := slices.ContainsFunc(e.table.Fields, func(c driver.TableField) bool { return c.Stamped != 0 })
	for i, assigned := range e.assigned {
		// For its ON UPDATE, MySQL takes NULL over NULL for a change, if the column has a default.
		seemsNew := stamps && r.after[i].Null && e.table.Fields[i].Default != ""
		changes = changes || assigned && (r.after[i] != r.before[i] || r.after[i].Unknown || seemsNew)
	}
	if p.joined() && f.habits.CountsChanged {
		if err := f.checkOneOutcome(p, e, r, changes); err != nil {
			return err
		}
	}
	if changes {
		return f.add(p, e, r)
	}
	if first, met := f.touched[f.id(e.table, r.before)]; met && first.statement != f.statement {
		return errDependent
	}
	return nil
}

// checkOneOutcome finds a row that one partner in a join leaves as it is, and another changes.
func (f *foresight) checkOneOutcome(p *plan, e *effect, r *row, changes bool) error {
	id := f.id(e.table, r.before)
	first, met := p.outcomes[id]
	switch {
	case met && first != changes:
		return cannotForesee("unavailable.ambiguous")
	case len(p.outcomes) == maxTracked:
		return errTooMany
	case p.outcomes == nil:
		p.outcomes = map[rowID]bool{}
	}
	p.outcomes[id] = changes
	return nil
}

// checkNulls refuses a row that the table is sure to refuse.
func checkNulls(e *effect, r *row) error {
	for i, c := range e.table.Fields {
		mayBeFilled := slices.ContainsFunc(e.table.Triggers, func(trigger driver.Trigger) bool {
			return c.NotNull && trigger.Events.Has(e.event) && !trigger.OnlyStamps
		})
		if c.NotNull && r.after[i].Null && !mayBeFilled {
			return driver.NewError(driver.BadValue, "refusal.null", c.Name, e.table.Label)
		}
	}
	return nil
}

// setter turns a row into what an update makes of it.
type setter struct {
	// selected has the new values that a query must select, and places their columns.
	selected []sqltext.Fragment
	places   []int
	// late marks the columns that are only set when the statement runs.
	late []bool
}

// newSetter takes, for each assigned column, what stored has returned.
func newSetter(t *driver.Shape, values map[int]sqltext.Fragment, stamps bool) *setter {
	s := &setter{late: make([]bool, len(t.Fields))}
	changed := make([]bool, len(t.Fields))
	for i := range t.Fields {
		value, given := values[i]
		s.late[i] = given && value.Empty() || stamps && stamped(t, i, driver.OnUpdate, given)
		changed[i] = given || s.late[i]
		if given && !s.late[i] {
			s.selected = append(s.selected, value)
			s.places = append(s.places, i)
		}
	}
	for i, computed := range computedFrom(t, changed) {
		s.late[i] = s.late[i] || computed
	}
	return s
}

func (s *setter) apply(before, selected []driver.Value) []driver.Value {
	after := slices.Clone(before)
	for i, place := range s.places {
		after[place] = selected[i]
	}
	for i, late := range s.late {
		if late {
			after[i] = unknown
		}
	}
	return after
}

// assign reads the SET of a statement. Known reports whether a value can be told beforehand.
func (f *foresight) assign(
	ctx context.Context, p *plan, e *effect, set []sqltext.Assignment, known func(sqltext.Fragment) bool,
) (*setter, error) {
	t := e.table
	if slices.ContainsFunc(set, func(a sqltext.Assignment) bool { return a.Value.IsDefault() }) {
		if err := f.vetDefaults(ctx, t); err != nil {
			return nil, err
		}
	}
	values := map[int]sqltext.Fragment{}
	// held has the new values as the columns hold them, for the assignments that follow.
	held := map[int]sqltext.Fragment{}
	for i, a := range set {
		place := f.field(t, a.Column)
		if place < 0 {
			return nil, cannotForesee("unavailable.form")
		}
		if t.Fields[place].Denied.Has(driver.OnUpdate) && t.Fields[place].Generated == "" && !a.Value.IsDefault() {
			return nil, refuse("refusal.denied", t.Label)
		}
		var value sqltext.Fragment
		if !a.Partial && known(a.Value) {
			value = f.held(t, place, f.afterEarlier(p, e, itemOf(set, i), held))
		}
		held[place] = value
		values[place] = f.exactOrEmpty(t, place, value)
		e.assigned[place] = true
	}
	s := newSetter(t, values, true)
	for i, late := range s.late {
		p.unsure[i] = p.unsure[i] || late
	}
	return s, nil
}

// maxInOrderBytes bounds a value into which earlier ones have been put, each of which may hold others.
const maxInOrderBytes = 256 << 10

// afterEarlier puts the new values of the columns that have been assigned into a later value, where the engine
// does so. The result is empty if that cannot be told.
func (f *foresight) afterEarlier(
	p *plan, e *effect, value sqltext.Fragment, held map[int]sqltext.Fragment,
) sqltext.Fragment {
	t := e.table
	if !f.habits.AssignsInOrder {
		return value
	}
	if f.namesAny(value, t, computedFrom(t, e.assigned)) {
		return sqltext.Fragment{}
	}
	// With several tables the server assigns in no certain order, and it may make a join of a subquery.
	inOrder := !p.joined() && !p.write.Where.Uses().Subquery
	told := true
	value = value.Substitute(func(r sqltext.Reference) (sqltext.Fragment, bool) {
		place := f.field(t, r.Name.Name)
		if place < 0 || !e.assigned[place] || r.Inserted || !p.mayQualify(r.Schema) {
			return sqltext.Fragment{}, false
		}
		told = told && !held[place].Empty() && !r.InSubquery && inOrder
		return held[place], true
	})
	if !told || len(value.String()) > maxInOrderBytes {
		return sqltext.Fragment{}
	}
	return value
}

// mayQualify reports whether a column with this qualifier, which may be empty, can be one of the target.
func (p *plan) mayQualify(qualifier string) bool {
	target := p.write.Target
	return qualifier == "" || strings.EqualFold(qualifier, cmp.Or(target.Alias, target.Name.Name))
}

// itemOf returns the value of an assignment. In (a, b) = (SELECT …), that is one column of the sub-select.
func itemOf(set []sqltext.Assignment, i int) sqltext.Fragment {
	a := set[i]
	if a.Item == 0 {
		return a.Value
	}
	width := a.Item
	for next := i + 1; next < len(set) && set[next].Item == width+1; next++ {
		width++
	}
	return sqltext.Format("(WITH xagent_items(%s) AS %s SELECT %s FROM xagent_items)",
		ownColumns(width), a.Value, ownColumn(a.Item-1))
}

func ownColumn(i int) string { return "xagent_" + strconv.Itoa(i+1) }

func ownColumns(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = ownColumn(i)
	}
	return strings.Join(names, ", ")
}
