package change

import (
	"errors"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// errGaveUp ends the plan of a change that is too large to undo, where nothing else needs one.
var errGaveUp = errors.New("the change is too large to undo")

// ledger knows which rows a call has met, and how much of them it holds.
type ledger struct {
	touched map[rowID]mark
	// statement and query count those of the call.
	statement, query int32
	// tracked counts the marks and the keys of links.
	tracked             int
	keptRows, keptBytes int
}

type rowID [16]byte

// mark says how a row was first met.
type mark struct {
	effect *effect
	// row is nil if it is not kept.
	row              *row
	statement, query int32
	// after tells whether a join gives a row the same values each time.
	after [8]byte
}

// id tells a row by its key. In a table without one, rows that are alike share an id.
func (f *foresight) id(t *driver.Shape, values []driver.Value) rowID {
	if t.Key != nil {
		values = pick(values, t.Key)
	}
	hash := f.hasher.hash(t.SQL, nil, values)
	return rowID(hash[:])
}

// add counts a row of an effect, unless the plan has it already.
func (f *foresight) add(p *plan, e *effect, r *row) error {
	tracks := r.before != nil && (f.inList || e.cascade || e.table.References != nil || p.joined())
	if !tracks {
		f.count(p, e, r)
		return f.checkSize(p)
	}
	id := f.id(e.table, r.before)
	after := f.hasher.hash("", nil, r.after)
	next := mark{effect: e, statement: f.statement, query: f.query, after: [8]byte(after[:])}
	first, met := f.touched[id]
	// Rows that are alike are all found by the same queries.
	if twin := e.table.Key == nil && first.query == f.query; met && !twin {
		return f.meetAgain(p, first, next, r)
	}
	if f.count(p, e, r) {
		next.row = r
	}
	switch {
	case f.track():
		f.touched[id] = next
	case e.cascade || p.joined():
		return errTooMany
	}
	return f.checkSize(p)
}

var errTooMany = cannotForesee("unavailable.too_many", maxTracked)

func (p *plan) joined() bool { return p.write != nil && p.write.Joined }

// track reports whether there is room for one more key.
func (l *ledger) track() bool {
	l.tracked++
	return l.tracked <= maxTracked
}

func (f *foresight) checkSize(p *plan) error {
	if p.large && f.givesUp {
		return errGaveUp
	}
	return nil
}

// count adds a row to an effect and to the plan's sums, and reports whether the row is kept.
func (f *foresight) count(p *plan, e *effect, r *row) bool {
	e.count++
	f.show(p, e, r)
	if f.writes && !e.cascade && p.target != nil {
		f.addWritten(p, &p.values, &p.keys, r.written())
	}
	f.link(p, e, r)

	f.keptRows++
	bytes := r.size()
	f.keptBytes += bytes
	p.large = p.large || f.keptRows > maxKeptRows || f.keptBytes > maxKeptBytes
	if p.large && !e.needsSample(bytes) {
		return false
	}
	e.rows = append(e.rows, r)
	return true
}

// needsSample reports whether a row of some size is worth holding only to be shown.
func (e *effect) needsSample(bytes int) bool {
	return len(e.rows) == 0 || len(e.rows) < protocol.MaxPreviewRows && bytes <= protocol.MaxPreviewBytes
}

// show adds a row to what the guard covers.
func (f *foresight) show(p *plan, e *effect, r *row) {
	label := e.table.SQL + strconv.FormatBool(e.cascade)
	p.shown.add(f.hasher.hash(label, nil, r.before, r.after))
}

// addWritten adds a row of the plan's target to a sum of values and a sum of keys.
func (f *foresight) addWritten(p *plan, values, keys *sum, written []driver.Value) {
	values.add(f.hasher.hash("", p.unsure, written))
	key := pick(written, p.target.Key)
	for i, place := range p.target.Key {
		if p.unsure[place] {
			key[i] = unknown
		}
	}
	keys.add(f.hasher.hash("", nil, key))
}

// meetAgain decides what becomes of a row that the call reaches a second time.
func (f *foresight) meetAgain(p *plan, first, next mark, r *row) error {
	gone := first.effect.event == driver.OnDelete
	e := next.effect
	switch {
	case gone && e.cascade:
		p.overtaken = p.overtaken || first.statement == next.statement && !first.effect.cascade
		return nil
	case first.statement != next.statement:
		return errDependent
	case !e.cascade && first.after == next.after:
		return nil
	case !e.cascade:
		return cannotForesee("unavailable.ambiguous")
	case first.effect != e || e.table.Key == nil:
		return cannotForesee("unavailable.overlap", e.table.Label)
	}
	// Two foreign keys change the same row.
	f.show(p, e, r)
	f.link(p, e, r)
	if first.row == nil {
		return nil
	}
	merged := slices.Clone(first.row.after)
	for i, v := range r.after {
		if v != r.before[i] {
			merged[i] = v
		}
	}
	first.row.after = merged
	return nil
}
