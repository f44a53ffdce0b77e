package main

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

const deploy = "ForceCommand echo ran >>~/deployed"

// describeAll describes each kind of call that would open a session, and returns the preview of an edit.
func (r *rig) describeAll() protocol.Preview {
	r.t.Helper()
	for _, command := range []string{"deploy", "deploy >log", "deploy )"} {
		r.describe("ssh_exec", args{"command": command})
	}
	r.describe("ssh_download", args{"path": "file"})
	r.describe("ssh_upload", r.sending("file", "a=2\n"))
	return *r.describe("ssh_edit", args{"path": "file", "old": "1", "new": "2"}).Preview
}

func TestNoDescriptionStartsAForcedCommand(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{
		"without a terminal": {Options: sshd.Options{Config: []string{deploy, "PermitTTY no"}}},
		"with raw_commands":  {Options: sshd.Options{Config: []string{deploy}}, target: "raw_commands: true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, s)
			contains(t, r.describeAll().Unavailable, "forced command")
			equal(t, r.read("deployed"), "")
		})
	}
	t.Run("with a terminal", func(t *testing.T) {
		t.Parallel()
		r := start(t, setup{Options: sshd.Options{Config: []string{deploy}}})
		r.describe("ssh_exec", args{"command": "deploy >log"})
		r.describe("ssh_shell_open", args{})
		equal(t, r.read("deployed"), "")
		r.run("deploy")
		r.Restart()
		r.reopen(r.ch.ID)
		r.describeAll()
		equal(t, r.read("deployed"), "ran\n")
	})
}

func TestARestrictedAccountGetsDiffsOnceItHasObeyed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config string
		first  func(*rig)
	}{
		"a command": {first: func(r *rig) { r.run("true") }},
		"SFTP":      {config: "ForceCommand internal-sftp", first: func(r *rig) { r.upload(r.path("other"), "x") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{Options: sshd.Options{Config: []string{"PermitTTY no", c.config}}})
			r.write("file", "a=1\n")
			edit := args{"path": r.path("file"), "old": "1", "new": "2"}
			equal(t, r.describe("ssh_edit", edit).Preview.Diff, "")
			c.first(r)
			contains(t, r.describe("ssh_edit", edit).Preview.Diff, "+a=2")
		})
	}
}
