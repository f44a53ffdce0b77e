package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxArgumentBytes leaves room in a packet for its envelope.
const maxArgumentBytes = 3 << 20

// routing is the arguments that the server itself reads.
type routing struct{ resource, file string }

// ErrTooDeep is the refusal of arguments for which core.TooDeep holds.
var ErrTooDeep = core.WireError(protocol.CodeInvalidArguments, "call.arguments_too_deep", core.MaxArgumentDepth)

var errPlaceholder = core.WireError(protocol.CodeInvalidArguments, "call.holds_placeholder")

// admit judges a new call. It leaves the call running, or gives it an outcome, or returns the approval that it needs.
// Afterwards the call's Arguments hold no secret that its connector knows of, or might have known of.
func (e *Executor) admit(ctx context.Context, w *work) (approval *core.Approval, err error) {
	r := e.store.Cached(ctx)
	w.user, err = r.User(ctx, w.UserID)
	if err != nil {
		return nil, err
	}
	approval, err = e.judge(ctx, r, w)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		w.Fail(core.CallError, refusal.Code, refusal.Message)
		err = nil
	}
	if !w.described && MayHoldSecrets(w.tool) {
		kept := redact.Withhold(w.Arguments, w.tool.PlainArguments)
		w.Sealed = &core.Sealed{Arguments: w.Arguments}
		w.ErrorMessage = redact.Between(w.Arguments, kept).Text(w.ErrorMessage)
		w.Arguments = kept
	}
	return approval, err
}

func (e *Executor) judge(ctx context.Context, r storage.Reader, w *work) (*core.Approval, error) {
	named, err := readArguments(&w.Arguments)
	if err != nil {
		return nil, err
	}
	if err := e.locate(ctx, r, w); err != nil {
		return nil, err
	}
	w.ConnectorID, w.Effect = w.tool.ConnectorID, w.tool.Effect
	w.Resource, err = SettleResource(w.tool, w.connection, named.resource)
	if err != nil {
		return nil, err
	}
	verdict, err := verdictOn(ctx, r, w)
	if err != nil {
		return nil, err
	}
	file, err := e.checkCall(ctx, w, core.FileID(named.file))
	if verdict.Action == core.Deny {
		if err == nil && !w.user.Disabled {
			_, _ = e.describe(ctx, w) // only for the audit row, which otherwise goes without the arguments
		}
		deny(w, texts.English("call.denied"))
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	description, err := e.describe(ctx, w)
	if err != nil {
		return nil, err
	}
	if w.Sealed != nil {
		w.Guard = description.Guard // a password goes only to the prompt or the field that made it one
	}
	switch {
	case verdict.Action == core.Ask:
		return question(w, verdict, description, file, e.store.Clock.Now()), nil
	case verdict.Ground == core.ByGrant:
		w.Decision = "granted"
	default:
		w.Decision = "allowed"
	}
	return nil, nil
}

// checkCall says why a call cannot run whatever policy says, and otherwise finds the file that it names.
func (e *Executor) checkCall(ctx context.Context, w *work, fileID core.FileID) (core.File, error) {
	if redact.HasPlaceholder(w.Arguments) {
		return core.File{}, errPlaceholder
	}
	if err := w.tool.Check(w.Arguments); err != nil {
		return core.File{}, err
	}
	if s, ok := e.fleet.Connector(w.ConnectorID); ok && s.Health == core.Offline {
		return core.File{}, e.fleet.OfflineError(w.ConnectorID)
	}
	if fileID == "" {
		return core.File{}, nil
	}
	return e.argumentFile(ctx, w, fileID)
}

// readArguments compacts the arguments. It refuses a repeated name, because a person and a connector might then read different calls.
func readArguments(arguments *json.RawMessage) (named routing, err error) {
	text := jsontext.Value(bytes.TrimSpace(*arguments))
	if len(text) == 0 || string(text) == "null" {
		text = jsontext.Value("{}")
	}
	var members map[string]json.RawMessage
	switch {
	case len(text) > maxArgumentBytes:
		err = core.WireError(protocol.CodeInvalidArguments, "call.arguments_too_large", maxArgumentBytes>>20)
	case core.TooDeep(json.RawMessage(text)):
		err = ErrTooDeep
	case !text.IsValid() || text.Compact() != nil || json.Unmarshal(text, &members) != nil:
		err = core.WireError(protocol.CodeInvalidArguments, "call.arguments_not_object")
	}
	if err != nil {
		*arguments = json.RawMessage("{}")
		return named, err
	}
	*arguments = json.RawMessage(text)
	for name, into := range map[string]*string{protocol.ArgResourceKey: &named.resource, protocol.ArgFileRef: &named.file} {
		if members[name] != nil && json.Unmarshal(members[name], into) != nil {
			return named, core.WireError(protocol.CodeInvalidArguments, "call.not_a_string", name)
		}
	}
	return named, nil
}

// locate finds the call's tool, and the user's connection to its connector.
func (e *Executor) locate(ctx context.Context, r storage.Reader, w *work) (err error) {
	found := false
	if w.tool, found = FindTool(e.fleet, w.ToolID); !found {
		if err := e.fleet.Sync(ctx); err != nil {
			return err
		}
		w.tool, found = FindTool(e.fleet, w.ToolID)
	}
	builtin := w.tool.ConnectorID == ""
	if !found || (builtin && w.SessionID == "") || (w.ConnectorID != "" && w.ConnectorID != w.tool.ConnectorID) {
		return core.WireError(protocol.CodeToolNotFound, "call.unknown_tool", w.ToolID)
	}
	if builtin {
		return nil
	}
	w.connection, err = r.ConnectionTo(ctx, w.UserID, w.tool.ConnectorID)
	if core.IsNotFound(err) || (err == nil && !w.connection.Authenticated) {
		return core.WireError(protocol.CodeNotAuthenticated, "call.needs_connection", w.ToolID, w.tool.ConnectorID)
	}
	return err
}

// SettleResource names the resource before policy sees the call, so that leaving it out dodges no rule.
func SettleResource(t fleet.Tool, connection core.Connection, named string) (string, error) {
	if !t.TakesResource {
		return "", nil
	}
	var bound []string
	for _, r := range connection.Resources() {
		if r.Key == named {
			return named, nil
		}
		if r.Status != protocol.StatusRevoked {
			bound = append(bound, r.Key)
		}
	}
	switch {
	case len(bound) == 0 && named != "":
		return named, nil // a connector that lists no resources checks the name itself
	case len(bound) == 0:
		return "", core.WireError(protocol.CodeNotAuthenticated, "call.no_resource_bound")
	case named != "":
		return "", core.WireError(protocol.CodeResourceNotFound, "call.resource_not_bound", named, strings.Join(bound, ", "))
	case len(bound) > 1:
		return "", core.WireError(protocol.CodeInvalidArguments, "call.resource_needed", strings.Join(bound, ", "))
	}
	return bound[0], nil
}

// argumentFile finds the file of a file_ref. A model reaches only the files of its own session.
func (e *Executor) argumentFile(ctx context.Context, w *work, id core.FileID) (core.File, error) {
	f, err := e.store.File(ctx, w.UserID, core.FileID(core.Trim(string(id))))
	if core.IsNotFound(err) || (err == nil && w.Source == core.SourceTurn && f.SessionID != w.SessionID) {
		return f, core.WireError(protocol.CodeInvalidArguments, "call.unknown_file", id)
	}
	return f, err
}

// question puts a call in words for the person who will decide.
func question(w *work, v core.Verdict, d protocol.Description, file core.File, now int64) *core.Approval {
	a := &core.Approval{
		ID:          core.NewApprovalID(),
		CallID:      w.ID,
		UserID:      w.UserID,
		Username:    w.user.Username,
		SessionID:   w.SessionID,
		Source:      w.Source,
		ToolID:      w.ToolID,
		ConnectorID: w.ConnectorID,
		Effect:      w.Effect,
		Resource:    w.Resource,
		Summary:     core.Clip(d.Summary, 2000),
		Arguments:   w.Arguments,
		Approver:    v.Approver,
		Grantable:   v.Grantable,
		Status:      core.ApprovalPending,
		CreatedAt:   now,
		ExpiresAt:   now + core.ApprovalLifetime.Milliseconds(),
	}
	if descriptor := w.connection.Descriptor; descriptor != nil && w.Resource == "" {
		a.ResourceLabel = descriptor.Target.DisplayName
	}
	for _, r := range w.connection.Resources() {
		if r.Key == w.Resource {
			a.ResourceLabel = r.Label
		}
	}
	if file.ID != "" {
		a.Summary = strings.TrimSpace(fmt.Sprintf("%s (%s, %s)", a.Summary, file.Name, core.ByteSize(file.Size)))
	}
	w.Status, w.ApprovalID, w.Guard = core.CallWaiting, a.ID, d.Guard
	return a
}

// FindTool finds one of the server's own tools, or any connector's.
func FindTool(f *fleet.Fleet, id string) (fleet.Tool, bool) {
	if i := slices.IndexFunc(Builtins(), func(t fleet.Tool) bool { return t.ID == id }); i >= 0 {
		return Builtins()[i], true
	}
	return f.Tool(id)
}
