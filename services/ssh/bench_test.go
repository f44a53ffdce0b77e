package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"golang.org/x/crypto/ssh"
)

// BenchmarkExec runs true on one sshd, over a connection that is already open. The
// connector's side includes the link, the durable call record and the audit log.
func BenchmarkExec(b *testing.B) {
	r := start(b, setup{})
	b.Run("connector", func(b *testing.B) {
		r.run("true")
		for b.Loop() {
			out, err := r.ch.Call(b.Context(), "ssh_exec", `{"command":"true"}`)
			must(b, err)
			contains(b, string(out), `"exit_code":0`)
		}
	})
	b.Run("ControlMaster", func(b *testing.B) {
		dir := b.TempDir()
		socket, known := filepath.Join(dir, "s"), filepath.Join(dir, "known_hosts")
		must(b, os.WriteFile(known, fmt.Appendf(nil, "[%s]:%d %s",
			sshd.Host, r.port, ssh.MarshalAuthorizedKey(r.sshd.HostKeys[ssh.KeyAlgoED25519])), 0o600))
		client := func(more ...string) *exec.Cmd {
			return exec.Command("ssh", append([]string{
				"-F", "none", "-S", socket, "-p", fmt.Sprint(r.port), "-l", r.sshd.User, "-i", r.sshd.KeyFile,
				"-o", "BatchMode=yes", "-o", "IdentityAgent=none", "-o",
				"UpdateHostKeys=no", "-o", "UserKnownHostsFile=" + known,
			}, more...)...)
		}
		master := client("-M", "-N", sshd.Host)
		if err := master.Start(); err != nil {
			b.Fatalf("install the package openssh-client: %v", err)
		}
		defer func() { _ = master.Process.Kill(); _ = master.Wait() }()
		connectortest.Eventually(b, "the master", func() bool { return client("-O", "check", sshd.Host).Run() == nil })
		logins := r.sshd.Logins()
		for b.Loop() {
			must(b, client(sshd.Host, "true").Run())
		}
		equal(b, r.sshd.Logins(), logins)
	})
}
