package connector

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

const (
	maxIDBytes = 256
	// maxResultBytes leaves room in a packet for its envelope.
	maxResultBytes = protocol.MaxPacketBytes - 8<<10
)

// invocation is one tool.invoke or tool.describe.
type invocation struct {
	*link
	protocol.Invoke
	flight   *flight
	resource string
	picture  []byte
}

func (l *link) invoke(p protocol.Packet) error {
	in := &invocation{link: l, resource: p.ResourceKey}
	if err := p.Decode(&in.Invoke); err != nil {
		return err
	}
	t, declared := l.server.offer.Load().tools[in.ToolID]
	reads := declared && (t.Effect == protocol.EffectRead || p.Type == protocol.TypeDescribe)
	// A change goes on when its link drops: the host will ask for the result again.
	in.flight = &flight{channelID: p.ChannelID, callID: in.Context.CallID, detached: !reads}
	l.spawn(p, in.flight, func(ctx context.Context) (any, error) {
		if p.Type == protocol.TypeDescribe {
			return in.describe(ctx)
		}
		started := time.Now()
		result, err := in.call(ctx, reads)
		if declared {
			l.server.metrics.calls.WithLabelValues(t.ID, cmp.Or(string(protocol.CodeOf(err)), "ok")).Inc()
			l.server.metrics.seconds.WithLabelValues(t.ID).Observe(time.Since(started).Seconds())
		}
		return protocol.InvokeAck{ToolID: in.ToolID, Result: result, ScreenshotRef: l.server.shots.put(in.picture)}, err
	})
	return nil
}

func (l *link) cancelCall(p protocol.Packet) error {
	var c protocol.Cancel
	if err := p.Decode(&c); err != nil || c.CallID == "" {
		return err
	}
	l.server.cancelFlights(func(f *flight) bool { return f.channelID == p.ChannelID && f.callID == c.CallID })
	return nil
}

func (in *invocation) describe(ctx context.Context) (any, error) {
	if err := in.settleResource(); err != nil {
		return nil, err
	}
	in.Context.Vision = false
	t, call, err := in.prepare()
	if err != nil {
		return nil, err
	}
	var d protocol.Description
	err = in.control(ctx, call, func(ctx context.Context) (err error) {
		d, err = t.Describe(ctx, call, in.Arguments)
		return err
	})
	if err != nil {
		in.server.noteExpiriesOf(in.flight.channelID)
	}
	return d, err
}

func (in *invocation) call(ctx context.Context, reads bool) (json.RawMessage, error) {
	if err := in.settleResource(); err != nil {
		return nil, err
	}
	if reads {
		t, call, err := in.prepare()
		if err != nil {
			return nil, err
		}
		return in.run(ctx, t, call)
	}
	if len(in.Context.CallID) > maxIDBytes {
		return nil, protocol.Errorf(protocol.CodeInvalidArguments, "tool_call_id is longer than %d bytes", maxIDBytes)
	}
	fingerprint, err := in.fingerprint()
	if err != nil {
		return nil, err
	}
	// A call without an id cannot be repeated, so a fresh one serves.
	key := in.flight.channelID + "/" + cmp.Or(in.Context.CallID, protocol.NewID("call"))
	// The record is consulted before the login: a repeat gets its result even after a logout.
	result, err := in.server.journal.once(ctx, key, fingerprint, func() (func() (json.RawMessage, error), error) {
		t, call, err := in.prepare()
		return func() (json.RawMessage, error) { return in.run(ctx, t, call) }, err
	})
	if errors.Is(err, errNotRecorded) {
		_ = in.server.safe(err, "recording a call") // logs the cause
		return nil, protocol.Busyf("the connector cannot record the call, so it did not run; its disk may be full")
	}
	return result, err
}

// settleResource reconciles the envelope's resource with the argument of that name.
func (in *invocation) settleResource() error {
	if !in.server.info.Multiple {
		in.resource = ""
		return nil
	}
	var args struct {
		Resource string `json:"resource_key"`
	}
	// Most hosts name the resource in the envelope alone. Only an escape could hide the name in the arguments.
	named := bytes.Contains(in.Arguments, []byte(protocol.ArgResourceKey)) || bytes.Contains(in.Arguments, []byte(`\u`))
	if named && json.Unmarshal(in.Arguments, &args) != nil {
		return protocol.Errorf(protocol.CodeInvalidArguments, "the arguments must be a JSON object, whose resource_key is a string")
	}
	if in.resource != "" && args.Resource != "" && in.resource != args.Resource {
		return protocol.Errorf(protocol.CodeInvalidArguments, "the resource_key of the arguments differs from that of the envelope")
	}
	in.resource = cmp.Or(in.resource, args.Resource)
	return nil
}

// fingerprint is the same for calls that mean the same: member order, white space and a file's ref do not count.
func (in *invocation) fingerprint() (string, error) {
	args := map[string]any{}
	if len(in.Arguments) > 0 {
		dec := json.NewDecoder(bytes.NewReader(in.Arguments))
		dec.UseNumber()
		if err := dec.Decode(&args); err != nil {
			return "", protocol.Errorf(protocol.CodeInvalidArguments, "the arguments must be a JSON object")
		}
	}
	delete(args, protocol.ArgResourceKey)
	if ref, ok := args[protocol.ArgFileRef].(string); ok && ref != "" {
		if f, err := (channelFiles{in.server.files, in.flight.channelID}).Open(ref); err == nil {
			args[protocol.ArgFileRef] = "sha256:" + f.SHA256
			_ = f.Close()
		}
	}
	canonical, err := json.Marshal(args)
	return digest([]byte(in.ToolID), []byte(in.resource), canonical), err
}

// prepare checks the tool, the login and the arguments.
func (in *invocation) prepare() (tool.Tool, *tool.Call, error) {
	s, channelID := in.server, in.flight.channelID
	t, declared := s.offer.Load().tools[in.ToolID]
	if !declared {
		return t, nil, protocol.Errorf(protocol.CodeToolNotFound, "this connector has no tool %.80q", in.ToolID)
	}
	call := &tool.Call{Context: in.Context, Files: channelFiles{s.files, channelID}, Progress: func(message string, done float64) {
		_ = in.conn.Push(protocol.TypeProgress, channelID, in.resource, protocol.Progress{ToolID: t.ID, Status: "running", Message: message, Progress: done})
	}}
	var err error
	if t.ChannelWide {
		call.Binding.ChannelID = channelID
		call.Bindings, err = s.loggedIn(channelID)
		call.Bindings = slices.DeleteFunc(call.Bindings, func(b tool.Binding) bool { return !s.configured(b) })
	} else {
		call.Binding, err = s.resolve(channelID, in.resource)
	}
	if err != nil {
		return t, nil, err
	}
	s.mu.Lock()
	in.flight.bindingID = call.Binding.ID
	s.mu.Unlock()
	return t, call, t.Check(in.Arguments)
}

func (s *Server) loggedIn(channelID string) ([]tool.Binding, error) {
	ch, err := s.channel(channelID)
	if err == nil && len(ch.Bindings) == 0 {
		err = loginNeeded(summarize(nil, ch.Revoked).Reason)
	}
	return ch.Bindings, err
}

func loginNeeded(reason string) error {
	return protocol.Errorf(protocol.CodeNotAuthenticated, "%s", strings.TrimSuffix("a login is needed, in My connections: "+reason, ": "))
}

// resolve finds the working login for a resource, or the only login if none is named.
func (s *Server) resolve(channelID, resource string) (tool.Binding, error) {
	bindings, err := s.loggedIn(channelID)
	if err != nil {
		return tool.Binding{}, err
	}
	i := slices.IndexFunc(bindings, func(b tool.Binding) bool { return b.Resource == resource || (resource == "" && len(bindings) == 1) })
	if i < 0 {
		var keys []string
		for _, b := range bindings {
			keys = append(keys, b.Resource)
		}
		if resource == "" {
			return tool.Binding{}, protocol.Errorf(protocol.CodeInvalidArguments, "name one of these in resource_key: %s", strings.Join(keys, ", "))
		}
		return tool.Binding{}, protocol.Errorf(protocol.CodeResourceNotFound, "there is no login to a resource %.80q; the bound ones are: %s", resource, strings.Join(keys, ", "))
	}
	b := bindings[i]
	if !s.configured(b) {
		return b, protocol.Errorf(protocol.CodeResourceNotFound, "the resource %q is no longer configured", b.Resource)
	}
	if st := s.status(b); st.State.NeedsLogin() {
		return b, loginNeeded(st.Reason)
	}
	return b, nil
}

func (in *invocation) control(ctx context.Context, call *tool.Call, run func(context.Context) error) (err error) {
	device, ok := in.server.service.(Device)
	if !ok {
		return run(ctx)
	}
	picture, err := device.Control(ctx, call, run)
	if in.Context.Vision && err == nil {
		in.picture = picture
	}
	return err
}

// run returns the result, or a *protocol.Error.
func (in *invocation) run(ctx context.Context, t tool.Tool, call *tool.Call) (result json.RawMessage, err error) {
	if ctx.Err() != nil {
		return nil, protocol.Errorf(protocol.CodeCanceled, "the call was canceled before it ran")
	}
	err = in.server.guarded(func() error {
		return in.control(ctx, call, func(ctx context.Context) (err error) {
			result, err = t.Run(ctx, call, in.Arguments)
			return err
		})
	})
	if err != nil {
		in.server.noteExpiriesOf(in.flight.channelID) // on disk before the host learns of the failure
	}
	interrupted := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case err == nil && len(result) > maxResultBytes:
		return nil, protocol.Errorf(protocol.CodeToolFailed, "the tool ran, but its result of %d bytes is too large to send", len(result))
	case err == nil:
		return result, nil
	case protocol.CodeOf(err) != "":
	case t.Effect != protocol.EffectRead && (interrupted || errors.Is(err, errPanic)):
		err = protocol.Errorf(protocol.CodeOutcomeUnknown, "the call was interrupted, and may or may not have taken effect")
	case errors.Is(err, context.DeadlineExceeded):
		err = protocol.Errorf(protocol.CodeTimeout, "the call took too long")
	case interrupted:
		err = protocol.Errorf(protocol.CodeCanceled, "the call was canceled")
	}
	return nil, in.server.safe(err, t.ID)
}
