package tests

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

var fiveHosts = []string{"web1", "web2", "web3", "web4", "web5"}

// connectFiveHosts logs the admin in to five targets, which one SSH server stands for.
func connectFiveHosts(r *chatRig) {
	host := sshd.Start(r.t, sshd.Options{})
	config := "ssh_connector:\n  targets:\n"
	for _, key := range fiveHosts {
		config += fmt.Sprintf(`    - {resource_key: %s, host: %s, port: %d, remote_username: %s, private_key: web,
       access: {tokens: [{principal: operator, token_hash: "sha256:%x"}]}}
`, key, sshd.Host, host.Port, host.User, sha256.Sum256([]byte(harness.SSHToken)))
	}
	p := harness.NewConnector(r.t, "ssh", config)
	host.InstallKey(p.Dir, "web")
	p.Start()
	r.Register(p)
	for _, key := range fiveHosts {
		r.Admin.Connect("resource.ssh", "ssh_access_token",
			harness.Object{"resource_key": key, "principal": "operator", "access_token": harness.SSHToken})
	}
}

func checkEachDisk(model.Request) model.Reply {
	var reply model.Reply
	for _, key := range fiveHosts {
		call := model.Use("ssh_exec", harness.Object{"resource_key": key, "command": "df -h /"})
		reply.Calls = append(reply.Calls, call.Calls...)
	}
	return reply
}

func countDisks(req model.Request) model.Reply {
	checked := 0
	for _, result := range req.Results() {
		checked += strings.Count(result.Text, "Mounted on")
	}
	return model.Say(fmt.Sprintf("Checked %d disks", checked))
}

func TestTheDiskOnFiveHostsTakesOneDecision(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	connectFiveHosts(r)
	fake := telegramtest.Start(t)
	r.connector("telegram", chatTelegramConfig(fake.URL))
	bot := fake.AddBot()
	bot.SetPrivacy(false)
	chat := bot.AddChat()
	group := bot.AddGroup("Ops", chat.User)
	chatBindTelegram(r.Admin, group)
	r.on("check the disks", checkEachDisk, countDisks)

	chat.Say("check the disks")
	chatWant(t, "the prompt", chatAwait(t, chat, "approve all"), append(fiveHosts, "df -h /")...)
	chatWant(t, "the Approvals page", r.page("/approvals"), "Approve all")
	r.Crash()
	chat.Press("Approve all")
	chatAwait(t, chat, "Checked 5 disks")
	if prompts := chatMatching(chat, "Approval needed"); len(prompts) != 1 {
		t.Errorf("the chat got %d prompts", len(prompts))
	}
	if rows := harness.List[struct{}](r.Admin, "/audit?action=approval.decide"); len(rows) != 5 {
		t.Errorf("the audit log has %d decisions, want one for each call", len(rows))
	}

	// A group's calls are asked in the owner's own chat. One is decided there alone, and the others over REST.
	group.Post(telegramtest.Post{Text: "@" + bot.Username + " check the disks"})
	chatAwait(t, chat, "Asked in the group")
	var ids []string
	for _, approval := range harness.List[harness.Approval](r.Admin, "/approvals") {
		ids = append(ids, approval.ID)
	}
	chat.Press("Reject 2")
	chatAwait(t, chat, "Rejected")
	var tally struct {
		Decided []harness.Approval
		Left    []struct{ ID, Code string }
	}
	r.Admin.Must("POST", "/approvals/decision", harness.Object{"ids": ids, "decision": "approve"}, &tally)
	if len(tally.Decided) != 4 || len(tally.Left) != 1 || tally.Left[0].Code != "approval.already_rejected" {
		t.Errorf("the decision over REST gave %+v", tally)
	}
	chatAwait(t, group, "Checked 4 disks")
	if shown := strings.Join(group.Texts(), "\n"); strings.Contains(shown, "df -h") {
		t.Errorf("the group sees the prompt: %s", shown)
	}
}

func TestTwoEditsOfOneFileAreAskedInTurn(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	host := sshd.Start(t, sshd.Options{})
	r.Register(harness.StartSSH(t, host))
	r.Admin.Connect("resource.ssh", "ssh_access_token",
		harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken})
	const writeBoth = `printf 'port=80\nworkers=2\n' | tee app.conf other.conf`
	setup := r.Admin.Call("ssh_exec", harness.Object{"command": writeBoth})
	r.Admin.Decide(setup.ApprovalID, "approve")
	r.Admin.AwaitCall(setup.ID)
	r.on("tune it", model.Script(model.Reply{Calls: slices.Concat(
		model.Use("ssh_edit", harness.Object{"path": "app.conf", "old": "80", "new": "81"}).Calls,
		model.Use("ssh_edit", harness.Object{"path": "other.conf", "old": "80", "new": "81"}).Calls,
		model.Use("ssh_edit", harness.Object{"path": "./app.conf", "old": "=2", "new": "=4"}).Calls,
		model.Use("ssh_exec", harness.Object{"command": "paste -s -d , app.conf"}).Calls,
	)}), func(req model.Request) model.Reply { return model.Say(req.Results()[3].Text) })

	session := r.Admin.NewSession()
	r.Admin.Post(session, "tune it")
	for range 2 {
		r.Admin.AwaitState(session, "waiting_approval")
		pending := harness.List[harness.Approval](r.Admin, "/approvals")
		if len(pending) != 2 {
			t.Fatalf("these calls are asked at once: %+v", pending)
		}
		ids := []string{pending[0].ID, pending[1].ID}
		r.Admin.Must("POST", "/approvals/decision", harness.Object{"ids": ids, "decision": "approve"}, nil)
	}
	chatWant(t, "the file", r.Admin.AwaitState(session, "idle").Text, "port=81,workers=4")
}

func TestBrowserStepsOfOneAnswerAreAskedOneByOne(t *testing.T) {
	t.Parallel()
	r := browserStart(t, "XAGENT_MODEL_VISION=true")
	r.headless(r.Admin)
	page := browserDo(r.Admin, "browser_navigate", harness.Object{"url": r.site.URL + r.site.Page(
		`<input id="a" aria-label="First"><input id="b" aria-label="Last">`+
			`<button onclick="this.textContent = 'Saved ' + a.value + ' ' + b.value">Save</button>`)})
	r.on("fill it in", model.Script(model.Reply{Calls: slices.Concat(
		model.Use("browser_type", harness.Object{"ref": page.Ref(t, `textbox "First"`), "text": "Ada"}).Calls,
		model.Use("browser_type", harness.Object{"ref": page.Ref(t, `textbox "Last"`), "text": "Byron"}).Calls,
		model.Use("browser_click", harness.Object{"ref": page.Ref(t, `button "Save"`)}).Calls,
	)}), chatReport)

	session := r.Admin.NewSession()
	r.Admin.Post(session, "fill it in")
	for range 3 {
		r.Admin.AwaitState(session, "waiting_approval")
		pending := harness.List[harness.Approval](r.Admin, "/approvals")
		if len(pending) != 1 {
			t.Fatalf("these steps are asked at once: %+v", pending)
		}
		r.Admin.Decide(pending[0].ID, "approve")
	}
	chatWant(t, "the last scene", r.Admin.AwaitState(session, "idle").Text, "Saved Ada Byron")
	if requests := r.model.Requests(); len(requests[len(requests)-1].Images()) != 1 {
		t.Error("the model did not get one screenshot")
	}
}
