package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/testbed/link"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

var fleetSSHLogin = harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken}

// fleetLoop is a command that runs for ever, and holds the lock of a file meanwhile.
func fleetLoop(file string) string {
	return "flock ~/" + file + " sh -c 'echo started > ~/" + file + "; while :; do sleep 1; done'"
}

// fleetAwaitLoop waits for a fleetLoop to start, and returns a test of whether it has ended.
func fleetAwaitLoop(t *testing.T, host *sshd.Server, file string) (ended func() bool) {
	t.Helper()
	path := filepath.Join(host.Home, file)
	harness.Eventually(t, "the loop to start", func() bool {
		text, _ := os.ReadFile(path)
		return len(text) > 0
	})
	return func() bool {
		f, err := os.Open(path)
		harness.Must(t, err)
		defer f.Close()
		return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	}
}

func TestADisabledUsersShellAndCommandEndOnAnyReplica(t *testing.T) {
	t.Parallel()
	pg := harness.Postgres(t)
	options := harness.ServerOptions{DatabaseURL: pg.URL(pg.NewDatabase(t))}
	first := harness.StartServer(t, options)
	second := harness.StartServer(t, options)
	host := sshd.Start(t, sshd.Options{})
	network := link.Start(t, harness.StartSSH(t, host).Addr)
	first.Admin.Must("POST", "/connectors",
		harness.Object{"url": "http://" + network.Addr, "api_key": harness.ConnectorKey}, nil)
	first.Admin.Must("POST", "/rules", harness.Object{"action": "allow"}, nil)
	bo := first.AddUser("bo", "user")
	var me struct{ ID string }
	bo.Must("GET", "/me", nil, &me)
	bo.Connect("resource.ssh", "ssh_access_token", fleetSSHLogin)

	var opened struct {
		Result struct {
			ID string `json:"shell_id"`
		}
	}
	bo.Must("POST", "/tools/ssh_shell_open/call", harness.Object{}, &opened)
	bo.Call("ssh_shell_write", harness.Object{"shell_id": opened.Result.ID, "input": fleetLoop("shell.lock") + "\n"})
	shellEnded := fleetAwaitLoop(t, host, "shell.lock")
	command := harness.Object{"arguments": harness.Object{"command": fleetLoop("exec.lock"), "timeout_seconds": 300}}
	go func() { _, _, _ = bo.Try("POST", "/tools/ssh_exec/call", command) }() // its server is killed
	commandEnded := fleetAwaitLoop(t, host, "exec.lock")

	// Neither replica can tell the connector, and the one that ran the calls does not come back.
	network.Cut()
	second.Admin.Must("PATCH", "/users/"+me.ID, harness.Object{"disabled": true}, nil)
	first.Kill()
	second.Crash()
	if shellEnded() || commandEnded() {
		t.Fatal("the work ended while the connector could not be told")
	}
	network.Mend()
	harness.Eventually(t, "the shell's loop to end", shellEnded)
	harness.Eventually(t, "the command to end", commandEnded)

	second.Admin.Must("PATCH", "/users/"+me.ID, harness.Object{"disabled": false}, nil)
	if call := second.Login("bo").Call("ssh_exec", harness.Object{"command": "true"}); call.Status != "ok" {
		t.Errorf("once the user is enabled, their login gives %+v", call)
	}
}

func TestAHeldWeChatReplyReachesOnlyItsOwnPersonAfterANewScan(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake := weixintest.Start(t)
	r.connector("weixin", fake.Config())
	r.on("Add a jug", chatUse("db_execute_sql", harness.Object{"sql": "INSERT INTO orders VALUES (2, 'jug')"}),
		chatSay("The jug is in."))
	alice := chatBindWeChat(r.Admin, fake, "alice")
	alice.Say("Add a jug")
	chatAwaitPrompt(t, alice, 1)
	session := chatSession(r.Admin, "WeChat").ID
	fake.Advance(25 * time.Hour)
	r.Admin.Decide(r.Admin.AwaitApproval().ID, "approve")
	chatAwaitDelivery(r.Admin, session, "The jug is in.", "held")

	for _, c := range harness.List[struct{ ID, Connector string }](r.Admin, "/connections") {
		if c.Connector == "im.wechat" {
			r.Admin.Must("DELETE", "/connections/"+c.ID, nil, nil)
		}
	}
	reply := chatAwaitDelivery(r.Admin, session, "The jug is in.", "failed")
	bob := chatBindWeChat(r.Admin, fake, "bob")
	bob.Say("hello")
	chatAwait(t, bob, "Heard: hello")

	alice = chatBindWeChat(r.Admin, fake, "alice")
	r.Admin.Must("POST", fmt.Sprintf("/sessions/%s/messages/%d/resend", session, reply.Seq), nil, nil)
	alice.Say("I am back")
	chatAwaitDelivery(r.Admin, session, "Heard: I am back", "delivered")
	chatAwait(t, alice, "The jug is in.")
	if len(chatMatching(bob, "jug")) > 0 {
		t.Errorf("bob's phone shows %q", bob.Texts())
	}
}
