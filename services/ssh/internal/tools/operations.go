package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shellops"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

// maxScopeBytes is how much of a command the button of a grant shows.
const maxScopeBytes = 80

// ReadyRules are the rules that the Policy page offers. Their commands change nothing, and print no file of a user,
// no process's arguments and no address of the host.
func ReadyRules() []protocol.ReadyRule {
	return []protocol.ReadyRule{{
		ID:          "diagnostics",
		Title:       core.Texts.English("rule.diagnostics.title"),
		Description: core.Texts.English("rule.diagnostics.description"),
		ToolID:      "ssh_exec",
		Operations: []string{
			"df", "df -h", "df -h /", "df -hT", "df -i", "df -ih", "lsblk",
			"free", "free -m", "free -g", "free -h", "vmstat", "cat /proc/meminfo",
			"uptime", "uptime -p", "cat /proc/loadavg", "nproc", "lscpu",
			"date", "date -u", "uname", "uname -r", "uname -m", "cat /etc/os-release",
			"2>&1", "2> /dev/null",
		},
	}}
}

// describeExec has no summary, since the command says all.
func (s *Set) describeExec(ctx context.Context, call *tool.Call, in execArgs) (protocol.Description, error) {
	if err := checkCommand(in, s.targets.Limits()); err != nil {
		return protocol.Description{}, err
	}
	in.Command = cleanCommand(in.Command)
	found := shelltext.InCommand(in.Command, in.Stdin)
	var reading shellops.Reading
	err := s.askHost(ctx, call, func(ctx context.Context, host driver.Host) (err error) {
		reading, err = readCommand(ctx, host, owner(call.Binding), in, found)
		return err
	})
	if err != nil {
		return protocol.Description{}, err
	}
	err = s.tryHost(ctx, call, func(ctx context.Context, host driver.Host) error { return host.Probe(ctx) })
	if err != nil {
		return protocol.Description{}, err
	}
	d := protocol.Description{
		Operations: reading.Operations,
		Verbatim:   reading.Verbatim,
		Aliases:    reading.Aliases,
		Scope:      commandScope(call, in, found),
	}
	changed := map[string]any{}
	if len(found.Command) > 0 {
		changed["command"] = shelltext.Hide(in.Command, found.Command)
	}
	if len(found.Stdin) > 0 {
		changed["stdin"] = shelltext.Hide(in.Stdin, found.Stdin)
	}
	if len(changed) > 0 {
		d.Spellings = found.Values
		d.Arguments, err = call.ArgumentsWith(changed)
	}
	return d, err
}

// readCommand tells what a command does, or why the account's shell would not run it.
func readCommand(
	ctx context.Context, host driver.Host, owner string, in execArgs, found shelltext.Found,
) (shellops.Reading, error) {
	dialect, err := dialectFor(ctx, host, owner, in.Command)
	if err != nil {
		return shellops.Reading{}, err
	}
	if err := checkSyntax(ctx, host, owner, in.Command, dialect); err != nil {
		return shellops.Reading{}, withoutPasswords(err, found.Values)
	}
	switch {
	case !host.Raw() && in.Stdin == "":
		return shellops.Read(in.Command, found.Command, dialect), nil
	case len(found.Command) > 0 || len(found.Stdin) > 0:
		return shellops.Reading{}, nil
	}
	return shellops.Unread(in.Command, in.Stdin), nil
}

// dialectFor asks for the account's shell only if the command's meaning depends on it.
func dialectFor(ctx context.Context, host driver.Host, owner, command string) (shellops.Dialect, error) {
	if shellops.Portable(command) {
		return shellops.Unknown, nil
	}
	shell, err := host.Shell(ctx, owner)
	if errors.Is(err, driver.ErrUntried) {
		return shellops.Unasked, nil
	}
	return shellops.DialectOf(shell), err
}

// checkSyntax refuses a command only if the parser rejects it, and so does the shell itself where that can be asked.
func checkSyntax(ctx context.Context, host driver.Host, owner, command string, dialect shellops.Dialect) error {
	fault := shellops.SyntaxError(command, dialect)
	if fault == nil {
		return nil
	}
	if dialect != shellops.Unasked {
		rejected, err := host.RejectsSyntax(ctx, owner, command)
		if err != nil || !rejected {
			return err
		}
	}
	return core.Failure(protocol.CodeInvalidArguments, "command.bad_syntax", fault.Error())
}

// withoutPasswords is for an error that may quote a word of the command.
func withoutPasswords(err error, passwords []string) error {
	worded, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		return err
	}
	hidden := *worded
	for _, password := range passwords {
		hidden.Message = conceal(hidden.Message, password)
	}
	return &hidden
}

// commandScope covers this very command line, with the same input and the same secrets, under any time limit.
// The operations would not do as its key: "cat a; sh" and "cat a | sh" have the same ones.
func commandScope(call *tool.Call, in execArgs, found shelltext.Found) *protocol.Scope {
	line := strings.Join(strings.Fields(shelltext.Hide(in.Command, found.Command)), " ")
	text, used, _ := core.Fit([]byte(line), maxScopeBytes, maxOutputJSON)
	if used < len(line) {
		text += "…"
	}
	if in.Stdin != "" {
		text = core.Texts.English("scope.with_input", text)
	}
	// A command holds no NUL, so its end is certain.
	key := call.Digest(fmt.Appendf(nil, "command\x00%s\x00%s", in.Command, in.Stdin))
	return &protocol.Scope{Key: key, Text: text}
}
