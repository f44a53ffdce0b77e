package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// childVariable makes the test binary run as the connector.
const childVariable = "XAGENT_TEST_SSH_CONNECTOR"

func (r *rig) reopen(channelID string) { r.ch = r.Reopen(channelID, client.Host{}) }

// spawn runs the connector as a process, on the rig's state, and returns what kills it.
func (r *rig) spawn() (kill func()) {
	r.t.Helper()
	cmd := exec.Command(os.Args[0], "start", "--addr", "127.0.0.1:0", "--api-key", connectortest.APIKey,
		"--config", filepath.Join(r.Dir, "config.yml"), "--state-dir", filepath.Join(r.Dir, "state"))
	cmd.Env = append(os.Environ(), childVariable+"=1")
	log, err := cmd.StderrPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	r.t.Cleanup(kill)
	var line struct{ Msg, Addr string }
	for lines := bufio.NewScanner(log); line.Msg != "listening"; {
		if !lines.Scan() {
			r.t.Fatal("the connector did not start")
		}
		_ = json.Unmarshal(lines.Bytes(), &line)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	r.Client, err = client.New("http://"+line.Addr, connectortest.APIKey)
	must(r.t, err)
	r.reopen(r.ch.ID)
	return kill
}

// killedAt makes a change, and kills the connector as it sends the host its nth packet, which still arrives.
// It reports false if the change ended before that.
func (r *rig) killedAt(n int64, kill func(), call protocol.Invoke) bool {
	r.t.Helper()
	var sent atomic.Int64
	count := func() {
		if sent.Add(1) == n {
			kill()
		}
	}
	r.relay.sending.Store(&count)
	defer r.relay.sending.Store(nil)
	_, err := r.ch.Link.Invoke(r.t.Context(), r.ch.ID, "", call)
	if sent.Add(n) < 2*n { // this also keeps a later packet from being the nth
		must(r.t, err)
		return false
	}
	kill()
	return true
}

func TestAKillLeavesTheWholeChangeWithItsUndoOrNothing(t *testing.T) {
	t.Parallel()
	const before, after = "a=1\n", "a=2\n"
	edit := args{"path": "file", "old": before, "new": after}
	for name, prepare := range map[string]func(*rig) (tool string, a args, from, to string){
		"edit": func(r *rig) (string, args, string, string) {
			r.write("file", before)
			return "ssh_edit", edit, before, after
		},
		"undo": func(r *rig) (string, args, string, string) {
			r.write("file", before)
			return "ssh_undo", args{"undo_id": r.change("ssh_edit", edit, "")}, after, before
		},
		"undo of a creation": func(r *rig) (string, args, string, string) {
			_ = os.Remove(r.path("file"))
			return "ssh_undo", args{"undo_id": r.change("ssh_upload", r.sending("file", after), "")}, after, ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{relay: true})
			r.Stop()
			kill := r.spawn()
			outcomes := map[string]int{}
			for step := int64(1); ; step++ {
				tool, a, from, to := prepare(r)
				r.describe("ssh_exec", args{"command": "true"}) // so that the login is no step
				id := protocol.NewID("call")
				if !r.killedAt(step, kill, r.request(tool, a, protocol.CallContext{CallID: id})) {
					break
				}
				kill = r.spawn()
				left := r.read("file")
				outcomes[left]++
				_, err := r.ch.Call(t.Context(), "ssh_undo", args{"undo_id": id})
				if (left != from && left != to) || (err == nil) != (left == to) || r.read("file") != from {
					t.Fatalf("step %d left %q, whose undo left %q: %v", step, left, r.read("file"), err)
				}
				if left == from {
					r.describe(tool, a) // it can be tried again
				}
			}
			if len(outcomes) != 2 {
				t.Errorf("the kills left only %v", outcomes)
			}
			t.Logf("the kills left %#v", outcomes)
		})
	}
}
