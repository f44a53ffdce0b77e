package core

import (
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Sample arranges a preview's table for a reader, who looks first at which row it is, and then at what changes.
type Sample struct {
	protocol.PreviewTable
	// These hold the positions of the columns, each in one of them. Changed and SetWhenRun have those that an update
	// changes in some row: SetWhenRun if none of the new values is known, as with the time of the last update.
	Keys, Changed, SetWhenRun, Others []int
}

// NewSample arranges a table. Without a key, the first column stands for one.
func NewSample(table protocol.PreviewTable) Sample {
	s := Sample{PreviewTable: table}
	hasKey := slices.ContainsFunc(table.Columns, func(c protocol.PreviewColumn) bool { return c.Key })
	for i, column := range table.Columns {
		changes, known := s.changesIn(i)
		switch {
		case column.Key, !hasKey && i == 0:
			s.Keys = append(s.Keys, i)
		case changes && known:
			s.Changed = append(s.Changed, i)
		case changes:
			s.SetWhenRun = append(s.SetWhenRun, i)
		default:
			s.Others = append(s.Others, i)
		}
	}
	return s
}

// changesIn reports whether a column changes in some row, and whether any of its new values is known.
func (s Sample) changesIn(column int) (changes, known bool) {
	for _, row := range s.Rows {
		if cell := CellOf(row, column); cell.Changes {
			changes = true
			known = known || !cell.Value.SetWhenRun
		}
	}
	return changes, known
}

// BesideKey lists the columns that follow the key, in the order in which they are shown.
func (s Sample) BesideKey() []int { return slices.Concat(s.Changed, s.SetWhenRun, s.Others) }

// MoreRows counts the rows that change beyond those that are shown.
func (s Sample) MoreRows(shown int) int64 { return max(0, s.Count-int64(shown)) }

// SampleCell is one column of one row.
type SampleCell struct {
	// Value is the value after the change, or that of a row which is deleted.
	Value protocol.PreviewCell
	// Changes means that an update puts Value in the place of Old.
	Changes bool
	Old     protocol.PreviewCell
}

// CellOf returns a row's cell. One that the connector has left out is a cut value, of which nothing is known.
func CellOf(row protocol.PreviewRow, column int) SampleCell {
	at := func(cells []protocol.PreviewCell) protocol.PreviewCell {
		if column < len(cells) {
			return cells[column]
		}
		return protocol.PreviewCell{Cut: true}
	}
	if len(row.After) == 0 {
		return SampleCell{Value: at(row.Before)}
	}
	cell := SampleCell{Value: at(row.After)}
	if len(row.Before) > 0 && cell.Value.Changed {
		cell.Changes = true
		cell.Old = at(row.Before)
	}
	return cell
}
