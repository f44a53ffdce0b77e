package executor

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// privateCell is the target's data. Previews and the errors of trials hold it.
const privateCell = "bo@example.com"

// sheet is the part of the counter that has previews, operations, scopes and undo. It notes what it is asked.
type sheet struct {
	mu     sync.Mutex
	depths []depth
	// sent is the context of the latest run.
	sent protocol.CallContext
}

type editArgs struct {
	// Do is the operations, parted by semicolons, and also the scope if there are at most 100 Rows.
	Do   string `json:"do,omitempty"`
	Rows int64  `json:"rows,omitempty"`
	PIN  string `json:"pin,omitempty"`
	File string `json:"file_ref,omitempty"`
	// Trouble is syntax or data, which fail the description; fixed, for a guard that is not optional;
	// final, for a change without an undo; or lost, for a run whose outcome is not known.
	Trouble string `json:"trouble,omitempty"`
}

type editResult struct {
	Affected int64  `json:"rows_affected"`
	InAll    int64  `json:"rows_in_all"`
	UndoID   string `json:"undo_id,omitempty"`
}

func (s *sheet) editTool() tool.Tool {
	traits := protocol.Traits{ReportsOperations: true, ReportsRows: true, PreviewReadsAs: "get", UndoneBy: "revert"}
	spec := tool.Spec{ID: "edit", Effect: protocol.EffectWrite, Traits: traits, GuardsItself: true}
	return tool.Describable(tool.New(spec, s.edit), s.describeEdit)
}

// clickTool is edit without counts or an undo, as a device's tool is.
func (s *sheet) clickTool() tool.Tool {
	traits := protocol.Traits{ReportsOperations: true, PreviewReadsAs: "get"}
	spec := tool.Spec{ID: "click", Effect: protocol.EffectWrite, Traits: traits}
	return tool.Describable(tool.New(spec, s.edit), s.describeEdit)
}

func (s *sheet) edit(_ context.Context, c *tool.Call, in editArgs) (result editResult, err error) {
	s.mu.Lock()
	s.sent = c.Context
	s.mu.Unlock()
	result = editResult{Affected: in.Rows / 2, InAll: in.Rows}
	if in.Trouble != "final" {
		result.UndoID, err = c.Undos.Keep([]byte(in.Do))
	}
	if in.Trouble == "lost" {
		return result, tool.Errorf(protocol.CodeOutcomeUnknown, "the commit got no answer")
	}
	return result, err
}

func (s *sheet) describeEdit(_ context.Context, c *tool.Call, in editArgs) (d protocol.Description, err error) {
	s.mu.Lock()
	s.depths = append(s.depths, depth(c.Context.Brief))
	s.mu.Unlock()
	if in.Trouble == "syntax" {
		return d, tool.Errorf(protocol.CodeInvalidArguments, "bad syntax near %s", in.PIN)
	}
	d.Summary = "edit " + in.PIN
	if in.Do != "" {
		d.Operations = strings.Split(in.Do, ";")
		d.Scope = &protocol.Scope{Key: in.Do, Text: strings.TrimSpace(in.Do + " " + in.PIN)}
	}
	if in.PIN != "" {
		d.Arguments, err = c.ArgumentsWith(map[string]any{"pin": protocol.Hidden})
	}
	if err != nil || c.Context.Brief {
		return d, err
	}
	if in.Trouble == "data" {
		return d, tool.Failf("%s is not a number %s", privateCell, in.PIN)
	}
	if in.Rows > 100 {
		d.Scope = nil
	}
	d.Guard = "as shown"
	d.Preview, err = previewOfEdit(c, in)
	return d, err
}

func previewOfEdit(c *tool.Call, in editArgs) (*protocol.Preview, error) {
	row := protocol.PreviewRow{
		Before: []protocol.PreviewCell{{Text: privateCell}},
		After:  []protocol.PreviewCell{{Text: in.PIN, Changed: true}},
	}
	preview := &protocol.Preview{
		RowsAffected:  new(in.Rows / 2),
		RowsInAll:     &in.Rows,
		Undoable:      true,
		GuardOptional: in.Trouble != "fixed",
		Tables: []protocol.PreviewTable{{
			Name:    "customer",
			Change:  protocol.ChangeUpdate,
			Count:   in.Rows / 2,
			Columns: []protocol.PreviewColumn{{Name: "email"}},
			Rows:    []protocol.PreviewRow{row},
		}},
	}
	if in.File == "" {
		return preview, nil
	}
	file, err := c.Files.Open(in.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	preview.Diff = "+" + string(content)
	return preview, err
}

func (s *sheet) revertTool() tool.Tool {
	type args struct {
		UndoID string `json:"undo_id"`
	}
	revert := func(_ context.Context, c *tool.Call, in args) (map[string]string, error) {
		record, err := c.Undos.Load(in.UndoID)
		if err != nil {
			return nil, err
		}
		return map[string]string{"reverted": string(record)}, c.Undos.Forget(in.UndoID)
	}
	return tool.New(tool.Spec{ID: "revert", Effect: protocol.EffectWrite}, revert)
}

// expectDescribed checks the descriptions that were asked for since it was last called.
func (r *rig) expectDescribed(want ...depth) {
	r.t.Helper()
	r.sheet.mu.Lock()
	defer r.sheet.mu.Unlock()
	if !slices.Equal(r.depths, want) {
		r.t.Fatalf("the descriptions were brief: %v, want %v", r.depths, want)
	}
	r.depths = nil
}

// expectSent checks what held the latest edit to its description.
func (r *rig) expectSent(want string) {
	r.t.Helper()
	r.sheet.mu.Lock()
	defer r.sheet.mu.Unlock()
	held := protocol.CallContext{
		Guard: r.sent.Guard, Scope: r.sent.Scope, MaxRows: r.sent.MaxRows, Undoable: r.sent.Undoable,
	}
	if got := r.asJSON(held); got != want {
		r.t.Fatalf("the call was sent with %s, want %s", got, want)
	}
}

func (r *rig) asJSON(values ...any) string {
	r.t.Helper()
	var all []byte
	for _, v := range values {
		text, err := json.Marshal(v)
		must(r.t, err)
		all = append(all, text...)
	}
	return string(all)
}

func (r *rig) setRules(rules ...core.Rule) {
	r.t.Helper()
	for i := range rules {
		rules[i].ID = core.NewRuleID()
		must(r.t, rules[i].Normalize())
	}
	r.write(func(ctx context.Context, tx *storage.Tx) error { return tx.ReplaceRules(ctx, "", rules) })
}

// addUser adds a user, who may have a login to the counter.
func (r *rig) addUser(name string, admin, loggedIn bool) core.User {
	r.t.Helper()
	u := core.User{ID: core.NewUserID(), Username: name, Role: core.RoleUser}
	if admin {
		u.Role = core.RoleAdmin
	}
	connection := r.logIn(u)
	scope := storage.OnCatalog().And(storage.OnUser(u.ID))
	must(r.t, r.store.Write(r.t.Context(), scope, func(ctx context.Context, tx *storage.Tx) error {
		if err := tx.SaveUser(ctx, u); err != nil || !loggedIn {
			return err
		}
		return tx.SaveConnection(ctx, connection)
	}))
	return u
}

func (r *rig) decide(by core.User, id core.ApprovalID, d core.Decision) error {
	_, err := approval.NewService(r.store).Decide(r.t.Context(), by, id, d)
	return err
}

// shown is a call's approval as a user sees it.
func (r *rig) shown(to core.User, c core.Call) core.Approval {
	r.t.Helper()
	a, err := approval.NewService(r.store).Get(r.t.Context(), to, c.ApprovalID)
	must(r.t, err)
	return a
}

// asks makes a direct edit that must wait for approval.
func (r *rig) asks(arguments string) core.Call {
	r.t.Helper()
	c := r.do(r.direct("edit", arguments))
	r.expect(c, core.CallWaiting, "")
	return c
}

// decisions returns the details of the decisions' audit rows, the newest first.
func (r *rig) decisions() (details []string) {
	r.t.Helper()
	must(r.t, r.store.ChainAudit(r.t.Context()))
	page, err := r.store.AuditLog(r.t.Context(), core.AuditFilter{Action: "approval.decide"}, "", 100)
	must(r.t, err)
	for _, entry := range page.Items {
		details = append(details, entry.Detail)
	}
	return details
}
