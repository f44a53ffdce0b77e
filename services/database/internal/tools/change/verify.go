package change

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var errMismatch = errors.New("the statement has not done what its plan says")

// witness takes what a statement returns of the rows that it writes. It is nil where the engine returns none.
type witness struct {
	driver.Written
	count        int64
	values, keys sum
	// newKeys has the keys of an INSERT's rows.
	newKeys [][]driver.Value
	// unforeseenUpdates is how many more rows an upsert has updated than its plan says, as when another writer
	// has just inserted one.
	unforeseenUpdates int64
}

func (p *plan) returns(habits driver.Habits) bool {
	return p.target != nil && p.target.Filters == nil && habits.Returning.Has(events[p.write.Verb]) &&
		p.write.OrderBy.Empty() && p.write.Limit.Empty() && !p.onDuplicate(habits)
}

func (f *foresight) newWitness(p *plan) *witness {
	if !p.returns(f.habits) {
		return nil
	}
	t := p.target
	ref := "" // a column that is written bare can only be the target's, unless other tables take part
	if p.write.Joined && f.habits.ReturnsJoined {
		ref = p.write.Target.Ref
	}
	list := f.wholeRow(ref, t)
	if list == nil {
		return nil
	}
	w := &witness{}
	if p.write.Conflicts != nil && t.WasThere != "" {
		list = append(list, sqltext.SQL(t.WasThere))
		for _, e := range p.effects {
			if e.event == driver.OnUpdate && !e.cascade {
				w.unforeseenUpdates -= e.count
			}
		}
	}
	w.Written = driver.Written{
		Columns:  commas(list).String(),
		Count:    len(list),
		Appended: !p.write.Returning.Empty(),
		Row: func(selected []driver.Value) {
			values, wasThere := splitRow(t, selected)
			w.count++
			if len(wasThere) > 0 && !wasThere[0].Null {
				w.unforeseenUpdates++
			}
			f.addWritten(p, &w.values, &w.keys, values)
			if p.write.Verb == "INSERT" && !p.large && w.count <= maxKeptRows {
				w.newKeys = append(w.newKeys, pick(values, t.Key))
			}
		},
	}
	return w
}

func (w *witness) written() *driver.Written {
	if w == nil {
		return nil
	}
	return &w.Written
}

// verification compares what a statement has done with its plan, and gives the plan's rows their real values.
type verification struct {
	*foresight
	plan    *plan
	seen    *witness
	outcome driver.Outcome
	// strict compares the values too, and not only which rows have changed.
	strict bool
}

func (f *foresight) verify(ctx context.Context, p *plan, seen *witness, outcome driver.Outcome, strict bool) error {
	v := verification{foresight: f, plan: p, seen: seen, outcome: outcome, strict: strict}
	if !v.countsAgree() {
		return errMismatch
	}
	if seen != nil && !p.overtaken && !v.witnessAgrees() {
		return errMismatch
	}
	if p.large {
		return nil
	}
	for _, e := range p.effects {
		if e.table.Key == nil || e.count == 0 {
			continue
		}
		if err := v.readBack(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// witnessAgrees always compares the values of deleted rows, because the record has those of the plan.
func (v verification) witnessAgrees() bool {
	byValues := v.strict || v.plan.write.Verb == "DELETE"
	return v.seen.keys == v.plan.keys && v.seen.unforeseenUpdates == 0 && (!byValues || v.seen.values == v.plan.values)
}

// countsAgree allows for the rows that an engine does not count: those that stay as they are,
// and those that a cascade has deleted first.
func (v verification) countsAgree() bool {
	own, _ := v.plan.counts()
	if v.outcome.Affected == nil {
		return own == 0
	}
	affected := *v.outcome.Affected
	if v.plan.onDuplicate(v.habits) {
		_, possible := v.plan.updatedRows(affected)
		return possible
	}
	mayBeFewer := v.plan.overtaken || v.habits.CountsChanged && v.plan.write.Verb == "UPDATE"
	return affected == own || affected < own && mayBeFewer
}

func (v verification) readBack(ctx context.Context, e *effect) error {
	if e.event == driver.OnInsert {
		return v.readInserted(ctx, e)
	}
	// A trigger that does more than stamp may change the row again, after RETURNING has shown it.
	strict := v.strict && (!v.plan.sideEffects || v.seen == nil && !e.cascade)
	changed, err := v.readChanged(ctx, v.plan, e, strict)
	if errors.Is(err, errLateKey) {
		return nil
	}
	if err != nil {
		return err
	}
	if v.habits.CountsChanged && e.event == driver.OnUpdate && !e.cascade && v.plan.noUndo == "" {
		counted := *v.outcome.Affected // countsAgree has seen that there is a count
		if v.plan.onDuplicate(v.habits) {
			counted, _ = v.plan.updatedRows(counted)
		}
		if changed < counted {
			return errMismatch
		}
	}
	return nil
}

var errLateKey = errors.New("a row's key is only set when the statement runs")

// readChanged reads an effect's rows by their keys. It returns how many differ from what they were.
func (f *foresight) readChanged(ctx context.Context, p *plan, e *effect, strict bool) (changed int64, err error) {
	keys := make([][]driver.Value, len(e.rows))
	for i, r := range e.rows {
		keys[i] = pick(r.written(), e.table.Key)
		if !isWhole(keys[i]) {
			return 0, errLateKey
		}
	}
	found, err := f.byKey(ctx, e.table, keys, "")
	if err != nil {
		return 0, err
	}
	if e.event == driver.OnDelete { // a row that is replaced hands its key on
		for key := range p.insertedKeys(e.table) {
			delete(found, key)
		}
	}
	for i, r := range e.rows {
		now := found[encode(keys[i])]
		if (now == nil) != (r.after == nil) || now != nil && strict && !agree(r.after, now) {
			return 0, errMismatch
		}
		r.after = now
		if !slices.Equal(r.before, now) {
			changed++
		}
	}
	return changed, nil
}

// readInserted replaces the foreseen rows of an INSERT with the real ones.
func (v verification) readInserted(ctx context.Context, e *effect) error {
	keys := v.newKeys(e)
	if keys == nil {
		return nil
	}
	found, err := v.byKey(ctx, e.table, keys, "")
	if err != nil {
		return err
	}
	if len(found) != len(e.rows) || len(keys) != len(e.rows) {
		return errMismatch
	}
	for i, key := range keys {
		now := found[encode(key)]
		if now == nil || v.seen == nil && v.strict && !agree(e.rows[i].after, now) {
			return errMismatch
		}
		e.rows[i].after = now
	}
	return nil
}

// newKeys returns the keys of the rows that an INSERT has added, or nil if they cannot be told.
func (v verification) newKeys(e *effect) [][]driver.Value {
	if v.seen != nil {
		updated := map[string]bool{}
		for _, other := range v.plan.effects {
			for _, r := range other.rows {
				if other.event == driver.OnUpdate && !other.cascade {
					updated[encode(pick(r.after, e.table.Key))] = true
				}
			}
		}
		return slices.DeleteFunc(v.seen.newKeys, func(key []driver.Value) bool { return updated[encode(key)] })
	}
	keys := make([][]driver.Value, len(e.rows))
	for i, r := range e.rows {
		keys[i] = pick(r.after, e.table.Key)
	}
	switch e.lateKeys() {
	case 0:
		return keys
	case len(e.rows):
		next, ok := new(big.Int).SetString(v.outcome.InsertID, 10)
		if !e.countsKeys(v.habits) {
			return nil
		}
		if !ok {
			return [][]driver.Value{}
		}
		for i := range keys {
			keys[i] = []driver.Value{{Text: next.String()}}
			next.Add(next, big.NewInt(v.habits.KeyStep))
		}
		return keys
	}
	return nil
}

// lateKeys counts the rows whose key is only set when the statement runs.
func (e *effect) lateKeys() int {
	late := 0
	for _, r := range e.rows {
		if slices.ContainsFunc(pick(r.after, e.table.Key), isUnknown) {
			late++
		}
	}
	return late
}

// countsKeys reports whether the keys that an INSERT generates follow from the first.
func (e *effect) countsKeys(habits driver.Habits) bool {
	t := e.table
	return habits.KeyStep > 0 && len(t.Key) == 1 && t.Fields[t.Key[0]].Serial && t.Fields[t.Key[0]].Stamped == 0
}
