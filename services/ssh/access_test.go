package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

func TestLoginAndItsThrottle(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	try := func(ch *connectortest.Channel, principal, token string) protocol.AuthState {
		return ch.TryLogin("ssh_access_token",
			map[string]string{"resource_key": "web1", "principal": principal, "access_token": token})
	}
	equal(t, try(r.Open(), " Operator ", " "+token+" \r\n").Status, protocol.AuthAuthenticated)
	ch := r.Open()
	for _, wrong := range [][2]string{
		{"operator", "guess"}, {"other", token}, {"operator", core.Hash(token)}, {token, "operator"},
	} {
		state := try(ch, wrong[0], wrong[1])
		equal(t, state.Status, protocol.AuthFailed)
		equal(t, state.Message, "the principal or the access token is wrong")
	}
	connectortest.Eventually(t, "the throttle", func() bool {
		return strings.Contains(try(ch, "operator", "guess").Message, "too many")
	})
	_, err := ch.Call(t.Context(), "ssh_exec", args{"command": "true"})
	r.wantError(err, protocol.CodeNotAuthenticated, "login")
	_, log := r.audit("state/audit.jsonl")
	contains(t, log, `"action":"login","outcome":"denied","principal":"operator"`)
	r.noSecrets(log)
}

func TestTokenCommandMakesWorkingLines(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	out, err := r.Command("token", "night: shift")
	must(t, err)
	r.reconfigure(nil,
		fmt.Sprintf("resource_key: web1\n      host: 127.0.0.1:%d\n"+
			"      remote_username: %s\n      private_key: %s\n%s",
			r.port, r.sshd.User, keyName, out[strings.Index(out, "      access:"):]))
	r.ch = r.Open().Login("ssh_access_token", map[string]string{
		"principal":    "night: shift",
		"access_token": regexp.MustCompile(`xssh_\w+`).FindString(out),
	})
	equal(t, r.run("echo in").Stdout, "in\n")
}

func TestRemovingATokenEndsItsLoginsAndShells(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	keeper := fmt.Sprintf("{principal: keeper, token_hash: %s}", strings.ToUpper(core.Hash("other")[len("sha256:"):]))
	r.reconfigure(nil, strings.Replace(r.entry("web1", ""), "[", "["+keeper+", ", 1))
	kept := r.Open().Login("ssh_access_token", map[string]string{"principal": "keeper", "access_token": "other"})
	sh := r.shell()
	wait := r.background(t.Context(), "ssh_exec",
		args{"command": "echo $$ >~/command; sleep 600", "timeout_seconds": 600})
	r.awaitFile("command")

	r.reconfigure(nil, strings.Replace(r.entry("web1", ""), access, "access: {tokens: ["+keeper+"]}", 1))
	equal(t, r.ch.Descriptor().Connection.Status, protocol.StatusRevoked)
	r.wantError(wait(), protocol.CodeCanceled, "ended")
	r.fails("ssh_shell_read", args{"shell_id": sh.ID}, protocol.CodeNotAuthenticated, "removed")
	r.ch = kept
	connectortest.Eventually(t, "the hangup", func() bool { return !r.alive("shell") && !r.alive("command") })
	equal(t, r.sshd.Logins(), 1)

	// A token that goes while the service is down ends its logins too.
	r.Stop()
	must(t, os.WriteFile(filepath.Join(r.Dir, "config.yml"), []byte(config(nil, r.entry("web1", ""))), 0o600))
	r.Restart()
	r.ch = r.Reopen(kept.ID, client.Host{})
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeNotAuthenticated, "removed")
	connectortest.Eventually(t, "the login to be erased", func() bool {
		_, log := r.audit("state/audit.jsonl")
		return strings.Contains(log, `"action":"revoke","outcome":"ok","principal":"keeper"`)
	})
}

func TestAuditLog(t *testing.T) {
	t.Parallel()
	const typed = ": marked-input\n"
	for mode, want := range map[string]core.Record{
		"hash_only": {InputHash: core.Hash(typed)},
		"FULL":      {InputHash: core.Hash(typed), Input: typed},
		"none":      {},
	} {
		r := start(t, setup{settings: []string{"audit_file: logs/ssh.jsonl", "audit_shell_input: " + mode}})
		r.exec(args{"command": "true && exit 3", "stdin": typed})
		r.shell().write(typed)
		r.upload("sent", "data")
		r.fails("ssh_download", args{"path": "missing"}, protocol.CodeToolFailed, "no such file")
		records, log := r.audit("logs/ssh.jsonl")
		last := func(action string) core.Record {
			for _, record := range slices.Backward(records) {
				if record.Action == action {
					equal(t, record.Principal+" "+record.Target, "operator web1")
					return record
				}
			}
			return core.Record{}
		}
		exec := last("ssh_exec")
		equal(t, fmt.Sprint(exec.Command, "/", exec.Outcome, "/", *exec.ExitCode), "true && exit 3/ok/3")
		for _, record := range []core.Record{exec, last("ssh_shell_write")} {
			equal(t, core.Record{Input: record.Input, InputHash: record.InputHash}, want)
		}
		equal(t, last("ssh_upload").Path, "sent")
		equal(t, last("ssh_download").Outcome, "tool_invoke_failed")
		equal(t, strings.Contains(log, "marked-input"), want.Input != "")
		contains(t, log, `"action":"ssh_exec","outcome":"started"`)
		r.noSecrets(log)
	}
}

func TestNothingRunsUnaudited(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	log := filepath.Join(r.Dir, "state/audit.jsonl")
	must(t, os.Remove(log))
	must(t, os.Mkdir(log, 0o700))
	r.fails("ssh_exec", args{"command": "echo x >~/ran"}, protocol.CodeBusy, "audit log")
	must(t, os.Remove(log))
	equal(t, r.run("cat ~/ran").ExitCode, 1)
}
