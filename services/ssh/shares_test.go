package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

// anotherUser logs in to the same target, on a channel of its own.
func (r *rig) anotherUser() *rig {
	other := *r
	other.ch = login(r.Open(), "web1")
	return &other
}

func (r *rig) openShells(count int) {
	r.t.Helper()
	for range count {
		r.ch.MustCall("ssh_shell_open", args{}, nil)
	}
}

func TestFloodsOfCommandsLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	// With 16 connections of 2 sessions, 4 of the 32 sessions are in reserve.
	const shared, flood = 28, 35
	r := start(t, setup{Options: sshd.Options{Config: []string{"MaxSessions 2"}}})
	gate, err := os.Create(r.path("gate"))
	must(t, err)
	defer gate.Close()
	must(t, syscall.Flock(int(gate.Fd()), syscall.LOCK_EX))

	held := args{"command": "echo >>~/started; flock -s ~/gate true", "timeout_seconds": 600}
	started := func() int { return strings.Count(r.read("started"), "\n") }
	var waits []func() error
	for _, flooder := range []*rig{r, r.anotherUser()} {
		for range flood {
			waits = append(waits, flooder.background(t.Context(), "ssh_exec", held))
		}
	}
	connectortest.Eventually(t, fmt.Sprint(shared, " commands"), func() bool { return started() >= shared })

	quiet := r.anotherUser()
	equal(t, quiet.run("echo answered").Stdout, "answered\n")
	quiet.upload("note", "text")
	_, content := quiet.download("note")
	equal(t, content, "text")
	quiet.shell()

	// The calls that had to wait are all served in the end.
	must(t, syscall.Flock(int(gate.Fd()), syscall.LOCK_UN))
	for _, wait := range waits {
		must(t, wait())
	}
	equal(t, started(), 2*flood)
}

func TestTheLastShellsAreForUsersWhoHaveNone(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	r.openShells(32)
	r.fails("ssh_shell_open", args{}, protocol.CodeToolFailed, "a login may have 32")
	r.anotherUser().openShells(32)
	third := r.anotherUser()
	third.openShells(16)
	third.fails("ssh_shell_open", args{}, protocol.CodeToolFailed, "the last 16 are for users who have none")

	for range 16 {
		r.anotherUser().openShells(1)
	}
	late := r.anotherUser()
	late.fails("ssh_shell_open", args{}, protocol.CodeToolFailed, "all users together may have 96")
	equal(t, late.run("echo room").Stdout, "room\n")
	equal(t, r.run("echo room").Stdout, "room\n")
}
