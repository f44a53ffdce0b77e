package executor

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
)

// deletion is a table of equal rows, each cell of which holds the text.
func deletion(rows, columns int, text string) protocol.PreviewTable {
	row := protocol.PreviewRow{Before: slices.Repeat([]protocol.PreviewCell{{Text: text}}, columns)}
	return protocol.PreviewTable{
		Name:    "t",
		Change:  protocol.ChangeDelete,
		Count:   int64(rows),
		Columns: make([]protocol.PreviewColumn, columns),
		Rows:    slices.Repeat([]protocol.PreviewRow{row}, rows),
	}
}

func saysIncomplete(p *protocol.Preview) bool {
	return len(p.Warnings) > 0 && strings.Contains(p.Warnings[0], "left out")
}

func TestASoundPreviewIsKeptAsItIs(t *testing.T) {
	given, err := previewOfEdit(nil, editArgs{Rows: 4})
	must(t, err)
	given.Tables = append(given.Tables, deletion(protocol.MaxPreviewRows, 3, "李雷"))
	given.Warnings = []string{"There is no WHERE."}
	if got := cleanPreview(given, nil); !reflect.DeepEqual(got, given) {
		t.Errorf("got %+v", got)
	}
}

func TestAMalformedPreviewLosesWhatCannotBeDrawn(t *testing.T) {
	ragged := deletion(2, 2, "a")
	ragged.Rows[0].Before = ragged.Rows[0].Before[:1]
	got := cleanPreview(&protocol.Preview{
		RowsAffected: new(int64(5)),
		RowsInAll:    new(int64(4)),
		Tables:       []protocol.PreviewTable{{Change: "merge"}, {Change: protocol.ChangeInsert, Count: -1}, ragged},
	}, nil)
	hasCount := got.RowsAffected != nil || got.RowsInAll != nil
	if hasCount || len(got.Tables) != 1 || len(got.Tables[0].Rows) != 1 || !saysIncomplete(got) {
		t.Errorf("got %+v", got)
	}
}

func TestALargePreviewIsCutAndKeepsItsCounts(t *testing.T) {
	long := strings.Repeat("雷", protocol.MaxPreviewCellBytes)
	got := cleanPreview(&protocol.Preview{Tables: []protocol.PreviewTable{deletion(30, 40, long)}}, nil)
	cell := got.Tables[0].Rows[0].Before[0]
	fits := len(cell.Text) <= protocol.MaxPreviewCellBytes && sizeAsJSON(got) <= protocol.MaxPreviewBytes
	if !fits || !cell.Cut || !utf8.ValidString(cell.Text) || got.Tables[0].Count != 30 || saysIncomplete(got) {
		t.Errorf("got %d bytes, with the cell %+v and %q", sizeAsJSON(got), cell, got.Warnings)
	}

	got = cleanPreview(&protocol.Preview{
		Tables: slices.Repeat([]protocol.PreviewTable{deletion(1, 5, "a")}, 60),
		Diff:   strings.Repeat("+a line\n", protocol.MaxPreviewBytes/4),
	}, nil)
	fits = len(got.Tables) == protocol.MaxPreviewTables && sizeAsJSON(got) <= protocol.MaxPreviewBytes
	if !fits || !strings.HasSuffix(got.Diff, "+a line\n") || !saysIncomplete(got) {
		t.Errorf("got %d bytes in %d tables, with %q", sizeAsJSON(got), len(got.Tables), got.Warnings)
	}
}

func TestASecretIsHiddenInACellThatWasCutThroughIt(t *testing.T) {
	table := deletion(1, 1, "PIN open-ses")
	table.Rows[0].Before[0].Cut = true
	got := cleanPreview(&protocol.Preview{Tables: []protocol.PreviewTable{table}}, redact.Secrets{"open-sesame"})
	if text := got.Tables[0].Rows[0].Before[0].Text; text != "PIN "+protocol.Hidden {
		t.Errorf("got %q", text)
	}
}

func TestWhatMakesNoSenseInADescriptionIsUnknown(t *testing.T) {
	reporting := protocol.Traits{ReportsOperations: true, ReportsRows: true}
	huge := strings.Repeat("x", maxOperationBytes+1)
	for name, d := range map[string]protocol.Description{
		"too many operations":  {Operations: slices.Repeat([]string{"df"}, protocol.MaxOperations+1)},
		"an empty operation":   {Operations: []string{"df", ""}},
		"a huge verbatim part": {Verbatim: []string{huge}},
		"a huge alias":         {Operations: []string{"df"}, Aliases: map[string][]string{"df": {huge}}},
		"a negative count":     {Preview: &protocol.Preview{RowsInAll: new(int64(-1))}},
		"no count of cascades": {Preview: &protocol.Preview{RowsAffected: new(int64(1))}},
		"a scope with no text": {Scope: &protocol.Scope{Key: "all", Text: " "}},
	} {
		if facts := factsOf(d, reporting); !facts.IsZero() {
			t.Errorf("%s gives %.100v", name, facts)
		}
	}
	undeclared := protocol.Description{Operations: []string{"df"}, Preview: &protocol.Preview{RowsInAll: new(int64(1))}}
	if facts := factsOf(undeclared, protocol.Traits{}); !facts.IsZero() {
		t.Errorf("a tool that reports nothing gives %+v", facts)
	}
}
