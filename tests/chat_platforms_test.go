package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestChatWeChatHoldsRepliesOverARestart(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake := weixintest.Start(t)
	connector := r.connector("weixin", fake.Config())
	bot := chatBindWeChat(r.Admin, fake, "alice")
	r.on("Add a jug", chatUse("db_execute_sql",
		harness.Object{"sql": "INSERT INTO orders SELECT max(id) + 1, 'jug' FROM orders"}), chatSay("The jug is in."))

	bot.Say("Add a jug")
	_, form := chatAwaitPrompt(t, bot, 1)
	bot.SendVoice(form+" approve", []byte("silk"))
	chatAwait(t, bot, "waits behind an approval")
	r.wantPending("after a spoken decision")
	session := chatSession(r.Admin, "WeChat").ID
	chatAwaitDelivery(r.Admin, session, "waits behind", "delivered")

	// The approval comes in the console, a day after the user last wrote.
	fake.Advance(25 * time.Hour)
	r.Admin.Decide(r.Admin.AwaitApproval().ID, "approve")
	held := chatAwaitDelivery(r.Admin, session, "The jug is in.", "held")
	chatAwaitDelivery(r.Admin, session, "Heard:", "held")
	type connection struct {
		Connector string
		Held      []struct{ Count int }
	}
	shown := slices.ContainsFunc(harness.List[connection](r.Admin, "/connections"), func(c connection) bool {
		return c.Connector == "im.wechat" && len(c.Held) == 1 && c.Held[0].Count == 2
	})
	if !shown || held.DeliveryReason == "" {
		t.Errorf("the reply is %+v, and the connections are %s", held, r.get("/connections"))
	}
	for _, path := range []string{"/connections", "/sessions/" + session} {
		chatWant(t, path, strings.ToLower(r.page(path)), "held")
	}

	r.Kill()
	connector.Crash()
	r.Start()
	chatAwaitDelivery(r.Admin, session, "The jug is in.", "held")
	before := len(bot.Texts())
	bot.Say("I am back")
	chatAwaitDelivery(r.Admin, session, "Heard: I am back", "delivered")
	got := bot.Texts()[before:]
	if before != 2 || len(got) != 3 || !strings.HasPrefix(got[0], "The jug is in.\n\nTo undo this change") ||
		!strings.HasPrefix(got[1], "Heard:") || got[2] != "Heard: I am back" || bot.Refused() > 1 {
		t.Errorf("after %d refusals the phone shows %q", bot.Refused(), bot.Texts())
	}

	bot.Say("Add a jug")
	form = chatApprovalID.FindString(chatAwaitNth(t, bot, 2, "Approval needed"))
	bot.Say(form + " approve")
	chatAwaitNth(t, bot, 2, "The jug is in.")
	if got := r.rows("SELECT count(*)::int FROM orders"); got != "[[3]]" {
		t.Errorf("the table has %s rows", got)
	}
	r.wantUnseen(bot.Secrets(), connector)
}

func TestChatFeishuGroupsNeverMix(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake := feishutest.Start(t)
	connector := r.connector("feishu", fake.Config())
	app := chatBindFeishu(r.Admin, fake, "alice")
	direct := app.Direct("alice")
	direct.Say("alice", "hello")
	chatAwait(t, direct, "Heard: hello")

	const rounds = 6
	groups := map[string]*feishutest.Chat{"amber": app.Group("amber"), "cobalt": app.Group("cobalt")}
	for i := range rounds {
		if i == rounds/2 {
			r.Crash()
		}
		groups["amber"].Mention("alice", fmt.Sprint("amber note ", i))
		groups["cobalt"].Mention("bob", fmt.Sprint("cobalt note ", i))
		groups["cobalt"].Say("bob", "chatter among people")
	}
	for name, group := range groups {
		for i := range rounds {
			chatAwait(t, group, fmt.Sprint(name, " note ", i))
		}
		session := chatSession(r.Admin, name)
		chatAwaitDelivery(r.Admin, session.ID, fmt.Sprint(name, " note ", rounds-1), "delivered")
		finals := slices.DeleteFunc(group.Sent(), func(m feishutest.Message) bool { return m.Streaming })
		for i, m := range finals {
			if !strings.HasSuffix(m.Text, fmt.Sprint(name, " note ", i)) {
				t.Errorf("answer %d in %s is %q", i, name, m.Text)
			}
		}
		if len(finals) != rounds || len(r.Admin.Messages(session.ID)) != 2*rounds ||
			session.Shared != (name == "cobalt") {
			t.Errorf("%+v has %d answers for %+v", session, len(finals), r.Admin.Messages(session.ID))
		}
	}
	for _, req := range r.model.Requests() {
		body := string(req.Body)
		if strings.Contains(body, "chatter") ||
			(strings.Contains(body, "amber note") && strings.Contains(body, "cobalt note")) {
			t.Errorf("a model request mixes conversations: %+v", req.Messages)
		}
	}

	// A stranger in one group makes only that one ask.
	r.on("list the orders", chatUse("db_query", harness.Object{"sql": "SELECT item FROM orders"}), chatReport)
	groups["cobalt"].Mention("bob", "list the orders")
	prompt := direct.WaitText("Approval needed")
	chatWant(t, "the prompt", prompt.Text, "cobalt", "db_query")
	groups["amber"].Mention("alice", "list the orders")
	chatAwait(t, groups["amber"], "teapot")
	r.wantPending("after the other group's read")
	direct.Press("alice", prompt.ID, "Approve")
	chatAwait(t, groups["cobalt"], "teapot")
	r.wantUnseen(app.Secrets(), connector)
}
