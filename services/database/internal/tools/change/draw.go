package change

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	maxWarnings = 100
	// tableBytes is the room of a preview's tables. The rest is for its texts.
	tableBytes = protocol.MaxPreviewBytes * 3 / 4
)

var changes = map[driver.Events]protocol.Change{
	driver.OnInsert: protocol.ChangeInsert,
	driver.OnUpdate: protocol.ChangeUpdate,
	driver.OnDelete: protocol.ChangeDelete,
}

// draw gives the counts, the warnings and the first rows of some plans.
func (c Call) draw(f *foresight, plans []*plan) *protocol.Preview {
	var own, all int64
	preview := &protocol.Preview{RowsAffected: &own, RowsInAll: &all}
	for _, p := range plans {
		planOwn, planAll := p.counts()
		own += planOwn
		all += planAll
		if !p.isCounted() {
			preview.RowsInAll = nil
		}
		for _, warning := range p.warnings {
			if len(preview.Warnings) < maxWarnings && !slices.Contains(preview.Warnings, warning) {
				preview.Warnings = append(preview.Warnings, warning)
			}
		}
		for i, e := range p.effects {
			if shown := e.count > 0 || i == 0 && planAll == 0; shown {
				preview.Tables = c.drawEffect(f, preview.Tables, e)
			}
		}
	}
	preview.Tables = fit(preview.Tables[:min(len(preview.Tables), protocol.MaxPreviewTables)])
	return preview
}

// drawEffect adds an effect to the tables. Statements in a row that do the same to one table share an entry.
func (c Call) drawEffect(f *foresight, tables []protocol.PreviewTable, e *effect) []protocol.PreviewTable {
	table := protocol.PreviewTable{Name: e.table.Label, Change: changes[e.event], Cascade: e.cascade}
	for i, field := range e.table.Fields {
		if !field.Unreadable {
			column := protocol.PreviewColumn{Name: field.Name, Key: slices.Contains(e.table.Key, i)}
			table.Columns = append(table.Columns, column)
		}
	}
	if last := len(tables) - 1; last >= 0 && tables[last].Name == table.Name &&
		tables[last].Change == table.Change && tables[last].Cascade == table.Cascade {
		table = tables[last]
		tables = tables[:last]
	}
	table.Count += e.count
	for _, r := range e.rows[:min(len(e.rows), protocol.MaxPreviewRows-len(table.Rows))] {
		table.Rows = append(table.Rows, protocol.PreviewRow{
			Before: c.drawCells(f, e.table, r.before, nil),
			After:  c.drawCells(f, e.table, r.after, r.before),
		})
	}
	return append(tables, table)
}

// drawCells marks the values that differ from those of old, which may be nil.
func (c Call) drawCells(f *foresight, t *driver.Shape, values, old []driver.Value) []protocol.PreviewCell {
	var cells []protocol.PreviewCell
	for i, v := range values {
		if t.Fields[i].Unreadable {
			continue
		}
		cell := protocol.PreviewCell{Null: v.Null, SetWhenRun: v.Unknown, Changed: old != nil && v != old[i]}
		if !v.Null && !v.Unknown {
			cell.Text = c.hide(f.Show(&t.Fields[i], v.Text))
			cell.Cut = len(cell.Text) > protocol.MaxPreviewCellBytes
			cell.Text = strings.ToValidUTF8(cell.Text[:min(len(cell.Text), protocol.MaxPreviewCellBytes)], "")
		}
		cells = append(cells, cell)
	}
	return cells
}

// fit shortens the samples until the tables fit a preview. At the worst, only their counts are left.
func fit(tables []protocol.PreviewTable) []protocol.PreviewTable {
	for most := protocol.MaxPreviewRows / 2; ; most /= 2 {
		text, _ := json.Marshal(tables) // plain values have no error
		if len(text) <= tableBytes {
			return tables
		}
		for i := range tables {
			tables[i].Rows = tables[i].Rows[:min(len(tables[i].Rows), most)]
			if most == 0 {
				tables[i].Columns = nil
			}
		}
		if most == 0 {
			return tables
		}
	}
}
