package tests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// showcase is a connector whose one write has the preview that its argument names. It shows that the console and
// the chats draw a preview without knowing its connector.
type showcase struct{}

type showcaseArgs struct {
	Show string `json:"show"`
}

type showcaseUndo struct {
	UndoID string `json:"undo_id"`
}

func addShowcase(t *testing.T, s *harness.Server) {
	t.Helper()
	chinese := map[string]map[string]string{"zh-CN": {"%s, for at most %d rows": "%s，最多 %d 行"}}
	c := connectortest.Start(t, connector.Definition[struct{}]{
		Info:    connector.Info{CardID: "resource.showcase", Name: "Showcase", Version: "1.0.0", Translations: chinese},
		Command: "showcase", ConfigRoot: "showcase_connector",
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return showcase{}, nil },
	}, "")
	s.Admin.Must("POST", "/connectors", harness.Object{"url": c.URL, "api_key": connectortest.APIKey}, nil)
	s.Admin.Connect("resource.showcase", "open", nil)
}

func (showcase) Offer() connector.Offer {
	login := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	read := func(context.Context, *tool.Call, struct{}) (struct{}, error) { return struct{}{}, nil }
	write := func(_ context.Context, call *tool.Call, _ showcaseArgs) (harness.Object, error) {
		id, err := call.Undos.Keep([]byte("old rows"))
		results := []harness.Object{
			{"rows_affected": 326},
			{"columns": []harness.Object{{"name": "total"}}, "rows": [][]int{{42}}},
		}
		return harness.Object{"undo_id": id, "rows_affected": 326, "rows_in_all": 1530, "results": results}, err
	}
	describe := func(_ context.Context, _ *tool.Call, in showcaseArgs) (protocol.Description, error) {
		scope := &protocol.Scope{Key: in.Show, Text: "update customer, for at most 100 rows"}
		preview := showcasePreview(in.Show)
		return protocol.Description{Summary: "Change the customers", Scope: scope, Preview: preview}, nil
	}
	undo := func(_ context.Context, call *tool.Call, in showcaseUndo) (map[string]string, error) {
		record, err := call.Undos.Load(in.UndoID)
		return map[string]string{"restored": string(record)}, err
	}
	change := tool.Spec{ID: "show_change", Effect: protocol.EffectWrite}
	change.Traits = protocol.Traits{ReportsRows: true, PreviewReadsAs: "show_read", UndoneBy: "show_undo"}
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: login}},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "show_read", Effect: protocol.EffectRead}, read),
			tool.Describable(tool.New(change, write), describe),
			tool.New(tool.Spec{ID: "show_undo", Effect: protocol.EffectWrite}, undo),
		},
	}
}

func showcasePreview(name string) *protocol.Preview {
	switch name {
	case "one column":
		cleared := wideCustomers(protocol.PreviewCell{Null: true}, protocol.PreviewCell{SetWhenRun: true})
		return &protocol.Preview{
			RowsAffected:  new(int64(326)),
			RowsInAll:     new(int64(326)),
			Tables:        []protocol.PreviewTable{cleared},
			Warnings:      []string{"The statement has no WHERE, so it changes every row."},
			Undoable:      true,
			GuardOptional: true,
		}
	case "cascade":
		long := "\u202e" + strings.Repeat("long ", 12) + "text"
		customers := wideCustomers(protocol.PreviewCell{Text: long, Cut: true},
			protocol.PreviewCell{Text: "2026-03-01 00:00:00"}, protocol.PreviewCell{SetWhenRun: true})
		rentals := wideCustomers()
		rentals.Name, rentals.Change, rentals.Cascade, rentals.Count = "rental", protocol.ChangeDelete, true, 1204
		for i := range rentals.Rows {
			rentals.Rows[i].After = nil
		}
		return &protocol.Preview{
			RowsAffected: new(int64(326)),
			RowsInAll:    new(int64(1530)),
			Tables:       []protocol.PreviewTable{customers, rentals},
			NoUndo:       "The table rental has no primary key.",
		}
	case "diff":
		return &protocol.Preview{Undoable: true, Diff: "--- site.conf\n+++ site.conf\n@@ -3,4 +3,4 @@\n server {\n" +
			"-    listen 80;\n+    listen 443 ssl; # " + strings.Repeat("a long remark ", 9) + "\n \n }\n"}
	}
	return &protocol.Preview{Unavailable: "A procedure can do anything.", NoUndo: "It is not known what it changes."}
}

// wideCustomers is a table of 30 columns, whose last ones get new values.
func wideCustomers(values ...protocol.PreviewCell) protocol.PreviewTable {
	table := protocol.PreviewTable{Name: "customer", Change: protocol.ChangeUpdate, Count: 326}
	table.Columns = []protocol.PreviewColumn{{Name: "first_name"}, {Name: "customer_id", Key: true}}
	for len(table.Columns) < 28 {
		table.Columns = append(table.Columns, protocol.PreviewColumn{Name: fmt.Sprint("note_", len(table.Columns))})
	}
	table.Columns = append(table.Columns, []protocol.PreviewColumn{{Name: "last_update"}, {Name: "email"}}...)
	for i, email := range []string{"mary.smith@sakilacustomer.org", "NULL", "", "linda@example.test "} {
		before := make([]protocol.PreviewCell, len(table.Columns))
		before[0].Text = "Customer"
		before[1].Text = fmt.Sprint(i + 1)
		before[28].Text = "2026-02-15 09:57:20"
		before[29].Text = email
		after := slices.Clone(before)
		for back, value := range values {
			value.Changed = true
			after[29-back] = value
		}
		table.Rows = append(table.Rows, protocol.PreviewRow{Before: before, After: after})
	}
	return table
}
