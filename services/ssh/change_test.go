package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

// change runs a tool under a guard, and returns the undo_id of its result.
func (r *rig) change(tool string, a args, guard string) string {
	r.t.Helper()
	context := protocol.CallContext{CallID: protocol.NewID("call"), Guard: guard}
	ack, err := r.ch.Link.Invoke(r.t.Context(), r.ch.ID, "", r.request(tool, a, context))
	must(r.t, err)
	r.noSecrets(string(ack.Result))
	var out struct {
		UndoID string `json:"undo_id"`
	}
	must(r.t, json.Unmarshal(ack.Result, &out))
	if out.UndoID != "" {
		equal(r.t, out.UndoID, context.CallID)
	}
	return out.UndoID
}

// approved describes a change and runs it as approved. It returns the preview, and the arguments of its undo.
func (r *rig) approved(tool string, a args) (protocol.Preview, args) {
	r.t.Helper()
	d := r.describe(tool, a)
	r.noSecrets(fmt.Sprint(d.Summary, *d.Preview))
	id := r.change(tool, a, d.Guard)
	equal(r.t, id != "", d.Preview.Undoable)
	return *d.Preview, args{"undo_id": id}
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o644))
	must(r.t, os.Chown(r.path(name), r.sshd.UID, r.sshd.GID))
}

func TestEditIsShownDoneAndUndone(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	const before, after = "# \xb6\xcb\xbf\xda\r\nport=80", "# \xb6\xcb\xbf\xda\r\nport=81\r\nssl=on" // GBK
	r.write("real", before)
	r.run("cd; chmod 640 real; ln -s real link; echo other >other")
	const look = "cd; stat -c '%n %F %a %u %g' real link"
	attributes := r.run(look).Stdout
	a := args{"path": "~/link", "old": "port=80", "new": "port=81\nssl=on"}

	const times = "cd; stat -c '%y %z' . real"
	untouched := r.run(times).Stdout
	equal(t, r.describe("ssh_edit", a).Summary, "edit the file ~/link")
	equal(t, r.run(times).Stdout, untouched)

	preview, undo := r.approved("ssh_edit", a)
	contains(t, preview.Diff, "--- ~/link\n+++ ~/link\n", " # 端口\n-port=80\n", "+port=81\n+ssl=on\n")
	contains(t, preview.Warnings[0], "symbolic link")
	equal(t, r.read("real"), after)
	equal(t, r.run(look).Stdout, attributes)

	// The undo outlives a restart, belongs to its user, and goes to the file that was changed.
	r.Restart()
	mine := r.ch.ID
	r.ch = login(r.Open(), "web1")
	r.fails("ssh_undo", undo, protocol.CodeInvalidArguments, "")
	r.reopen(mine)
	r.run("cd; ln -sf other link")
	preview, redo := r.approved("ssh_undo", undo)
	contains(t, preview.Diff, "-port=81\n-ssl=on\n", "+port=80\n")
	equal(t, r.read("real")+r.read("other"), before+"other\n")
	r.refuses("ssh_undo", undo, protocol.CodeInvalidArguments, "")
	r.approved("ssh_undo", redo)
	equal(t, r.read("real"), after)
	equal(t, r.run(look).Stdout, attributes)
	r.noLeftovers()

	_, log := r.audit("state/audit.jsonl")
	contains(t, log, `"action":"preview","outcome":"ok"`, `"action":"ssh_edit","outcome":"ok"`,
		`"action":"ssh_undo","outcome":"ok"`, fmt.Sprintf(`"path":"~/link","undo_id":%q`, undo["undo_id"]))
	equal(t, strings.Contains(log, "port=8"), false)
	r.noSecrets(log)
}

func TestALogoutErasesTheUndosOfItsHosts(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	r.reconfigure(nil, r.entry("web1", ""), r.entry("web2", ""))
	undos := map[string]args{}
	for _, host := range []string{"web1", "web2"} {
		login(r.ch, host)
		upload := r.sending(host, "new")
		upload["resource_key"] = host
		undos[host] = args{"resource_key": host, "undo_id": r.change("ssh_upload", upload, "")}
	}
	comeBack := func(from string) {
		_, err := r.ch.Link.Logout(t.Context(), r.ch.ID, from)
		must(t, err)
		login(login(r.ch, "web1"), "web2")
	}
	comeBack("web1")
	r.refuses("ssh_undo", undos["web1"], protocol.CodeInvalidArguments, "logged out")
	r.describe("ssh_undo", undos["web2"]) // whose login was only renewed
	comeBack("")
	r.refuses("ssh_undo", undos["web2"], protocol.CodeInvalidArguments, "logged out")
}

func TestUndoOfAnUploadRemovesOrRestores(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]sshd.Options{
		"shell":     {},
		"only SFTP": {Config: []string{"ForceCommand internal-sftp"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{Options: options})
			path := r.path("file")
			preview, undoCreation := r.approved("ssh_upload", r.sending(path, "one\n"))
			contains(t, preview.Diff+preview.Warnings[0], "--- /dev/null\n", "+one\n", "will be created")
			must(t, os.Chmod(path, 0o600))

			undo := args{"undo_id": r.change("ssh_upload", r.sending(path, noise(100_000)), "")} // as a rule allows it
			r.refuses("ssh_undo", undoCreation, protocol.CodeTargetChanged, "has changed since")
			preview, _ = r.approved("ssh_undo", undo)
			contains(t, preview.Unavailable, "binary")
			equal(t, r.read("file"), "one\n")

			preview, redo := r.approved("ssh_undo", undoCreation)
			contains(t, preview.Diff+preview.Warnings[0], "+++ /dev/null\n", "-one\n", "will be removed")
			_, err := os.Stat(path)
			equal(t, os.IsNotExist(err), true)
			r.approved("ssh_undo", redo)
			info, err := os.Stat(path)
			must(t, err)
			equal(t, fmt.Sprint(info.Mode(), " ", r.read("file")), "-rw------- one\n")
			r.noLeftovers()
		})
	}
}

func TestChangeIsVoidIfTheFileHasChanged(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	edit := args{"path": "link", "old": "a=1", "new": "a=2"}
	for _, meanwhile := range []string{
		"echo b=1 >>file", "echo a=3 >file", "rm file", "chmod 666 file", "cp file twin; ln -sf twin link",
	} {
		r.run("cd; rm -f file; echo a=1 >file; ln -sf file link")
		upload := r.sending("link", "new")
		editGuard := r.describe("ssh_edit", edit).Guard
		uploadGuard := r.describe("ssh_upload", upload).Guard
		left := r.run("cd; " + meanwhile + "; cat link").Stdout
		r.wantError(r.invoke("ssh_edit", edit, editGuard), protocol.CodeTargetChanged, "nothing was done")
		r.wantError(r.invoke("ssh_upload", upload, uploadGuard), protocol.CodeTargetChanged, "nothing was done")
		equal(t, r.read("link"), left)
	}

	upload := r.sending("fresh", "mine")
	guard := r.describe("ssh_upload", upload).Guard
	r.write("fresh", "")
	r.wantError(r.invoke("ssh_upload", upload, guard), protocol.CodeTargetChanged, "nothing was done")

	_, undo := r.approved("ssh_upload", upload)
	guard = r.describe("ssh_undo", undo).Guard
	r.write("fresh", "theirs")
	r.wantError(r.invoke("ssh_undo", undo, guard), protocol.CodeTargetChanged, "nothing was done")
	r.fails("ssh_undo", undo, protocol.CodeTargetChanged, "has changed since")
	equal(t, r.read("fresh"), "theirs")
}

func TestChangeIsVoidIfTheFileChangesDuringTheTransfer(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	// A change starts a shell once its content is on the host, and that shell reads .bashrc.
	r.run("cd; echo a=1 >file; echo 'echo b=1 >>~/file' >.bashrc")
	context := protocol.CallContext{CallID: "late"}
	edit := r.request("ssh_edit", args{"path": "file", "old": "a=1", "new": "a=2"}, context)
	_, err := r.ch.Link.Invoke(t.Context(), r.ch.ID, "", edit)
	r.wantError(err, protocol.CodeTargetChanged, "nothing was done")
	equal(t, r.read("file"), "a=1\nb=1\n")
	r.refuses("ssh_undo", args{"undo_id": "late"}, protocol.CodeInvalidArguments, "")
	r.noLeftovers()
}

func TestEditsAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	const letters = "abcdef"
	r.write("file", letters)
	var waits []func() error
	for letter := range strings.SplitSeq(letters, "") {
		edit := args{"path": "file", "old": letter, "new": strings.ToUpper(letter)}
		waits = append(waits, r.background(t.Context(), "ssh_edit", edit))
	}
	want := []byte(letters)
	for i, wait := range waits {
		if err := wait(); err != nil {
			r.wantError(err, protocol.CodeTargetChanged, "nothing was done")
		} else {
			want[i] -= 'a' - 'A'
		}
	}
	equal(t, r.read("file"), string(want))
	equal(t, string(want) == letters, false)
}

func TestFileThatADownloadWouldRefuseIsNotShown(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"max_file_bytes: 1000"}})
	r.run("cd; seq 999 >large; echo private >blind; chmod 200 blind")
	upload := r.sending("large", "new")
	guard := r.describe("ssh_upload", upload).Guard
	r.run("echo more >>~/large")
	r.wantError(r.invoke("ssh_upload", upload, guard), protocol.CodeTargetChanged, "nothing was done")
	for name, why := range map[string]string{"large": "larger than 1000 bytes", "blind": "may not read"} {
		promised := r.request("ssh_upload", r.sending(name, "other"), protocol.CallContext{Undoable: true})
		_, err := r.ch.Link.Invoke(t.Context(), r.ch.ID, "", promised)
		r.wantError(err, protocol.CodeTargetChanged, "nothing was done")

		preview, _ := r.approved("ssh_upload", r.sending(name, "new"))
		equal(t, preview.Diff, "")
		contains(t, preview.Unavailable, why)
		contains(t, preview.NoUndo, why)
		must(t, os.Chmod(r.path(name), 0o644))
		equal(t, r.read(name), "new")
	}
}

func TestUploadTooLargeToHoldStillArrives(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	content := strings.Repeat("x", 16<<20+1)
	preview, _ := r.approved("ssh_upload", r.sending("large", content))
	contains(t, preview.NoUndo, "larger than 16777216 bytes")
	equal(t, r.read("large") == content, true)
}

func TestPasswordsInAnEditAreHidden(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	r.write(".env", "API_KEY=marked-1\nDB_PASSWORD=marked-2\n")
	a := args{"path": ".env", "old": "DB_PASSWORD=marked-2", "new": "DB_PASSWORD=marked-3"}
	equal(t, r.shown(r.describe("ssh_edit", a), a, "new"), "DB_PASSWORD="+hidden)
	preview, undo := r.approved("ssh_edit", a)
	equal(t, r.read(".env"), "API_KEY=marked-1\nDB_PASSWORD=marked-3\n")
	contains(t, preview.Diff, "+DB_PASSWORD="+hidden)
	r.noPasswords(preview.Diff, r.describe("ssh_undo", undo).Preview.Diff)
}
