//go:build limits

package limits

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

type sshResult struct {
	ShellID                string `json:"shell_id"`
	Stdout, Stderr, Output string
	Truncated              bool
	Dropped                int `json:"dropped_bytes"`
	Files                  []protocol.File
}

func (c channel) ssh(toolID string, arguments object) (out sshResult, err error) {
	err = c.call("ssh_"+toolID, arguments, &out)
	return out, err
}

func printLetters(n int) string { return fmt.Sprintf("head -c %d /dev/zero | tr '\\0' x", n) }

func TestSSH(t *testing.T) {
	remote := sshd.Start(t, sshd.Options{})
	h := newHost(t, harness.StartSSH(t, remote), sshCap, client.Host{})
	login := func(t *testing.T) channel {
		return h.loggedIn(t, "ssh_access_token", map[string]string{
			"resource_key": "web1",
			"principal":    "operator",
			"access_token": harness.SSHToken,
		})
	}
	c := login(t)
	awaitFiles := func(t *testing.T, pattern string, n int) {
		harness.Eventually(t, fmt.Sprint(n, " of ", pattern), func() bool {
			found, _ := filepath.Glob(filepath.Join(remote.Home, pattern))
			return len(found) == n
		})
	}

	h.try(t, "commands of 120 KiB", func(t *testing.T) {
		edge(t, 120*kib, "over the limit of 122880", func(size int) error {
			out, err := c.ssh("exec", object{"command": padded("echo …", size)})
			return errors.Join(err, expect("the output's size", len(out.Stdout), size-4))
		})
	})
	h.try(t, "output of 1 MiB", func(t *testing.T) {
		each(t, 9, func(i int) error {
			size := []int{mib, mib + 1, 64 * mib}[i%3]
			out, err := c.ssh("exec", object{"command": printLetters(size)})
			return errors.Join(err, expect("the output's size", len(out.Stdout), mib),
				expect("truncated", out.Truncated, size > mib))
		})
		each(t, 8, func(int) error { // JSON takes six bytes for each of these
			out, err := c.ssh("exec", object{"command": "head -c 1048576 /dev/zero"})
			return errors.Join(err, expect("cut to fit a packet", out.Truncated && len(out.Stdout) > mib/2, true))
		})
	})
	h.try(t, "files of 64 MiB", func(t *testing.T) {
		f, err := c.upload(64 * mib)
		harness.Must(t, err)
		each(t, 8, func(i int) error {
			_, err := c.ssh("upload", object{"path": fmt.Sprint("large", i), "file_ref": f.Ref})
			return err
		})
		harness.Must(t, os.Truncate(filepath.Join(remote.Home, "large2"), 64*mib+1))
		edge(t, 64*mib, "max_file_bytes", func(size int) error {
			out, err := c.ssh("download", object{"path": fmt.Sprint("large", size-64*mib+1)})
			return errors.Join(err, oneFile(out.Files, size))
		})
	})
	h.try(t, "shell input of 1 MiB", func(t *testing.T) {
		shell, err := c.ssh("shell_open", object{})
		harness.Must(t, err)
		write := func(input string) error {
			_, err := c.ssh("shell_write", object{"shell_id": shell.ShellID, "input": input})
			return err
		}
		harness.Must(t, write("stty raw -echo; touch ready; head -c 1048576 >/dev/null; touch typed; exit\n"))
		awaitFiles(t, "ready", 1)
		refused(t, write(letters(mib+1)), "1 to 1048576 bytes")
		harness.Must(t, write(letters(mib)))
		awaitFiles(t, "typed", 1)
	})
	h.try(t, "32 shells of a login and 96 of a target, with full buffers", func(t *testing.T) {
		var shells sync.Map
		// The last 16 go only to users who have none.
		for _, share := range append([]int{32, 32, 16}, slices.Repeat([]int{1}, 16)...) {
			user := login(t)
			t.Cleanup(func() { _, _ = h.link.Logout(h.ctx, user.id, "") })
			fill(t, share, "too many shells", func(int) error {
				shell, err := user.ssh("shell_open", object{})
				if err == nil {
					shells.Store(shell.ShellID, user)
					_, err = user.ssh("shell_write",
						object{"shell_id": shell.ShellID, "input": printLetters(2*mib) + "; touch printed.$$\n"})
				}
				return err
			})
		}
		_, err := c.ssh("shell_open", object{})
		refused(t, err, "too many shells")
		awaitFiles(t, "printed.*", 96)
		for id, user := range shells.Range {
			out, err := user.(channel).ssh("shell_read", object{"shell_id": id, "cursor": 0, "wait_ms": 0})
			harness.Must(t, errors.Join(err, expect("the buffer's size", len(out.Output), mib),
				expect("dropped", out.Dropped > 0, true)))
		}
	})
	h.try(t, "128 commands at once, each with 1 MiB of output", func(t *testing.T) {
		// Each holds its session until the gate opens, so the last must wait for room.
		gate, err := os.Create(filepath.Join(remote.Home, "gate"))
		harness.Must(t, err)
		defer gate.Close()
		harness.Must(t, syscall.Flock(int(gate.Fd()), syscall.LOCK_EX))
		ended := make(chan error, 129)
		run := func(user channel) {
			out, err := user.ssh("exec", object{
				"command":         printLetters(mib) + "; touch running.$$; flock -s gate true",
				"timeout_seconds": 120,
			})
			ended <- errors.Join(err, expect("the output's size", len(out.Stdout), mib))
		}
		flooders := []channel{c, login(t)}
		for i := range 113 {
			go run(flooders[i%2])
		}
		awaitFiles(t, "running.*", 112)
		for range 16 { // the last sessions go only to users who have none
			go run(login(t))
		}
		awaitFiles(t, "running.*", 128)
		harness.Must(t, expect("connections", remote.Logins(), 16))
		harness.Must(t, gate.Close())
		each(t, 129, func(int) error { return <-ended })
	})
}
