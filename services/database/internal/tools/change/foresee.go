package change

import (
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// foresight makes the plans of one call, in one session.
type foresight struct {
	driver.Session
	engine sqltext.Engine
	habits driver.Habits
	hasher hasher
	// writes is set if the statements will run, so their rows are locked. With locksTables, their tables are too.
	writes, locksTables bool
	// inList is set where later statements are foreseen without the earlier ones having run.
	inList bool
	// givesUp ends the work on a change as soon as it is too large to undo.
	givesUp bool
	// undoes is set for an undo.
	undoes bool

	shapes map[shapeKey]*driver.Shape
	vetted map[string]driver.Vetting
	ledger
	earlier
}

type shapeKey struct {
	name sqltext.Name
	only bool
}

func (c Call) newForesight(s driver.Session, writes bool) *foresight {
	return &foresight{
		Session: s,
		engine:  c.Engine,
		habits:  s.Habits(),
		hasher:  hasher{key: c.Digest([]byte("the key of the rows' hashes"))},
		writes:  writes,
		shapes:  map[shapeKey]*driver.Shape{},
		ledger:  ledger{touched: map[rowID]mark{}},
	}
}

// shape returns nil if there is no such table. A table has one Shape, however it is named.
func (f *foresight) shape(ctx context.Context, name sqltext.Name, only bool) (*driver.Shape, error) {
	if t := f.shapes[shapeKey{name, only}]; t != nil {
		return t, nil
	}
	t, err := f.Shape(ctx, name, only)
	if t == nil || err != nil {
		return nil, err
	}
	if known := f.shapes[shapeKey{t.Name, t.Only}]; known != nil {
		t = known
	}
	f.shapes[shapeKey{t.Name, t.Only}] = t
	f.shapes[shapeKey{name, only}] = t
	return t, nil
}

// foresee makes the plan of a statement that has been checked. With an *unforeseen error, the plan has only warnings.
func (f *foresight) foresee(ctx context.Context, s sqltext.Statement) (*plan, error) {
	f.statement++
	f.vetted = map[string]driver.Vetting{}
	p := newPlan(s)
	err := f.fill(ctx, p, s)
	if driver.HasKind(err, driver.Rejected) {
		err = &unforeseen{english("unavailable.rejected") + ": " + err.Error()}
	}
	if err != nil {
		p.effects = nil
		return p, err
	}
	p.conclude(f.habits)
	return p, nil
}

func (f *foresight) fill(ctx context.Context, p *plan, s sqltext.Statement) error {
	if removal, err := s.Removal(); err == nil {
		return f.foreseeRemoval(ctx, p, removal)
	}
	if !s.ChangesRows() {
		return f.foreseeRead(ctx, s)
	}
	w := p.write
	if w == nil {
		return cannotForesee("unavailable.form")
	}
	if err := f.findTarget(ctx, p); err != nil {
		return err
	}
	if err := f.vet(ctx, w.Pieces()...); err != nil {
		return err
	}
	if err := f.checkIndependent(p); err != nil {
		return err
	}
	if f.safety(w.With, w.From, w.Where, w.OrderBy, w.Limit) > driver.Moving {
		return cannotForesee("unavailable.unsafe_rows")
	}
	if f.safety(w.Pieces()...) == driver.Unsafe {
		p.warn("warning.function")
		p.sideEffects = true
		p.callsUnsafe = true
	}
	findRows := f.foreseeChosen
	if w.Verb == "INSERT" {
		findRows = f.foreseeInsert
	}
	if err := findRows(ctx, p); err != nil {
		return err
	}
	if err := f.followCascades(ctx, p); err != nil {
		return err
	}
	if err := f.checkUndisturbed(p); err != nil {
		return err
	}
	return f.checkOrphans(ctx, p)
}

// foreseeRead gives an empty plan to a query that certainly changes nothing.
func (f *foresight) foreseeRead(ctx context.Context, s sqltext.Statement) error {
	if s.Verb != "SELECT" || f.blind {
		return cannotForesee("unavailable.kind")
	}
	if err := f.vet(ctx, s.Whole()); err != nil {
		return err
	}
	if f.safety(s.Whole()) > driver.Moving {
		return cannotForesee("unavailable.kind")
	}
	return nil
}

var (
	events = map[string]driver.Events{"INSERT": driver.OnInsert, "UPDATE": driver.OnUpdate, "DELETE": driver.OnDelete}
	// plainModifiers have no bearing on which rows a statement that succeeds has changed.
	plainModifiers = []string{"LOW_PRIORITY", "HIGH_PRIORITY", "QUICK", "ABORT", "OVERRIDING SYSTEM VALUE"}
)

// findTarget looks up the table that the statement writes, and says why its rows cannot be foreseen.
func (f *foresight) findTarget(ctx context.Context, p *plan) error {
	w := p.write
	event := events[w.Verb]
	if f.blind {
		return errDependent
	}
	t, err := f.shape(ctx, w.Target.Name, w.Target.Only || event == driver.OnInsert)
	if err != nil {
		return err
	}
	if t == nil {
		return cannotForesee("unavailable.form")
	}
	if t.Denied.Has(event) {
		return refuse("refusal.denied", t.Label)
	}
	if t.NoRollback && f.inList {
		return refuse("mysql.list_without_rollback", t.Label)
	}
	p.noteTriggers(t, event)
	if t.Opaque.Has(event) {
		return cannotForesee(t.WhyOpaque, t.Label)
	}
	if f.mayResolve(w, t) {
		return cannotForesee("shape.on_conflict", t.Label)
	}
	unusual := slices.ContainsFunc(w.Modifiers, func(m string) bool { return !slices.Contains(plainModifiers, m) })
	if unusual && !f.readResolution(w, t) || w.With.Uses().Writes {
		return cannotForesee("unavailable.form")
	}
	p.target = t
	p.unsure = make([]bool, len(t.Fields))
	for i, c := range t.Fields {
		p.unsure[i] = c.Unreadable
	}
	if f.locksTables {
		return f.LockTable(ctx, t)
	}
	return nil
}

// read runs a query for a plan. Once each has found that there can be no plan, the other rows are dropped,
// which keeps the session usable.
func (f *foresight) read(ctx context.Context, query sqltext.Fragment, each func([]driver.Value) error) error {
	f.query++
	var failure error
	err := f.Query(ctx, query, func(values []driver.Value) error {
		if failure == nil {
			failure = each(values)
		}
		if errors.Is(failure, errGaveUp) {
			return failure
		}
		return nil
	})
	if failure != nil && (err == nil || errors.Is(failure, errGaveUp)) {
		return failure
	}
	return err
}
