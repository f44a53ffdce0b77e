package console_test

import (
	"context"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// ledger is a connector with a write that has a preview and an undo.
type ledger struct {
	// moved means that the rows are no longer those of the preview.
	moved atomic.Bool
}

type ledgerArgs struct {
	Text    string        `json:"text,omitempty"`
	Entries []ledgerEntry `json:"entries,omitempty"`
}

type ledgerEntry struct {
	Amount string `json:"amount"`
}

type ledgerUndo struct {
	UndoID string `json:"undo_id"`
}

func ledgerPreview() *protocol.Preview {
	table := protocol.PreviewTable{Name: markup, Change: protocol.ChangeUpdate, Count: 1326}
	table.Columns = []protocol.PreviewColumn{{Name: "same"}, {Name: markup}, {Name: "id", Key: true}}
	for _, change := range [][2]protocol.PreviewCell{
		{{Text: "NULL"}, {Null: true, Changed: true}},
		{{}, {SetWhenRun: true, Changed: true}},
		{{Text: "private\u202e"}, {Text: markup, Cut: true, Changed: true}},
	} {
		table.Rows = append(table.Rows, protocol.PreviewRow{
			Before: []protocol.PreviewCell{{Text: "There is no WHERE."}, change[0], {Text: "7"}},
			After:  []protocol.PreviewCell{{Text: "There is no WHERE."}, change[1], {Text: "7"}},
		})
	}
	return &protocol.Preview{
		RowsAffected:  new(int64(1326)),
		RowsInAll:     new(int64(1330)),
		Tables:        []protocol.PreviewTable{table},
		Diff:          "--- a\n+++ b\n@@ -1 +1 @@\n--- gone\n+" + markup + "\n",
		Warnings:      []string{"There is no WHERE.", markup},
		Undoable:      true,
		GuardOptional: true,
	}
}

func (l *ledger) describe(context.Context, *tool.Call, ledgerArgs) (protocol.Description, error) {
	return protocol.Description{
		Summary: "Change the ledger",
		Guard:   map[bool]string{false: "as shown", true: "moved"}[l.moved.Load()],
		Scope:   &protocol.Scope{Key: "small", Text: "small changes"},
		Preview: ledgerPreview(),
	}, nil
}

func (*ledger) write(_ context.Context, c *tool.Call, in ledgerArgs) (map[string]any, error) {
	if in.Text == "lost" {
		return nil, tool.Errorf(protocol.CodeOutcomeUnknown, "the answer was lost")
	}
	id, err := c.Undos.Keep([]byte("old rows"))
	results := []map[string]any{
		{"rows_affected": 1326},
		{"columns": []map[string]string{{"name": "total"}}, "rows": [][]int{{42}}},
	}
	return map[string]any{"undo_id": id, "rows_affected": 1326, "rows_in_all": 1330, "results": results}, err
}

func (l *ledger) describeUndo(context.Context, *tool.Call, ledgerUndo) (protocol.Description, error) {
	if l.moved.Load() {
		return protocol.Description{}, tool.Errorf(protocol.CodeTargetChanged, "2 rows have changed since")
	}
	return protocol.Description{Summary: "Restore the ledger", Preview: &protocol.Preview{NoUndo: "it is an undo"}}, nil
}

func (l *ledger) Offer() connector.Offer {
	login := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	undo := func(context.Context, *tool.Call, ledgerUndo) (struct{}, error) { return struct{}{}, nil }
	restore := tool.Spec{ID: "ledger_undo", Effect: protocol.EffectWrite}
	write := tool.Spec{ID: "ledger_write", Effect: protocol.EffectWrite}
	write.Traits = protocol.Traits{ReportsRows: true, PreviewReadsAs: "ledger_read", UndoneBy: "ledger_undo"}
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: login}},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "ledger_read", Effect: protocol.EffectRead}, echo),
			tool.Describable(tool.New(write, l.write), l.describe),
			tool.Describable(tool.New(restore, undo), l.describeUndo),
		},
	}
}

func startWithLedger(t *testing.T) (*site, *ledger) {
	s, l := start(t), &ledger{}
	chinese := map[string]string{"There is no WHERE.": "没有 WHERE。", "small changes": "小改动"}
	s.AddConnector(connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{CardID: "resource.ledger", Name: "Ledger", Version: "1.0.0",
			Translations: map[string]map[string]string{"zh-CN": chinese}},
		Command: "ledger", ConfigRoot: "ledger_connector",
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return l, nil },
	}, "").URL, connectortest.APIKey)
	s.admin.post("/connect/resource.ledger", "flow", "open").leads()
	return s, l
}

const undoForm = `action="(/calls/[^/"]+/undo)"`

// decideAt waits for the approval on a page, and presses one of its buttons.
func (b *browser) decideAt(page, decision string) {
	b.t.Helper()
	b.post(b.await(page, `value="`+decision+`"`).find(decisionForm), "decision", decision).leads()
}

func TestAnApprovalShowsWhatWouldChange(t *testing.T) {
	s, _ := startWithLedger(t)
	session := s.admin.post("/sessions", "text", `/tool ledger_write {"text":"three rows"}`).leads()
	s.admin.await(session, `value="approve"`)
	for _, page := range []string{session, "/approvals"} {
		r := s.admin.get(page).is(200,
			"Asked for", "1,326 rows will be updated", "1,330 in all", "and 1,323 more rows", "This can be undone.",
			">NULL</bdi>", `"token">NULL`, `"token">empty text`, `"token">set when run`, `"token">… cut`, "U+202E",
			`"removed">--- gone`, "small changes", "(8 hours)", `value="wide"`, `value="unguarded"`)
		head := r.find(`<thead>(.*?)</thead>`)
		if key, changed := strings.Index(head, ">id<"), strings.Index(head, "injected"); key < 0 || key > changed ||
			changed > strings.Index(head, ">same<") {
			t.Errorf("the key and the change do not come first: %s", head)
		}
	}

	s.admin.post("/account/preferences", "language", core.Chinese).leads()
	s.admin.get("/approvals").is(200, "将更新 1,326 行", "没有 WHERE。", "小改动", ">There is no WHERE.</bdi>")

	s.admin.decideAt(session, "reject")
	s.admin.get(session).lacks("private", "1,326")
}

func TestAReaderWhoMayNotSeeTheDataIsToldSo(t *testing.T) {
	s, _ := startWithLedger(t)
	for _, rule := range []core.Rule{
		{Tool: "ledger_read", Action: core.Ask},
		{Tool: "ledger_write", Action: core.Ask, Approver: core.BySecond},
	} {
		_, err := s.Rules.Add(t.Context(), s.Admin, rule, false)
		must(t, err)
	}
	call := s.admin.post("/tools/ledger_write").leads()
	s.admin.get(call).is(200, "not shown to you", `value="reject"`).
		lacks("private", "1,326", `value="approve"`, `value="session"`, `value="wide"`, `value="unguarded"`)
}

func TestGrantsShowTheirScopeAndEnd(t *testing.T) {
	s, _ := startWithLedger(t)
	for decision, scope := range map[string]string{"session": "small changes", "wide": "every call"} {
		session := s.admin.post("/sessions", "text", "/tool ledger_write {}").leads()
		s.admin.decideAt(session, decision)
		grant := s.admin.await(session, `class="grant"`).find(`class="grant"(.*?)</form>`)
		if !strings.Contains(grant, scope) || !strings.Contains(grant, "until <time") {
			t.Errorf("%s is listed as %s", decision, grant)
		}
	}
	s.admin.await("/audit", "1,326 rows, 1,330 with cascades")
	s.admin.await("/audit", "<small>granted for 8 hours: small changes")
	s.admin.await("/audit", "<small>granted every call")
}

func TestRowsThatHaveMovedStopAllButAnUnguardedCall(t *testing.T) {
	s, l := startWithLedger(t)
	guarded := s.admin.post("/tools/ledger_write").leads()
	unguarded := s.admin.post("/tools/ledger_write").leads()
	l.moved.Store(true)
	s.admin.decideAt(guarded, "approve")
	s.admin.await(guarded, "target_changed").is(200, "Nothing was changed").lacks("/undo")
	s.admin.decideAt(unguarded, "unguarded")
	s.admin.await(unguarded, "Result 2 of 2").is(200, "Unguarded", ">42</td>")
	s.admin.await("/audit", "<small>unguarded")
}

func TestAChangeIsUndoneFromWhereverItIsShown(t *testing.T) {
	s, l := startWithLedger(t)
	session := s.admin.post("/sessions", "text", "/tool ledger_write {}").leads()
	approval := path.Dir(s.admin.await(session, `value="approve"`).find(decisionForm))
	s.admin.decideAt(session, "approve")
	undo := s.admin.await(session, "This change can be undone.").find(undoForm)
	tool := "/tools/ledger_write?call=" + path.Base(path.Dir(undo))
	for _, page := range []string{approval, "/approvals", tool} {
		s.admin.get(page).is(200, undo)
	}
	_, other := s.AddUser("other", core.RoleAdmin)
	s.as(other).post(undo).is(404)

	l.moved.Store(true)
	refusal := s.admin.post(undo)
	if refusal.status != 200 {
		refusal = s.admin.get(refusal.leads())
	}
	refusal.is(200, "Nothing was undone.", "2 rows have changed since")

	l.moved.Store(false)
	page := s.admin.post(undo).leads()
	s.admin.get(page).is(200, "Restore the ledger", "This cannot be undone.", "it is an undo")
	s.admin.get(session).is(200, "Its undo waits", page).lacks(undo)
	s.admin.decideAt(page, "approve")
	s.admin.await(page, "This change was undone.")
	s.admin.get(session).is(200, "This change was undone.").lacks(undo)
	if again := s.admin.post(undo).leads(); again != page {
		t.Errorf("a stale button leads to %s", again)
	}
}

func TestAChangeWhoseOutcomeIsUnknownOffersItsUndo(t *testing.T) {
	s, _ := startWithLedger(t)
	call := s.admin.post("/tools/ledger_write", "arg.text", "lost").leads()
	s.admin.decideAt(call, "approve")
	s.admin.await(call, "If this change was made, it can be undone.").find(undoForm)
}

func TestAFormShowsWhatTheObjectsOfAListNeed(t *testing.T) {
	s, _ := startWithLedger(t)
	s.admin.get("/tools/ledger_write").is(200, `placeholder="[{&#34;amount&#34;: &#34;…&#34;}, {`)
	call := s.admin.post("/tools/ledger_write", "arg.text", "", "arg.entries", `[{"amount": "5"}]`).leads()
	s.admin.get(call).is(200, "<dt>entries", `value="approve"`).lacks("<dt>text")
}
