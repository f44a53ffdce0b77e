package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

const notText = "Some bytes of the output are not text, and show as U+FFFD."

func TestExecResults(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	for command, want := range map[string]execResult{
		"echo a; echo b >&2": {Stdout: "a\n", Stderr: "b\n"},
		"exit 3":             {ExitCode: 3},
		"kill -KILL $$":      {ExitCode: 137, Signal: "KILL"},
		`printf '\342\202'; sleep 0.2; printf '\254'`: {Stdout: "€"},
		`printf 'a\377\000b'`:                         {Stdout: "a\ufffd\x00b", Note: notText},
		"cat":                                         {},
		"# a comment\r\necho 'it'\\''s' $LINENO\r\n": {Stdout: "it's 2\n"},
		"printf xagent- >&2":                         {Stderr: "xagent-"},
	} {
		equal(t, r.run(command), want)
	}
	if got := r.run("echo (("); got.ExitCode != 2 || !strings.Contains(got.Stderr, "`echo (('") {
		t.Errorf("a syntax error gave %+v", got)
	}
	input := strings.Repeat("输入\r\n", 300_000)
	equal(t, r.exec(args{"command": "wc -c", "stdin": input}).Stdout, fmt.Sprintln(len(input)))
	equal(t, r.exec(args{"command": "true", "stdin": input}), execResult{})
	equal(t, r.run("echo long #"+strings.Repeat("x", 119<<10)).Stdout, "long\n")

	r.fails("ssh_exec", args{"command": " "}, protocol.CodeInvalidArguments, "empty")
	r.fails("ssh_exec", args{"command": "a\x00b"}, protocol.CodeInvalidArguments, "NUL")
	r.fails("ssh_exec", args{"command": strings.Repeat("x", 300<<10)}, protocol.CodeInvalidArguments, "limit")
	r.fails("ssh_exec", args{"command": "true", "timeout_seconds": 601}, protocol.CodeInvalidArguments, "600")
	equal(t, r.sshd.Logins(), 1)
}

func TestOutputIsBounded(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"max_output_bytes: 1001"}})
	// Both streams pass the flow-control window, so the command ends only if both are drained.
	got := r.run("yes € | head -c 5000000; yes e | head -c 5000000 >&2; exit 4")
	for character, text := range map[string]string{"€": got.Stdout, "e": got.Stderr} {
		start, end, cut := strings.Cut(text, core.Gap)
		if !cut || len(text) < 490 || len(start) < 230 || strings.Trim(start+end, character+"\n") != "" {
			t.Errorf("got %q", text)
		}
	}
	equal(t, len(got.Stdout)+len(got.Stderr) <= 1001 && got.Truncated && got.ExitCode == 4, true)
	equal(t, r.run("head -c 1001 /dev/zero").Truncated, false)
	equal(t, r.run("head -c 5000 /dev/zero; echo why >&2").Stderr, "why\n")

	r.reconfigure([]string{"max_output_bytes: 8000000"}, r.entry("web1", ""))
	got = r.run("head -c 2000000 /dev/zero; head -c 2000000 /dev/zero >&2")
	if !got.Truncated || len(got.Stdout)+len(got.Stderr) < 600_000 {
		t.Errorf("bytes that grow sixfold in JSON gave %d and %d", len(got.Stdout), len(got.Stderr))
	}
}

// stubborn ignores TERM, and has children in another group and in another session.
const stubborn = `trap '' TERM; setsid sleep 600 & a=$!; set -m; ` +
	`sleep 600 & echo before; echo $$ $a $! >~/pids; sleep 600; touch ~/done`

func TestTimeoutAndCancelEndTheCommand(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]sshd.Options{
		"user":        {},
		"root":        {Root: true},
		"one session": {Root: true, Config: []string{"MaxSessions 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{Options: options})
			var got execResult
			for limit := 1; r.read("pids") == ""; limit *= 2 { // a loaded machine may not get that far in a second
				got = r.exec(args{"command": stubborn, "timeout_seconds": limit})
			}
			if !got.TimedOut || got.ExitCode != -1 || got.Stdout != "before\n" ||
				!strings.Contains(got.Note, "was ended") || r.alive("pids") {
				t.Fatalf("got %+v; alive: %v", got, r.alive("pids"))
			}
			ctx, cancel := context.WithCancel(t.Context())
			wait := r.background(ctx, "ssh_exec", args{
				"command": "trap 'echo yes >~/cleaned; exit' TERM; " +
					"sleep 600 & echo $$ $! >~/second; wait; touch ~/done",
			})
			r.awaitFile("second")
			cancel()
			r.wantError(wait(), protocol.CodeCanceled, "ended")
			equal(t, r.alive("second"), false)
			equal(t, r.run("cat ~/cleaned; ls ~/done").Stdout, "yes\n")
		})
	}
}

func TestRawCommands(t *testing.T) {
	t.Parallel()
	r := start(t, setup{target: "raw_commands: yes"})
	equal(t, r.run(`echo "$BASH_EXECUTION_STRING"`).Stdout, `echo "$BASH_EXECUTION_STRING"`+"\n")
	equal(t, r.exec(args{"command": "sleep 600", "timeout_seconds": 1}).TimedOut, true)
}

func TestAnEndThatIsNotConfirmedIsUnknown(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{Root: true}, target: "raw_commands: yes"})
	r.fails("ssh_exec", args{"command": "sleep 600", "timeout_seconds": 1},
		protocol.CodeOutcomeUnknown, "not confirmed")
}

func TestCommandThatTimedOutInALoginScriptNeverStarts(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{Root: true}})
	r.run(`echo '[ -e ~/stuck ] || { echo $$ >~/stuck; until [ -e ~/go ]; do sleep 0.1; done; }' >~/.bashrc`)
	r.fails("ssh_exec", args{"command": "echo x >~/ran", "timeout_seconds": 1},
		protocol.CodeOutcomeUnknown, "not confirmed")
	r.run("true") // by now the host has seen the close
	must(t, os.WriteFile(r.path("go"), nil, 0o600))
	connectortest.Eventually(t, "the shell's end", func() bool { return !r.alive("stuck") })
	equal(t, r.read("ran"), "")
}

func TestBackgroundJobDoesNotHoldTheCall(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	got := r.exec(args{"command": "sleep 600 & echo $! >~/job; echo started", "timeout_seconds": 600})
	if got.Stdout != "started\n" || got.ExitCode != 0 || got.TimedOut ||
		!strings.Contains(got.Note, "left running") || !r.alive("job") {
		t.Errorf("got %+v", got)
	}
	equal(t, r.run("nohup sleep 600 >/dev/null 2>&1 &"), execResult{})
}

func TestManyCallsAtOnce(t *testing.T) {
	t.Parallel()
	for sessions, logins := range map[int]int{10: 4, 2: 16} {
		t.Run(fmt.Sprint("MaxSessions ", sessions), func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{Options: sshd.Options{Config: []string{fmt.Sprint("MaxSessions ", sessions)}}})
			r.run("mkdir ~/here")
			var waits []func() error
			for i := range 25 { // none ends until all run
				waits = append(waits, r.background(t.Context(), "ssh_exec", args{
					"timeout_seconds": 120,
					"command": fmt.Sprintf("touch ~/here/%d; until set -- ~/here/*; "+
						"[ $# = 25 ]; do sleep 0.3; done; echo x >>~/finished", i),
				}))
			}
			for _, wait := range waits {
				must(t, wait())
			}
			equal(t, r.read("finished"), strings.Repeat("x\n", 25))
			if r.sshd.Logins() > logins {
				t.Errorf("%d connections were made", r.sshd.Logins())
			}
		})
	}
}

func TestManyTimeoutsAtOnce(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{Root: true}})
	var waits []func() error
	for range 12 {
		waits = append(waits,
			r.background(t.Context(), "ssh_exec", args{"command": "echo $$ >>~/pids; sleep 600", "timeout_seconds": 2}))
	}
	for _, wait := range waits {
		must(t, wait())
	}
	equal(t, r.alive("pids"), false)
}

func TestLostConnection(t *testing.T) {
	t.Parallel()
	r := start(t, setup{relay: true})
	wait := r.background(t.Context(), "ssh_exec", args{"command": "echo once >>~/runs; sleep 600"})
	r.awaitFile("runs")
	r.relay.cut()
	r.wantError(wait(), protocol.CodeOutcomeUnknown, "may have")
	equal(t, r.run("cat ~/runs").Stdout, "once\n")

	r.sshd.Stop()
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, "the host")
	r.awaitStatus("web1", protocol.StatusOffline)
	r.sshd.Restart()
	equal(t, r.run("echo back").Stdout, "back\n")
	r.awaitStatus("web1", protocol.StatusConnected)
}

func TestSilentHost(t *testing.T) {
	t.Parallel()
	r := start(t, setup{relay: true})
	r.run("true")
	r.reconfigure([]string{"connect_timeout_seconds: 1"}, r.entry("web1", ""))
	r.relay.silent.Store(true)
	r.relay.freeze()
	for range 2 { // the pooled connection, then a new one
		r.fails("ssh_exec", args{"command": "echo x >~/ran"}, protocol.CodeTimeout, "did not answer")
	}
	r.relay.silent.Store(false)
	r.reconfigure(nil, r.entry("web1", ""))
	equal(t, r.run("cat ~/ran").ExitCode, 1)
}
