package main

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

type shell struct {
	*rig
	ID string `json:"shell_id"`
}

type readResult struct {
	Output, Note string
	Cursor       int
	Dropped      int `json:"dropped_bytes"`
	Closed       bool
	ExitCode     *int `json:"exit_code"`
}

func (r *rig) shell() *shell {
	r.t.Helper()
	sh := &shell{rig: r}
	r.ch.MustCall("ssh_shell_open", args{}, sh)
	sh.write("PS1='> '; echo $$ >~/shell; echo rea''dy\n")
	sh.until("ready\n> ")
	return sh
}

func (sh *shell) call(tool string, a args, out any) {
	sh.t.Helper()
	a["shell_id"] = sh.ID
	sh.ch.MustCall(tool, a, out)
}

func (sh *shell) write(input string) {
	sh.t.Helper()
	sh.call("ssh_shell_write", args{"input": input}, nil)
}

func (sh *shell) readOutput(a args) (out readResult) {
	sh.t.Helper()
	sh.call("ssh_shell_read", a, &out)
	return out
}

// until reads on until the text has come, and returns all that it read.
func (sh *shell) until(text string) (all string) {
	sh.t.Helper()
	connectortest.Eventually(sh.t, text, func() bool {
		all += sh.readOutput(args{}).Output
		return strings.Contains(all, text)
	})
	return all
}

func (sh *shell) untilClosed() (last readResult) {
	sh.t.Helper()
	connectortest.Eventually(sh.t, "the shell's end", func() bool { last = sh.readOutput(args{}); return last.Closed })
	return last
}

func TestShellDrivesAnInteractiveProgram(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{}).shell()
	from := sh.readOutput(args{"wait_ms": 0}).Cursor
	sh.write(`read -p "Na""me? " n; printf '\033[1;31mhi %s\033[0m\033]0;title\a\n' "$n"` + "\r\n")
	sh.until("Name? ")
	sh.write("小明\n")
	equal(t, sh.until("\n> "), "小明\nhi 小明\n> ")
	again := sh.readOutput(args{"cursor": from}).Output
	contains(t, again, "Name? 小明\nhi 小明\n")
	if strings.ContainsAny(again, "\x1b\r\a") {
		t.Errorf("control codes in %q", again)
	}
	if all := sh.readOutput(args{"cursor": 0}).Output; strings.Contains(all, "xagent-") {
		t.Errorf("the marker shows in %q", all)
	}
	sh.call("ssh_shell_resize", args{"cols": 132, "rows": 43}, nil)
	sh.write("stty size\n")
	sh.until("43 132\n")
	sh.fails("ssh_shell_read", args{"shell_id": sh.ID, "cursor": 1 << 40},
		protocol.CodeInvalidArguments, "past the end")
	sh.fails("ssh_shell_signal", args{"shell_id": sh.ID, "signal": "9; reboot"},
		protocol.CodeInvalidArguments, "one of")

	sh.write("exit 7\n")
	equal(t, *sh.untilClosed().ExitCode, 7)
	sh.fails("ssh_shell_write", args{"shell_id": sh.ID, "input": "x"}, protocol.CodeToolFailed, "has ended")
}

func TestSignalsReachTheForegroundProgram(t *testing.T) {
	t.Parallel()
	for _, root := range []bool{false, true} {
		sh := start(t, setup{Options: sshd.Options{Root: root}}).shell()
		for signal, status := range map[string]string{"INT": "130", "sigterm": "143", "KILL": "137"} {
			sh.write("sh -c 'echo run\"\"ning; exec sleep 600'\n")
			sh.until("running\n")
			sh.call("ssh_shell_signal", args{"signal": signal}, nil)
			sh.until("> ")
			sh.write("echo status $?\n")
			sh.until("status " + status + "\n> ")
		}
	}
}

func TestShellSaysWhenOutputWasDropped(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{settings: []string{"shell_buffer_bytes: 2000"}}).shell()
	sh.write("seq 100000\n")
	sh.until("\n100000\n")
	got := sh.readOutput(args{"cursor": 0})
	if len(got.Output) != 2000 || got.Dropped != got.Cursor-2000 || !strings.Contains(got.Note, "dropped") {
		t.Errorf("got %d bytes up to %d, %d dropped, note %q", len(got.Output), got.Cursor, got.Dropped, got.Note)
	}
}

func TestShellBelongsToItsChannel(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	sh := r.shell()
	sh.write("kept=yes\n")
	stranger := login(r.Open(), "web1")
	for _, tool := range []string{"ssh_shell_read", "ssh_shell_close"} {
		_, err := stranger.Call(t.Context(), tool, args{"shell_id": sh.ID})
		r.wantError(err, protocol.CodeInvalidArguments, "no such shell")
	}
	equal(t, strings.Contains(string(stranger.MustCall("ssh_list", args{}, nil)), sh.ID), false)

	r.ch.Link.Close()
	r.ch = r.Reopen(r.ch.ID, client.Host{})
	listed := string(r.ch.MustCall("ssh_list", args{}, nil))
	contains(t, listed, sh.ID, `"resource_key":"web1"`)
	r.noSecrets(listed)
	sh.write("echo $kept; sh -c 'echo $$ >~/child; exec sleep 600'\n")
	sh.until("\nyes\n")
	r.awaitFile("child")

	sh.call("ssh_shell_close", args{}, nil)
	connectortest.Eventually(t, "the hangup", func() bool { return !r.alive("shell") && !r.alive("child") })
	r.fails("ssh_shell_read", args{"shell_id": sh.ID}, protocol.CodeInvalidArguments, "no such shell")

	r.shell()
	_, err := r.ch.Link.Logout(t.Context(), r.ch.ID, "")
	must(t, err)
	r.ch = stranger
	connectortest.Eventually(t, "the hangup at logout", func() bool { return !r.alive("shell") })
}

func TestIdleShellIsReclaimed(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	sh := r.shell()
	sh.write("while sleep 0.2; do echo tick; done\n")
	r.reconfigure([]string{"shell_idle_timeout_seconds: 1"}, r.entry("web1", ""))
	connectortest.Eventually(t, "the hangup", func() bool { return !r.alive("shell") })
	r.fails("ssh_shell_read", args{"shell_id": sh.ID}, protocol.CodeInvalidArguments, "idle")
}

func TestShellReportsALostConnection(t *testing.T) {
	t.Parallel()
	r := start(t, setup{relay: true, target: "raw_commands: true"})
	sh := r.shell()
	r.relay.cut()
	if last := sh.untilClosed(); last.ExitCode != nil || !strings.Contains(last.Note, "lost") {
		t.Errorf("got %+v", last)
	}
}

func TestHostWithoutTerminalsOrSFTP(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{NoSFTP: true, Config: []string{"PermitTTY no"}}})
	r.fails("ssh_shell_open", args{}, protocol.CodeToolFailed, "no terminal")
	r.fails("ssh_download", args{"path": "x"}, protocol.CodeToolFailed, "SFTP")
	r.refuses("ssh_shell_open", args{}, protocol.CodeToolFailed, "no terminal")
	r.refuses("ssh_upload", r.sending("x", "x"), protocol.CodeToolFailed, "SFTP")
	equal(t, r.run("echo still").Stdout, "still\n")
}
