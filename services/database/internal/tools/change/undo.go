package change

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Undo takes back an earlier call.
type Undo struct {
	call   Call
	id     string
	record record
	// digest is the guard. An undo does all that its record says or nothing, so the record stands for its rows.
	digest string
}

// LoadUndo reads the record of one of the user's changes. It does not touch the database.
func (c Call) LoadUndo(undoID string) (*Undo, error) {
	data, err := c.Undos.Load(undoID)
	if err != nil {
		return nil, err
	}
	r, err := decodeRecord(data)
	if err != nil {
		return nil, err
	}
	c.Secrets = r.Secrets
	return &Undo{call: c, id: undoID, record: r, digest: c.Digest(data)}, nil
}

// Secrets returns the values that the change has hidden.
func (u *Undo) Secrets() []string { return u.record.Secrets }

// Operations says what the undo does to which tables.
func (u *Undo) Operations() []sqltext.Operation {
	var all []sqltext.Operation
	for _, step := range slices.Backward(u.record.Steps) {
		for _, e := range step {
			operation := sqltext.Operation{Action: string(changes[opposite[e.Event]]), Object: e.name()}
			if !strings.Contains(e.Label, ".") {
				operation.Object.Schema = ""
			}
			if !slices.Contains(all, operation) {
				all = append(all, operation)
			}
		}
	}
	return all
}

// Preview shows what the undo would restore. It fails if a row has changed since.
func (u *Undo) Preview(ctx context.Context, d driver.Driver) (Forecast, error) {
	c := u.call
	s, err := d.Begin(ctx, false)
	if err != nil {
		return Forecast{}, err
	}
	defer s.Close()
	f := c.newForesight(s, false)
	f.undoes = true
	var plans []*plan
	for _, step := range slices.Backward(u.record.Steps) {
		p, err := f.foreseeUndo(ctx, step)
		if err != nil {
			return Forecast{}, Refusal(err)
		}
		plans = append(plans, p)
	}
	preview := c.draw(f, plans)
	for _, p := range plans {
		preview.NoUndo = cmp.Or(preview.NoUndo, p.noUndo)
	}
	preview.NoUndo = cmp.Or(preview.NoUndo, c.whyNoRecord(f))
	preview.Undoable = preview.NoUndo == ""
	g := guard{undoable: preview.Undoable, digests: []string{u.digest}}
	return Forecast{Preview: preview, Guard: g.String()}, nil
}

// Run restores the rows in one transaction, and keeps the record that undoes this in turn.
func (u *Undo) Run(ctx context.Context, d driver.Driver) (Result, error) {
	approved, ok := readGuard(u.call.Context.Guard, 1)
	if !ok || approved.digests[0] != "" && approved.digests[0] != u.digest {
		return Result{}, targetChanged("changed.rows")
	}
	a := &attempt{Call: u.call, approved: approved}
	s, err := d.Begin(ctx, true)
	if err != nil {
		return Result{}, err
	}
	defer s.Close()
	a.foresight = a.newForesight(s, true)
	a.undoes = true
	var affected int64
	for _, step := range slices.Backward(u.record.Steps) {
		p, err := a.foreseeUndo(ctx, step)
		if err != nil {
			return Result{}, err
		}
		if err := a.tally(p); err != nil {
			return Result{}, err
		}
		if err := a.restore(ctx, p); err != nil {
			return Result{}, err
		}
		own, _ := p.counts()
		affected += own
	}
	a.result.Outcomes = []driver.Outcome{{Affected: &affected}}
	a.result.UndoID, err = a.commit(ctx)
	if err != nil {
		return Result{}, err
	}
	a.forget(u.id)
	return a.counted(), nil
}

// foreseeUndo makes the plan that takes back one statement. The later statements' plans have been made.
func (f *foresight) foreseeUndo(ctx context.Context, step []recordedEffect) (*plan, error) {
	p := &plan{}
	for _, recorded := range step {
		t, err := f.shape(ctx, recorded.name(), recorded.Only)
		if err != nil {
			return nil, err
		}
		e, ok := recorded.effectOn(t)
		if !ok {
			return nil, targetChanged("changed.table", recorded.Label)
		}
		p.effects = append(p.effects, e.reversed())
	}
	for _, e := range p.effects {
		if err := f.checkUnchanged(ctx, e); err != nil {
			return nil, err
		}
	}
	for _, e := range p.effects {
		if err := f.checkKeysFree(ctx, e); err != nil {
			return nil, err
		}
	}
	for _, e := range p.effects {
		f.want(p, e)
	}
	if err := f.checkNoReferrers(ctx, p); err != nil {
		return nil, err
	}
	p.conclude(f.habits)
	return p, nil
}

// checkUnchanged compares an effect's rows with those that the table has now, and takes those in their place.
// A row that the undo has met before is as the undo leaves it.
func (f *foresight) checkUnchanged(ctx context.Context, e *effect) error {
	if e.event == driver.OnInsert {
		return nil
	}
	t := e.table
	keys := make([][]driver.Value, len(e.rows))
	for i, r := range e.rows {
		keys[i] = pick(r.before, t.Key)
	}
	found, err := f.byKey(ctx, t, keys, f.lock(t, ownRef, true))
	if err != nil {
		return err
	}
	for i, r := range e.rows {
		id := f.id(t, r.before)
		_, met := f.touched[id]
		f.touched[id] = mark{effect: e}
		if met && !f.writes {
			continue
		}
		now := found[encode(keys[i])]
		if now == nil || !met && !e.isAsLeft(r.before, now) {
			return targetChanged("changed.since", t.Label)
		}
		// A time stamp that has moved on is not the change's to take back.
		for place, v := range now {
			if r.after != nil && v != r.before[place] && !e.assigned[place] {
				r.after[place] = v
			}
		}
		r.before = now
	}
	return nil
}

// isAsLeft reports whether a row is as a change has left it. A stamp of the time of its last change does not count,
// so that one change can be undone after a later one was.
func (e *effect) isAsLeft(left, now []driver.Value) bool {
	for i, c := range e.table.Fields {
		isStamp := c.Clock && c.Stamped.Has(driver.OnUpdate) && !e.assigned[i]
		if left[i] != now[i] && !left[i].Unknown && !isStamp && c.Generated == "" {
			return false
		}
	}
	return true
}

// checkKeysFree makes sure that no row has come to have a key that the undo gives back.
func (f *foresight) checkKeysFree(ctx context.Context, e *effect) error {
	t := e.table
	var keys [][]driver.Value
	for _, r := range e.rows {
		if key := pick(r.after, t.Key); key != nil && !slices.Equal(key, pick(r.before, t.Key)) {
			keys = append(keys, key)
		}
	}
	found, err := f.byKey(ctx, t, keys, "")
	if err != nil {
		return err
	}
	maps.DeleteFunc(found, func(_ string, now []driver.Value) bool {
		_, met := f.touched[f.id(t, now)]
		return met
	})
	if len(found) == 0 {
		return nil
	}
	if renumbered, err := f.renumber(ctx, e, found); renumbered || err != nil {
		return err
	}
	return targetChanged("changed.since", t.Label)
}

// want settles what the undo writes to an effect's rows, and what it can promise of them.
func (f *foresight) want(p *plan, e *effect) {
	t := e.table
	late := make([]bool, len(t.Fields))
	onlyStamps := !slices.ContainsFunc(t.Triggers, func(trigger driver.Trigger) bool { return !trigger.OnlyStamps })
	quiet := e.follows && f.habits.QuietCascades || onlyStamps && f.habits.RestoresStamps
	for i := range late {
		late[i] = !quiet && stamped(t, i, e.event, !e.follows) && !slices.Contains(t.Key, i)
	}
	computed := computedFrom(t, late)
	for _, r := range e.rows {
		f.link(p, e, r)
		f.keptRows++
		f.keptBytes += r.size()
		if r.after == nil {
			continue
		}
		f.touched[f.id(t, r.after)] = mark{effect: e}
		r.wanted = r.after
		r.after = slices.Clone(r.after)
		for i := range r.after {
			if late[i] || computed[i] {
				r.after[i] = unknown
			}
		}
	}
}

// checkNoReferrers keeps an undo from deleting or changing, through a foreign key, rows that are not its own.
func (f *foresight) checkNoReferrers(ctx context.Context, p *plan) error {
	for _, l := range p.pending {
		if l.action() == driver.Restrict {
			l.dropRetaken()
		}
		found, err := f.hasReferrers(ctx, l)
		if errors.Is(err, errUncounted) {
			found, err = l.action() != driver.Restrict, nil
		}
		if err != nil {
			return err
		}
		if found {
			return targetChanged("changed.referred", l.Table.Name, l.parent.Label)
		}
	}
	p.pending = nil
	return nil
}
