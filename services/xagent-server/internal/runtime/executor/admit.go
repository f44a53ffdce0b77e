package executor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	// maxArgumentBytes leaves room in a packet for its envelope.
	maxArgumentBytes = 3 << 20
	describeTimeout  = 30 * time.Second
)

// routing is the arguments that the server itself reads.
type routing struct{ resource, file string }

// admit judges a new call. It leaves the call running, or gives it an outcome, or returns the approval that it needs.
func (e *Executor) admit(ctx context.Context, w *work) (approval *core.Approval, err error) {
	r := e.store.ReadNow(ctx)
	if w.user, err = r.User(w.UserID); err != nil {
		return nil, err
	}
	approval, err = e.judge(ctx, r, w)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		w.Fail(core.CallError, refusal.Code, refusal.Message)
		return nil, nil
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
	if w.Resource, err = settleResource(w, named.resource); err != nil {
		return nil, err
	}
	verdict, err := verdictOn(r, w)
	if err != nil {
		return nil, err
	}
	if verdict.Action == core.Deny {
		deny(w, "policy denies this call")
		return nil, nil
	}
	if err := w.tool.Check(w.Arguments); err != nil {
		return nil, err
	}
	var file core.File
	if named.file != "" {
		if file, err = e.argumentFile(ctx, w, named.file); err != nil {
			return nil, err
		}
	}
	if s, ok := e.fleet.Connector(w.ConnectorID); ok && s.Health == core.Offline {
		return nil, errOffline
	}
	switch {
	case verdict.Action == core.Ask:
		return e.question(ctx, w, verdict, file)
	case verdict.Ground == core.ByGrant:
		w.Decision = "granted"
	default:
		w.Decision = "allowed"
	}
	return nil, nil
}

func deny(w *work, why string) {
	w.Decision = "denied"
	w.Fail(core.CallDenied, core.CodeDenied, why)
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
		err = protocol.Errorf(protocol.CodeInvalidArguments, "the arguments are larger than %d MiB; pass a file instead", maxArgumentBytes>>20)
	case !text.IsValid() || text.Compact() != nil || json.Unmarshal(text, &members) != nil:
		err = protocol.Errorf(protocol.CodeInvalidArguments, "the arguments must be one JSON object, with each name once")
	}
	if err != nil {
		*arguments = json.RawMessage("{}")
		return named, err
	}
	*arguments = json.RawMessage(text)
	for name, into := range map[string]*string{protocol.ArgResourceKey: &named.resource, protocol.ArgFileRef: &named.file} {
		if members[name] != nil && json.Unmarshal(members[name], into) != nil {
			return named, protocol.Errorf(protocol.CodeInvalidArguments, "%s must be a string", name)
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
		return protocol.Errorf(protocol.CodeToolNotFound, "there is no tool %.80q", w.ToolID)
	}
	if builtin {
		return nil
	}
	w.connection, err = r.ConnectionTo(w.UserID, w.tool.ConnectorID)
	if core.IsNotFound(err) || (err == nil && !w.connection.Authenticated) {
		return protocol.Errorf(protocol.CodeNotAuthenticated, "%s needs a connection to %s; add one in My connections", w.ToolID, w.tool.ConnectorID)
	}
	return err
}

// settleResource names the resource before policy sees the call, so that leaving it out dodges no rule.
func settleResource(w *work, named string) (string, error) {
	if !w.tool.TakesResource {
		return "", nil
	}
	var bound []string
	for _, r := range w.connection.Resources() {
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
		return "", protocol.Errorf(protocol.CodeNotAuthenticated, "no resource is bound; log in to one in My connections, or name it in resource_key")
	case named != "":
		return "", protocol.Errorf(protocol.CodeResourceNotFound, "there is no login to a resource %.80q; the bound ones are: %s", named, strings.Join(bound, ", "))
	case len(bound) > 1:
		return "", protocol.Errorf(protocol.CodeInvalidArguments, "name one of these in resource_key: %s", strings.Join(bound, ", "))
	}
	return bound[0], nil
}

func verdictOn(r storage.Reader, w *work) (core.Verdict, error) {
	rules, err := r.Rules(w.UserID)
	if err != nil || w.user.Disabled {
		return core.Verdict{Action: core.Deny}, err
	}
	q := core.Question{User: w.user, Tool: w.ToolID, Effect: w.Effect, Resource: w.Resource, InSession: w.SessionID != ""}
	if q.InSession {
		s, err := r.Session(w.UserID, w.SessionID)
		if core.IsNotFound(err) || s.Stopping {
			return core.Verdict{}, errCanceled
		}
		grants, grantsErr := r.Grants(w.UserID, w.SessionID)
		if err := errors.Join(err, grantsErr); err != nil {
			return core.Verdict{}, err
		}
		q.Shared = s.Shared
		q.Granted = slices.ContainsFunc(grants, func(g core.Grant) bool {
			return g.ToolID == w.ToolID && g.ConnectorID == w.ConnectorID && g.Resource == w.Resource
		})
	}
	return core.Evaluate(rules, q), nil
}

// argumentFile finds the file of a file_ref. A model reaches only the files of its own session.
func (e *Executor) argumentFile(ctx context.Context, w *work, id string) (core.File, error) {
	f, err := e.store.Read(ctx).File(w.UserID, core.Trim(id))
	if core.IsNotFound(err) || (err == nil && w.Source == core.SourceTurn && f.SessionID != w.SessionID) {
		return f, protocol.Errorf(protocol.CodeInvalidArguments, "there is no file %.80q here, or it has expired", id)
	}
	return f, err
}

// question puts a call in words for the person who will decide.
func (e *Executor) question(ctx context.Context, w *work, v core.Verdict, file core.File) (*core.Approval, error) {
	a := &core.Approval{ID: protocol.NewID("apr"), CallID: w.ID, UserID: w.UserID, Username: w.user.Username, SessionID: w.SessionID, Source: w.Source,
		ToolID: w.ToolID, ConnectorID: w.ConnectorID, Effect: w.Effect, Resource: w.Resource, Arguments: w.Arguments, Approver: v.Approver,
		Grantable: v.Grantable, Status: core.ApprovalPending, CreatedAt: core.Now(), ExpiresAt: core.In(core.ApprovalLifetime)}
	if i := slices.IndexFunc(w.connection.Resources(), func(r protocol.ResourceState) bool { return r.Key == w.Resource }); i >= 0 {
		a.ResourceLabel = w.connection.Resources()[i].Label
	} else if d := w.connection.Descriptor; d != nil && w.Resource == "" {
		a.ResourceLabel = d.Target.DisplayName
	}
	if w.tool.Describable {
		ctx, cancel := context.WithTimeout(ctx, describeTimeout)
		defer cancel()
		var d protocol.Description
		ch, err := e.fleet.Open(ctx, w.connection, linkWait)
		if err == nil {
			d, err = ch.Link.Describe(ctx, ch.ID, w.Resource, protocol.Invoke{ToolID: w.tool.RemoteID, Arguments: w.Arguments, Context: protocol.CallContext{SessionID: w.SessionID}})
		}
		if err != nil {
			refusal, _ := errors.AsType[*protocol.Error](err)
			return nil, cmp.Or(refusal, errOffline)
		}
		a.Summary, w.Guard = core.Clip(d.Summary, 2000), d.Guard
	}
	if file.ID != "" {
		a.Summary = strings.TrimSpace(fmt.Sprintf("%s (%s, %d B)", a.Summary, file.Name, file.Size))
	}
	w.Status, w.ApprovalID = core.CallWaiting, a.ID
	return a, nil
}

// recheck loads what a recorded call needs to run. Unless the call has left already, policy gets another say.
func (e *Executor) recheck(ctx context.Context, w *work) (err error) {
	r := e.store.Read(ctx)
	if w.user, err = r.User(w.UserID); err != nil {
		return err
	}
	var v core.Verdict
	if err = e.locate(ctx, r, w); err == nil && w.SentAt == 0 {
		w.Effect = w.tool.Effect
		v, err = verdictOn(r, w)
	}
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		fail(w, refusal, w.SentAt > 0)
		return nil
	}
	if err != nil || w.SentAt > 0 || v.Action == core.Allow {
		return err
	}
	if v.Action == core.Ask && w.ApprovalID != "" {
		if ok, err := approvalHolds(r, w, v.Approver); ok || err != nil {
			return err
		}
	}
	deny(w, "policy changed before the call could run, and no longer permits it")
	return nil
}

func approvalHolds(r storage.Reader, w *work, needed core.Approver) (bool, error) {
	a, err := r.AnyApproval(w.ApprovalID)
	if err != nil {
		return false, err
	}
	decider, err := r.User(a.DecidedByID)
	// The owner's own yes is the least that policy can ask, so any stricter approval covers it.
	return a.Status == core.ApprovalApproved && !decider.Disabled && (needed == core.ByOwner || needed.Admits(decider, w.UserID)), err
}

// fingerprint is the same for calls that differ only in member order and spacing.
func fingerprint(c core.Call) string {
	var arguments any
	dec := json.NewDecoder(bytes.NewReader(c.Arguments))
	dec.UseNumber()
	_ = dec.Decode(&arguments) // they were checked
	canonical, _ := json.Marshal([]any{c.ToolID, arguments})
	return fmt.Sprintf("%x", sha256.Sum256(canonical))
}

// FindTool finds one of the server's own tools, or any connector's.
func FindTool(f *fleet.Fleet, id string) (fleet.Tool, bool) {
	if i := slices.IndexFunc(Builtins(), func(t fleet.Tool) bool { return t.ID == id }); i >= 0 {
		return Builtins()[i], true
	}
	return f.Tool(id)
}
