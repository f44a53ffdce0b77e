package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"golang.org/x/sys/unix"
)

func (r *rig) sending(path, content string) args {
	r.t.Helper()
	f, err := r.Upload(r.t.Context(), r.ch.ID, "sent", "", strings.NewReader(content))
	must(r.t, err)
	return args{"path": path, "file_ref": f.Ref}
}

func (r *rig) upload(path, content string) {
	r.t.Helper()
	r.noSecrets(string(r.ch.MustCall("ssh_upload", r.sending(path, content), nil)))
}

func (r *rig) download(path string) (name, content string) {
	r.t.Helper()
	var out struct{ Files []protocol.File }
	r.ch.MustCall("ssh_download", args{"path": path}, &out)
	f, data, err := r.Download(r.t.Context(), out.Files[0], 1<<30)
	must(r.t, err)
	return f.Name, string(data)
}

func (r *rig) noLeftovers() {
	r.t.Helper()
	connectortest.Eventually(r.t, "temporary files to go", func() bool {
		found, _ := filepath.Glob(r.path(".xagent*"))
		return len(found) == 0
	})
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestFilesGoThereAndBack(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"max_file_bytes: 4000000"}})
	const odd = "it's a $(报告) *.bin"
	for _, size := range []int{0, 3_000_001, 32 << 10, 5} {
		r.upload("~/"+odd, noise(size))
		name, content := r.download(odd)
		if name != odd || content != noise(size) || r.read(odd) != content {
			t.Fatalf("%d bytes came back as %q with %d", size, name, len(content))
		}
	}
	for i := range 15 {
		r.upload("again", fmt.Sprint(i))
	}
	equal(t, r.read("again"), "14")
	equal(t, r.sshd.Logins(), 1)
	_, status := r.download("/proc/self/status")
	contains(t, status, "Name:")

	r.run("cd; mkfifo pipe; mkdir folder; truncate -s 4000001 large; ln -s loop loop")
	for path, words := range map[string]string{
		"pipe":      "not a regular file",
		"folder":    "folder",
		"folder/":   "folder",
		"/dev/null": "not a regular file",
		"a\x00":     "NUL",
	} {
		r.fails("ssh_download", args{"path": path}, protocol.CodeInvalidArguments, words)
		if !filepath.IsAbs(path) {
			r.fails("ssh_upload", r.sending(path, "x"), protocol.CodeInvalidArguments, words)
		}
	}
	r.fails("ssh_download", args{"path": "large"}, protocol.CodeInvalidArguments, "max_file_bytes")
	r.fails("ssh_download", args{"path": "missing"}, protocol.CodeToolFailed, "no such file")
	r.fails("ssh_upload", r.sending("missing/file", "x"), protocol.CodeToolFailed, "folder does not exist")
	r.fails("ssh_upload", r.sending("loop", "x"), protocol.CodeToolFailed, "symbolic links")
	r.noLeftovers()
}

func TestUploadChangesOnlyTheContent(t *testing.T) {
	t.Parallel()
	for _, root := range []bool{false, true} {
		r := start(t, setup{Options: sshd.Options{Root: root}})
		r.run(`cd; mkdir sub locked
			for f in script secret linked marked theirs sub/real locked/file; do echo old >$f; done
			chmod 4750 script; chmod 600 secret; chmod 666 theirs; chmod 555 locked
			ln linked twin; ln -s real sub/link; ln -s sub/link link; ln -s later dangling`)
		t.Cleanup(func() { _ = os.Chmod(r.path("locked"), 0o755) })
		if os.Geteuid() == 0 {
			must(t, os.Chown(r.path("theirs"), 4321, 4322))
		}
		attribute := func() string {
			value := make([]byte, 16)
			n, _ := unix.Getxattr(r.path("marked"), "user.note", value)
			return string(value[:max(n, 0)])
		}
		_ = unix.Setxattr(r.path("marked"), "user.note", []byte("kept"), 0) // not every file system has them
		const look = "cd; stat -c '%n %F %a %u %g %h' script secret linked marked theirs link sub/* locked/* dangling"
		before := r.run(look).Stdout + attribute()
		for _, name := range []string{
			"script", "secret", "linked", "marked", "theirs", "link", "locked/file", "dangling",
		} {
			r.upload(name, "new "+name)
			equal(t, r.read(name), "new "+name)
		}
		equal(t, r.run(look).Stdout+attribute(), before)
		equal(t, r.read("twin"), "new linked")
		r.noLeftovers()
	}
}

func TestFailedUploadLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	r := start(t, setup{relay: true})
	r.run("cd; echo old >app.conf; echo old >frozen; chmod 444 frozen")
	for _, name := range []string{"app.conf", "fresh"} {
		r.relay.cutAfter.Store(1 << 20)
		r.fails("ssh_upload", r.sending(name, noise(8<<20)), protocol.CodeToolFailed, "lost")
		r.noLeftovers()
	}
	r.fails("ssh_upload", r.sending("frozen", "new"), protocol.CodeToolFailed, "permission denied")
	equal(t, r.read("app.conf")+r.read("frozen")+r.read("fresh"), "old\nold\n")
}

func TestFailedCopyIntoALinkedFileIsUndone(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	// The limit reaches the helper shell, and not SFTP, so the last step fails half way.
	r.run("cd; echo old >file; ln file twin; echo 'ulimit -f 8' >.bashrc")
	r.fails("ssh_upload", r.sending("file", noise(100_000)), protocol.CodeToolFailed, "nothing was changed")
	equal(t, r.read("twin"), "old\n")
	r.noLeftovers()
}

func TestAccountWithOnlySFTP(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{Config: []string{"ForceCommand internal-sftp"}}})
	path := r.path("file")
	r.ch.MustCall("ssh_upload", r.sending(path, "one"), nil)
	must(t, os.Chmod(path, 0o640))
	r.ch.MustCall("ssh_upload", r.sending(path, "two"), nil)
	info, err := os.Stat(path)
	must(t, err)
	equal(t, fmt.Sprint(info.Mode(), " ", r.read("file")), "-rw-r----- two")
}
