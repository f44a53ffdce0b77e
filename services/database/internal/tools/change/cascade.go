package change

import (
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// link has the keys that a statement takes from under one foreign key.
type link struct {
	*driver.Reference
	parent *driver.Shape
	event  driver.Events
	moves  []move
	// lost means that some keys are missing from moves.
	lost bool
}

// move is a key that goes. To is what an update makes of it.
type move struct{ from, to []driver.Value }

func (l *link) action() driver.Action {
	if l.event == driver.OnDelete {
		return l.OnDelete
	}
	return l.OnUpdate
}

func (l *link) deletes() bool { return l.event == driver.OnDelete && l.OnDelete == driver.Cascade }

// dropRetaken leaves out the keys that one row gives up and another takes, as in SET id = id - 1.
func (l *link) dropRetaken() {
	taken := map[string]bool{}
	for _, m := range l.moves {
		taken[encode(m.to)] = true
	}
	l.moves = slices.DeleteFunc(l.moves, func(m move) bool { return taken[encode(m.from)] })
}

// link notes the keys that a row takes with it, or changes.
func (f *foresight) link(p *plan, e *effect, r *row) {
	if r.before == nil || p.wholeTables {
		return
	}
	for i := range e.table.References {
		reference := &e.table.References[i]
		m := move{pick(r.before, reference.Referenced), pick(r.after, reference.Referenced)}
		assigned := slices.ContainsFunc(reference.Referenced, func(place int) bool { return e.assigned[place] })
		same := folded(e.table, reference.Referenced, m.from) == folded(e.table, reference.Referenced, m.to)
		if f.habits.CascadesSpelling {
			same = slices.Equal(m.from, m.to)
		}
		stays := same && (isWhole(m.from) || !assigned)
		if stays || slices.ContainsFunc(m.from, isNull) {
			continue
		}
		l := p.link(reference, e)
		switch {
		case l.action() == driver.Restrict && (p.large || f.writes && !f.undoes):
			// The database sees to it.
		case isWhole(m.from) && f.track():
			l.moves = append(l.moves, m)
		default:
			l.lost = true
		}
	}
}

func (p *plan) link(reference *driver.Reference, e *effect) *link {
	for _, l := range p.pending {
		if l.Reference == reference && l.event == e.event {
			return l
		}
	}
	l := &link{Reference: reference, parent: e.table, event: e.event}
	p.pending = append(p.pending, l)
	return l
}

// nextLink takes the deletes first, since a row that goes is not changed as well, and stands in nobody's way.
func (p *plan) nextLink() *link {
	i := slices.IndexFunc(p.pending, (*link).deletes)
	if i < 0 {
		i = max(0, slices.IndexFunc(p.pending, func(l *link) bool { return l.action() != driver.Restrict }))
	}
	l := p.pending[i]
	p.pending = slices.Delete(p.pending, i, i+1)
	return l
}

// followCascades adds the rows that change because others do, through any number of tables.
func (f *foresight) followCascades(ctx context.Context, p *plan) error {
	for len(p.pending) > 0 {
		l := p.nextLink()
		if l.action() == driver.Restrict {
			if err := f.checkRestricted(ctx, p, l); err != nil {
				return err
			}
			continue
		}
		err := f.follow(ctx, p, l)
		if errors.Is(err, errUncounted) || errors.Is(err, errTooMany) {
			p.uncounted = true
			p.warn("warning.cascade_uncounted", l.Table.Name)
			p.forbidUndo("undo.uncounted", l.Table.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errUncounted = errors.New("the rows of a cascade cannot be found")

// child returns the table that has a link's foreign key, with the places of the key's columns.
func (f *foresight) child(ctx context.Context, l *link) (*driver.Shape, []int, error) {
	if l.Hidden || l.lost {
		return nil, nil, errUncounted
	}
	t, err := f.shape(ctx, l.Table, l.Only)
	if err != nil {
		return nil, nil, err
	}
	if t == nil || t.Partial {
		return nil, nil, errUncounted
	}
	places := make([]int, len(l.Columns))
	for i, name := range l.Columns {
		places[i] = f.field(t, name)
		if places[i] < 0 || t.Fields[places[i]].Unreadable {
			return nil, nil, errUncounted
		}
	}
	return t, places, nil
}

// referring selects the rows of a link's child that refer to some of its keys, and more about each.
func (f *foresight) referring(
	l *link, t *driver.Shape, places []int, moves []move, more ...sqltext.Fragment,
) sqltext.Fragment {
	keys := make([][]driver.Value, len(moves))
	for i, m := range moves {
		keys[i] = m.from
	}
	return sqltext.Format("SELECT %s FROM %s AS %s WHERE %s", commas(append(f.wholeRow(ownRef, t), more...)),
		tableSQL(t), ownRef, f.among(f.compared(l, t, places), l.parent, l.Referenced, keys))
}

// compared returns the columns of a link's child, as the foreign key compares them with the parent's.
func (f *foresight) compared(l *link, t *driver.Shape, places []int) []sqltext.Fragment {
	columns := f.columns(ownRef, t, places)
	for i, format := range l.Compared {
		columns[i] = sqltext.Format(format, columns[i])
	}
	return columns
}

func movedKey(m move) []driver.Value { return m.from }

// follow adds the rows that one foreign key deletes or changes.
func (f *foresight) follow(ctx context.Context, p *plan, l *link) error {
	t, places, err := f.child(ctx, l)
	if err != nil {
		return err
	}
	kind := effect{table: t, event: driver.OnUpdate, cascade: true}
	most := batchCells
	switch {
	case l.deletes():
		kind.event = driver.OnDelete
	case l.action() == driver.Cascade:
		kind.follows = true
		most = batchBranches
	case l.action() == driver.SetDefault:
		if err := f.vetDefaults(ctx, t); err != nil {
			return err
		}
	}
	if t.Opaque.Has(kind.event) {
		return errUncounted
	}
	if f.mayHaveGained(t, places) {
		return errDependent
	}
	e := p.effect(kind)
	for _, moves := range batches(l.moves, most, movedKey) {
		set := &setter{}
		if !l.deletes() {
			set = f.cascadeSetter(l, e, places, moves)
		}
		query := sqltext.Concat(f.referring(l, t, places, moves, set.selected...), sqltext.SQL(f.lock(t, ownRef, true)))
		err := f.read(ctx, query, func(selected []driver.Value) error {
			before, rest := splitRow(t, selected)
			if l.deletes() {
				return f.add(p, e, &row{before: before})
			}
			return f.add(p, e, &row{before: before, after: set.apply(before, rest)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cascadeSetter gives the columns of a foreign key their new values.
func (f *foresight) cascadeSetter(l *link, e *effect, places []int, moves []move) *setter {
	t := e.table
	values := map[int]sqltext.Fragment{}
	for i, place := range places {
		if l.event == driver.OnDelete && l.Cleared != nil && !slices.Contains(l.Cleared, l.Columns[i]) {
			continue
		}
		e.assigned[place] = true
		switch l.action() {
		case driver.SetNull:
			values[place] = nullSQL
		case driver.SetDefault:
			values[place] = f.stored(t, place, f.defaultKeyword())
		default:
			values[place] = f.followedValue(l, t, places, moves, i)
		}
	}
	return newSetter(t, values, !f.habits.QuietCascades)
}

// followedValue selects what ON UPDATE CASCADE stores in column i of a foreign key. The database does the matching,
// because only it knows which texts and numbers are equal.
func (f *foresight) followedValue(l *link, t *driver.Shape, places []int, moves []move, i int) sqltext.Fragment {
	branches := make([]sqltext.Fragment, len(moves))
	for at, m := range moves {
		if m.to[i].Unknown {
			return sqltext.Fragment{}
		}
		branches[at] = sqltext.Format("WHEN %s THEN %s",
			equal(f.compared(l, t, places), f.literals(l.parent, l.Referenced, m.from)),
			f.literal(&l.parent.Fields[l.Referenced[i]], m.to[i]))
	}
	return f.stored(t, places[i], sqltext.Format("CASE %s END", sqltext.Join(branches, " ")))
}

// hasReferrers reports whether a row that the call does not change refers to one of a link's keys.
func (f *foresight) hasReferrers(ctx context.Context, l *link) (bool, error) {
	t, places, err := f.child(ctx, l)
	if err != nil {
		return false, err
	}
	found := false
	for _, moves := range batches(l.moves, batchCells, movedKey) {
		query := sqltext.Format("%s LIMIT %s%s", f.referring(l, t, places, moves), len(f.touched)+1,
			f.lock(t, ownRef, false))
		err := f.Query(ctx, query, func(selected []driver.Value) error {
			values, _ := splitRow(t, selected)
			_, changes := f.touched[f.id(t, values)]
			found = found || !changes
			return nil
		})
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// checkRestricted refuses a statement that a foreign key is sure to stop, and warns where it is likely to.
func (f *foresight) checkRestricted(ctx context.Context, p *plan, l *link) error {
	if l.moves == nil || p.large || p.uncounted {
		return nil
	}
	found, err := f.hasReferrers(ctx, l)
	if errors.Is(err, errUncounted) || driver.HasKind(err, driver.Rejected) {
		return nil
	}
	if !found || err != nil {
		return err
	}
	// A trigger, another statement or another row's new key may yet put it right.
	mayBeMended := l.event == driver.OnUpdate || f.inList && (l.Deferred || f.changedBlindly(l.Table))
	for _, e := range p.effects {
		mayBeMended = mayBeMended || hasTrigger(e.table, driver.OnDelete)
	}
	if mayBeMended {
		p.warn("warning.restricted", l.Table.Name, l.parent.Label)
		return nil
	}
	return refuse("refusal.restricted", l.Table.Name, l.parent.Label)
}
