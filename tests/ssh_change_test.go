package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func sshStart(t *testing.T) (*harness.Client, *sshd.Server) {
	s := harness.StartServer(t, harness.ServerOptions{})
	host := sshd.Start(t, sshd.Options{})
	s.Register(harness.StartSSH(t, host))
	s.Admin.Connect("resource.ssh", "ssh_access_token",
		harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken})
	return s.Admin, host
}

func TestSSHCommandsAreJudgedByTheirOperations(t *testing.T) {
	t.Parallel()
	admin, _ := sshStart(t)
	judge := func(verdicts map[string]string) {
		t.Helper()
		for command, want := range verdicts {
			call := admin.Call("ssh_exec", harness.Object{"command": command})
			got := call.Status + call.Error.Code
			if call.ApprovalID != "" {
				got = "asks"
				admin.Decide(call.ApprovalID, "reject")
			}
			if !strings.Contains(got, want) {
				t.Errorf("%q: got %s, want %s", command, got, want)
			}
		}
	}
	for _, ready := range harness.List[struct{ ID string }](admin, "/ready-rules") {
		if strings.Contains(ready.ID, "diagnostics") {
			admin.Must("PUT", "/ready-rules/"+ready.ID, harness.Object{"on": true}, nil)
		}
	}
	apiCreate(admin, "/rules", harness.Object{"action": "allow", "operation": "echo *, env true"})
	judge(map[string]string{
		"df -h && uptime 2>&1": "ok",
		"echo 'a; rm x'":       "ok",
		"env true":             "ok",
		"df -h; rm x":          "asks",
		"df -h >x":             "asks",
		"PATH=. df -h":         "asks",
		"echo $(rm x)":         "asks",
		"env true x":           "asks",
		"df -h &&":             "invalid_arguments",
	})
	apiCreate(admin, "/rules", harness.Object{"action": "allow", "operation": "df *, ls /usr/*, >>/dev/null"})
	judge(map[string]string{
		"df; df -k / 2>/dev/null":    "ok",
		"ls /usr/bin/d* >>/dev/null": "ok",
		"ls /usr/bin /etc":           "asks",
		"ls /usr/bin/../../etc":      "asks",
		"df -k >>out.txt":            "asks",
		"df $(uptime)":               "asks",
		"df $HOME":                   "asks",
		"LD_PRELOAD=x df -k":         "asks",
		"./df -k":                    "asks",
		"df -k &":                    "asks",
	})
	apiCreate(admin, "/rules", harness.Object{"action": "deny", "operation": "rm *"})
	judge(map[string]string{`/bin/r\m x`: "denied", "echo `rm x`": "denied", "sh -c 'rm x'": "denied", "df -h": "ok"})
}

func TestSSHFileChangesAreShownAndUndone(t *testing.T) {
	t.Parallel()
	admin, host := sshStart(t)
	approve := func(call harness.Call, diff, content string) {
		t.Helper()
		apiWant(admin, "GET", "/approvals", nil, 200, diff, `"undoable":true`)
		admin.Decide(call.ApprovalID, "approve")
		apiEqual(t, "the call", admin.AwaitCall(call.ID).Status, "ok")
		onHost, _ := os.ReadFile(filepath.Join(host.Home, "app.conf"))
		apiEqual(t, "the file", string(onHost), content)
	}
	undo := func(change harness.Call) (call harness.Call) {
		admin.Must("POST", "/calls/"+change.ID+"/undo", nil, &call)
		return call
	}
	file := admin.Upload("app.conf", []byte("port=80\n"))
	upload := admin.Call("ssh_upload", harness.Object{"path": "app.conf", "file_ref": file})
	approve(upload, `+port=80\n`, "port=80\n")

	misfit := admin.Call("ssh_edit", harness.Object{"path": "app.conf", "old": "90", "new": "81"})
	chatWant(t, "the refusal", misfit.Error.Message, "does not occur")
	edit := admin.Call("ssh_edit", harness.Object{"path": "app.conf", "old": "80", "new": "81"})
	approve(edit, `-port=80\n+port=81\n`, "port=81\n")

	apiEqual(t, "an undo out of turn", undo(upload).Error.Code, "target_changed")
	approve(undo(edit), `-port=81\n+port=80\n`, "port=80\n")
	approve(undo(upload), "will be removed", "")
}
