package change

import (
	"bytes"
	"encoding/gob"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// recordVersion is the first byte of a record. The rest is a gob, which goes by the names of the fields below and
// of driver.Value. Later releases must read it, so add fields, and rename none.
const recordVersion = 1

// record is what a call has changed.
type record struct {
	// Steps has an entry for each statement, in the order in which they ran.
	Steps [][]recordedEffect
	// Secrets are the values that the preview of an undo must hide too.
	Secrets []string
}

type recordedEffect struct {
	Schema, Table, Label string
	Only                 bool
	Columns              []recordedColumn
	Event                driver.Events
	Cascade, Follows     bool
	Rows                 []recordedRow
}

type recordedColumn struct {
	Name, Type    string
	Key, Assigned bool
}

type recordedRow struct{ Before, After []driver.Value }

// asBefore stands in After for a value that an update has left alone.
var asBefore = driver.Value{Null: true, Unknown: true}

func (r *row) recorded() recordedRow {
	out := recordedRow{Before: r.before, After: slices.Clone(r.after)}
	for i, v := range out.After {
		if r.before != nil && v == r.before[i] {
			out.After[i] = asBefore
		}
	}
	return out
}

func (r recordedRow) row() *row {
	out := &row{before: r.Before, after: slices.Clone(r.After)}
	for i, v := range out.after {
		if v == asBefore {
			out.after[i] = r.Before[i]
		}
	}
	return out
}

// size is at least what the row takes in a record.
func (r *row) size() int {
	bytes := size(r.before) + size(r.after)
	for i, v := range r.after {
		if r.before != nil && v == r.before[i] {
			bytes -= len(v.Text)
		}
	}
	return bytes
}

func newRecord(plans []*plan, secrets []string) record {
	r := record{Secrets: secrets}
	for _, p := range plans {
		var step []recordedEffect
		for _, e := range p.effects {
			if e.count > 0 {
				step = append(step, e.recorded())
			}
		}
		if step != nil {
			r.Steps = append(r.Steps, step)
		}
	}
	return r
}

func (e *effect) recorded() recordedEffect {
	t := e.table
	out := recordedEffect{
		Schema:  t.Name.Schema,
		Table:   t.Name.Name,
		Label:   t.Label,
		Only:    t.Only,
		Columns: e.recordedColumns(),
		Event:   e.event,
		Cascade: e.cascade,
		Follows: e.follows,
		Rows:    make([]recordedRow, len(e.rows)),
	}
	for i, r := range e.rows {
		out.Rows[i] = r.recorded()
	}
	return out
}

func (e *effect) recordedColumns() []recordedColumn {
	columns := make([]recordedColumn, len(e.table.Fields))
	for i, c := range e.table.Fields {
		columns[i] = recordedColumn{
			Name: c.Name, Type: c.Type, Key: slices.Contains(e.table.Key, i), Assigned: e.assigned[i],
		}
	}
	return columns
}

func (r recordedEffect) name() sqltext.Name { return sqltext.Name{Schema: r.Schema, Name: r.Table} }

// effectOn reports false if the table no longer has the columns and the key that it had.
func (r recordedEffect) effectOn(t *driver.Shape) (*effect, bool) {
	if t == nil || len(t.Fields) != len(r.Columns) {
		return nil, false
	}
	e := &effect{table: t, event: r.Event, cascade: r.Cascade, follows: r.Follows, count: int64(len(r.Rows))}
	for _, c := range r.Columns {
		e.assigned = append(e.assigned, c.Assigned)
	}
	for _, recorded := range r.Rows {
		e.rows = append(e.rows, recorded.row())
	}
	return e, slices.Equal(e.recordedColumns(), r.Columns)
}

func (r record) encode() ([]byte, error) {
	out := bytes.NewBuffer([]byte{recordVersion})
	err := gob.NewEncoder(out).Encode(r)
	return out.Bytes(), err
}

func decodeRecord(data []byte) (record, error) {
	var r record
	if len(data) == 0 || data[0] != recordVersion || gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&r) != nil {
		return r, refuse("refusal.record")
	}
	return r, nil
}
