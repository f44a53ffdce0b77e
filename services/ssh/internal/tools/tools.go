// Package tools has the SSH connector's tools, written against the driver contract.
package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

// maxOutputJSON leaves room in a packet for the rest of a result.
const maxOutputJSON = protocol.MaxPacketBytes - 64<<10

// Targets is what the tools need to know of the settings.
type Targets interface {
	// Host returns the host of a login, or why it cannot be used.
	Host(b tool.Binding) (driver.Host, error)
	Describe(resource string) Target
	Limits() core.Limits
}

// Target is what a user may know of a host.
type Target struct {
	Key         string          `json:"resource_key"`
	Label       string          `json:"label"`
	Description string          `json:"description,omitempty"`
	Status      protocol.Status `json:"status"`
	Reason      string          `json:"reason,omitempty"`
}

// Set is the tools, with the shells that they have opened.
type Set struct {
	targets      Targets
	audit        func(core.Record) error
	maxFileBytes int64

	mu     sync.Mutex
	shells map[string]*shell
	// suspending has, by login, a channel that is closed when its work has been ended.
	suspending map[string]chan struct{}
}

// New returns the tools. A call is refused when audit cannot record its start.
func New(targets Targets, audit func(core.Record) error, maxFileBytes int64) *Set {
	return &Set{targets: targets, audit: audit, maxFileBytes: maxFileBytes,
		shells: map[string]*shell{}, suspending: map[string]chan struct{}{}}
}

// Tools lists the tools for the Card.
func (s *Set) Tools() []tool.Tool {
	spec := func(id string, effect protocol.Effect, title, description string) tool.Spec {
		return tool.Spec{ID: id, Effect: effect, Title: title, Description: description}
	}
	const read, write, exec = protocol.EffectRead, protocol.EffectWrite, protocol.EffectExec
	run := spec("ssh_exec", exec, "Run a command",
		"Run one command on a host, without a terminal, and return its output and exit code. "+
			"At its time limit it is ended.")
	run.Plain = []string{protocol.ArgResourceKey, "timeout_seconds"}
	typing := spec("ssh_shell_write", exec, "Type in a shell",
		"Type into a shell. End the input with a newline to press Enter.")
	typing.Plain = []string{protocol.ArgResourceKey, "shell_id"}
	list := spec("ssh_list", read, "List hosts",
		"List the hosts that you may use, with their state and your open shells.")
	list.ChannelWide = true
	list.Listing = "resources"
	return []tool.Tool{
		tool.New(list, s.list),
		tool.Describable(tool.New(run, s.exec), describeExec),
		tool.New(spec("ssh_shell_open", exec, "Open a shell", "Open a login shell on a terminal, for interactive programs and long jobs."), s.openShell),
		tool.Describable(tool.New(typing, s.writeShell), s.describeWrite),
		tool.New(spec("ssh_shell_read", read, "Read a shell", "Read a shell's output as plain text, and wait for some if there is none yet."), s.readShell),
		tool.New(spec("ssh_shell_signal", exec, "Signal a shell's program", "Send a signal to the program in a shell's foreground. INT is Ctrl-C."), s.signalShell),
		tool.New(spec("ssh_shell_resize", read, "Resize a shell", "Change the size of a shell's terminal."), s.resizeShell),
		tool.New(spec("ssh_shell_close", read, "Close a shell", "Close a shell, which hangs up on its programs."), s.closeShell),
		tool.New(spec("ssh_upload", write, "Upload a file", "Write a file to a host. An existing file gets the new content whole or not at all, and keeps its owner and mode."), s.upload),
		tool.New(spec("ssh_download", read, "Download a file", "Fetch one file from a host."), s.download),
	}
}

type listedTarget struct {
	Target
	Shells []string `json:"shells,omitempty"`
}

type listResult struct {
	Resources []listedTarget `json:"resources"`
}

func (s *Set) list(_ context.Context, call *tool.Call, _ struct{}) (out listResult, _ error) {
	for _, b := range call.Bindings {
		t := listedTarget{Target: s.targets.Describe(b.Resource)}
		for _, sh := range s.shellsWhere(func(owner tool.Binding) bool { return owner.ID == b.ID }) {
			t.Shells = append(t.Shells, sh.id)
		}
		out.Resources = append(out.Resources, t)
	}
	return out, nil
}

// NewRecord starts an audit record of something done under a login.
func NewRecord(b tool.Binding, action string) core.Record {
	var token core.Token
	_ = b.Credentials(&token) // a login that cannot be read is refused elsewhere
	return core.Record{Action: action, Principal: token.Principal, Target: b.Resource, ChannelID: b.ChannelID}
}

// audited records a call before it runs, so that a crash leaves a trace, and again with its outcome.
func (s *Set) audited(call *tool.Call, r *core.Record, run func() error) error {
	r.CallID, r.Outcome = call.Context.CallID, "started"
	if s.audit(*r) != nil {
		return protocol.Busyf("the connector cannot write its audit log, so nothing was done")
	}
	r.Outcome = ""
	started := time.Now()
	err := run()
	r.Millis = time.Since(started).Milliseconds()
	if e, ok := errors.AsType[*protocol.Error](err); ok {
		r.Outcome, r.Error = string(e.Code), e.Message
	} else if err != nil {
		r.Outcome = string(protocol.CodeToolFailed)
	}
	r.Outcome = cmp.Or(r.Outcome, "ok")
	_ = s.audit(*r) // the work is done, and audit logs its own failure
	return err
}

// unchanged words an interruption that is known to have changed nothing on the host.
// Left as it is, the kit would report it as outcome_unknown.
func unchanged(err error, late string) error {
	switch {
	case protocol.CodeOf(err) != "":
	case errors.Is(err, context.Canceled):
		return tool.Errorf(protocol.CodeCanceled, "the call was canceled, and changed nothing")
	case errors.Is(err, context.DeadlineExceeded):
		return tool.Errorf(protocol.CodeTimeout, "%s", late)
	}
	return err
}

func invalid(format string, args ...any) error {
	return tool.Errorf(protocol.CodeInvalidArguments, format, args...)
}

// checkText also refuses NUL, at which OpenSSH ends the whole connection.
func checkText(name, text string, limit int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return invalid("%s is empty", name)
	case len(text) > limit:
		return invalid("%s has %d bytes, over the limit of %d", name, len(text), limit)
	case strings.ContainsRune(text, 0):
		return invalid("%s holds a NUL character", name)
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
