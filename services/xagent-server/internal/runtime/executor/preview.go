package executor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

const (
	maxPreviewNameBytes = 300
	maxWarnings         = 100
	maxWarningBytes     = 1000
)

// previewCleaner makes a connector's preview fit to be stored and drawn.
type previewCleaner struct {
	secrets redact.Secrets
	// incomplete is set once something is left out that an approver would miss. Further samples are not that.
	incomplete bool
}

// cleanPreview returns a preview without the call's secrets, within the protocol's limits,
// and with a cell for each column in each of its rows.
func cleanPreview(given *protocol.Preview, secrets redact.Secrets) *protocol.Preview {
	if given == nil {
		return nil
	}
	c := previewCleaner{secrets: secrets}
	p := &protocol.Preview{
		Diff:          secrets.Text(given.Diff),
		Unavailable:   c.text(given.Unavailable, maxSummaryBytes),
		Undoable:      given.Undoable,
		NoUndo:        c.text(given.NoUndo, maxSummaryBytes),
		GuardOptional: given.GuardOptional,
	}
	if countsMakeSense(given.RowsAffected, given.RowsInAll) {
		p.RowsAffected = given.RowsAffected
		p.RowsInAll = given.RowsInAll
	}
	for _, warning := range firstOf(given.Warnings, maxWarnings) {
		p.Warnings = append(p.Warnings, c.text(warning, maxWarningBytes))
	}
	for _, table := range firstOf(given.Tables, protocol.MaxPreviewTables) {
		if cleaned, ok := c.table(table); ok {
			p.Tables = append(p.Tables, cleaned)
		}
	}
	c.shrink(p)
	if c.incomplete || len(p.Warnings) < len(given.Warnings) || len(p.Tables) < len(given.Tables) {
		p.Warnings = slices.Insert(p.Warnings, 0, texts.English("call.preview_incomplete"))
	}
	return p
}

func firstOf[T any](all []T, count int) []T { return all[:min(len(all), count)] }

// text hides the secrets before the cut, which could go through one.
func (c *previewCleaner) text(text string, limit int) string {
	return core.Clip(c.secrets.Text(text), limit)
}

func (c *previewCleaner) table(given protocol.PreviewTable) (table protocol.PreviewTable, ok bool) {
	changes := []protocol.Change{protocol.ChangeInsert, protocol.ChangeUpdate, protocol.ChangeDelete}
	if !slices.Contains(changes, given.Change) || given.Count < 0 {
		return table, false
	}
	table = protocol.PreviewTable{
		Name:    c.text(given.Name, maxPreviewNameBytes),
		Change:  given.Change,
		Count:   given.Count,
		Cascade: given.Cascade,
	}
	for _, column := range given.Columns {
		column.Name = c.text(column.Name, maxPreviewNameBytes)
		table.Columns = append(table.Columns, column)
	}
	before, after := len(table.Columns), len(table.Columns)
	if table.Change == protocol.ChangeInsert {
		before = 0
	}
	if table.Change == protocol.ChangeDelete {
		after = 0
	}
	for _, row := range firstOf(given.Rows, protocol.MaxPreviewRows) {
		if len(row.Before) != before || len(row.After) != after {
			c.incomplete = true
			continue
		}
		table.Rows = append(table.Rows, protocol.PreviewRow{Before: c.cells(row.Before), After: c.cells(row.After)})
	}
	return table, true
}

func (c *previewCleaner) cells(given []protocol.PreviewCell) []protocol.PreviewCell {
	cells := slices.Clone(given)
	for i := range cells {
		cell := &cells[i]
		cell.Text = c.secrets.Text(cell.Text)
		if len(cell.Text) > protocol.MaxPreviewCellBytes {
			cell.Text = strings.ToValidUTF8(cell.Text[:protocol.MaxPreviewCellBytes], "")
			cell.Cut = true
		}
		if given[i].Cut {
			cell.Text = c.secrets.CutText(cell.Text)
		}
	}
	return cells
}

// shrink halves the samples, and then the diff, until the preview is within its size.
// The counts and the warnings stay, since their own limits bound them.
func (c *previewCleaner) shrink(p *protocol.Preview) {
	hasSample := func(table protocol.PreviewTable) bool { return len(table.Columns)+len(table.Rows) > 0 }
	for sizeAsJSON(p) > protocol.MaxPreviewBytes {
		switch {
		case slices.ContainsFunc(p.Tables, hasSample):
			c.halveSamples(p.Tables)
		case p.Diff != "":
			lastBreak := strings.LastIndexByte(p.Diff[:len(p.Diff)/2], '\n')
			p.Diff = p.Diff[:lastBreak+1]
			c.incomplete = true
		default:
			return
		}
	}
}

func (c *previewCleaner) halveSamples(tables []protocol.PreviewTable) {
	for i := range tables {
		table := &tables[i]
		table.Rows = table.Rows[:len(table.Rows)/2]
		if len(table.Rows) == 0 {
			table.Columns = nil
			c.incomplete = true
		}
	}
}

func sizeAsJSON(p *protocol.Preview) int {
	encoded, _ := json.Marshal(p) // it holds only texts, numbers and flags
	return len(encoded)
}
