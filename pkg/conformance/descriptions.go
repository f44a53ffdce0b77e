package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func (r *run) checkTraits(context.Context) error {
	for _, t := range r.card.Tools {
		if err := r.validTraits(t); err != nil {
			return fmt.Errorf("%s: %w", t.ID, err)
		}
	}
	return nil
}

func (r *run) validTraits(t protocol.Tool) error {
	if (t.ReportsOperations || t.ReportsRows) && !t.Describable {
		return errors.New("it reports operations or rows, but is not describable")
	}
	if t.Sequential && t.Effect != protocol.EffectRead {
		return errors.New("only a read can be marked sequential")
	}
	for _, id := range t.CoveredBy {
		if _, declared := r.card.Tool(id); !declared {
			return fmt.Errorf("covered_by names %q, which the Card lacks", id)
		}
	}
	if read, _ := r.card.Tool(t.PreviewReadsAs); t.PreviewReadsAs != "" && read.Effect != protocol.EffectRead {
		return fmt.Errorf("preview_reads_as names %q, which is no read of the Card", t.PreviewReadsAs)
	}
	undo, _ := r.card.Tool(t.UndoneBy)
	if t.UndoneBy != "" && (undo.Effect == protocol.EffectRead || !takes(undo, protocol.ArgUndoID)) {
		return fmt.Errorf("undone_by names %q, which is no tool with an effect and an undo_id", t.UndoneBy)
	}
	return nil
}

func (r *run) checkReadyRules(context.Context) error {
	var seen []string
	for _, rule := range r.card.ReadyRules {
		t, _ := r.card.Tool(rule.ToolID)
		switch {
		case rule.ID == "" || rule.Title == "" || len(rule.Operations) == 0:
			return errors.New("a ready rule needs an id, a title and operations")
		case slices.Contains(seen, rule.ID):
			return fmt.Errorf("the ready rule %s is declared twice", rule.ID)
		case !t.ReportsOperations:
			return fmt.Errorf("the ready rule %s is for %q, which reports no operations", rule.ID, rule.ToolID)
		}
		seen = append(seen, rule.ID)
	}
	return nil
}

func validDescription(d protocol.Description) error {
	hasCopy := len(d.Arguments) > 0 && string(d.Arguments) != "null"
	switch {
	case hasCopy && d.Arguments[0] != '{':
		return errors.New("the ack's arguments are not an object")
	case !hasCopy && len(d.Spellings) > 0:
		return errors.New("the ack has spellings, but no arguments that hide them")
	case len(d.Operations) > 0 && len(d.Verbatim) > 0:
		return errors.New("the ack has both operations and verbatim")
	case d.Scope != nil && (d.Scope.Key == "" || d.Scope.Text == ""):
		return errors.New("the ack's scope needs a key and a text")
	case d.Preview == nil:
		return nil
	}
	for _, table := range d.Preview.Tables {
		if err := validTable(table); err != nil {
			return fmt.Errorf("the preview of %s: %w", table.Name, err)
		}
	}
	return nil
}

func validTable(table protocol.PreviewTable) error {
	if int64(len(table.Rows)) > min(table.Count, protocol.MaxPreviewRows) {
		return errors.New("it has more rows than its count, or than the limit")
	}
	before, after := len(table.Columns), len(table.Columns)
	switch table.Change {
	case protocol.ChangeInsert:
		before = 0
	case protocol.ChangeDelete:
		after = 0
	case protocol.ChangeUpdate:
	default:
		return fmt.Errorf("its change %q is not insert, update or delete", table.Change)
	}
	for _, row := range table.Rows {
		if len(row.Before) != before || len(row.After) != after {
			return errors.New("a row's cells do not fit its columns and its change")
		}
	}
	return nil
}
