package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func (r *chatRig) wantPending(when string) {
	r.t.Helper()
	if pending := harness.List[harness.Approval](r.Admin, "/approvals"); len(pending) != 1 {
		r.t.Fatalf("%s, %d approvals are pending", when, len(pending))
	}
}

func TestChatCountsOnlyTheOwnersOwnWords(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	_, connector, chat := r.telegram()
	r.on("Add a jug", chatUse("db_execute_sql",
		harness.Object{"sql": "INSERT INTO orders SELECT max(id) + 1, 'jug' FROM orders"}), chatReport)
	chat.Say("Add a jug")
	_, form := chatAwaitPrompt(t, chat, 1)

	forwarded := chat.Post(telegramtest.Post{Text: form + " approve", ForwardedFrom: "Someone"})
	chatAwait(t, chat, "waits behind an approval")
	chat.Post(telegramtest.Post{Text: "what is this?", ReplyTo: forwarded})
	chat.Post(telegramtest.Post{
		Text:     form + " approve",
		Entities: []telegramtest.Entity{{Type: "blockquote", Length: len(form + " approve")}},
	})
	chat.Say(form + " maybe")
	chatAwait(t, chat, "Nothing was decided")
	r.wantPending("after a forward, two quotes and an unclear answer")

	// The approval is a row, and its buttons are on disk.
	r.Crash()
	connector.Crash()
	chat.Press("Allow for this session")
	chatWant(t, "the result", chatAwait(t, chat, "Result:"), `"rows_affected":1`)
	chatWant(t, "the quote that the model read", chatAwait(t, chat, "what is this?"), form)
	chat.Press("Reject")
	chatAwait(t, chat, "already approved")

	chat.Say("Add a jug")
	chatAwaitNth(t, chat, 2, "Result:")
	got, prompts := r.rows("SELECT count(*)::int FROM orders"), chatMatching(chat, "Approval needed")
	if got != "[[3]]" || len(slices.Compact(prompts)) != 1 {
		t.Errorf("the table has %s rows after the prompts %q", got, prompts)
	}
	chat.Say("/new")
	chat.Say("Add a jug")
	chatAwait(t, chat, "Starting afresh")
	r.Admin.AwaitApproval()
	chat.Say("/stop")
	chatAwait(t, chat, "Stopped.")
	pending := harness.List[harness.Approval](r.Admin, "/approvals")
	if len(pending) != 0 || r.rows("SELECT count(*)::int FROM orders") != "[[3]]" {
		t.Errorf("/stop left %+v, or let the call run", pending)
	}
}

func TestChatGroupRules(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake := telegramtest.Start(t)
	r.connector("telegram", chatTelegramConfig(fake.URL))
	bot := fake.AddBot()
	bot.SetPrivacy(false)
	direct, stranger := bot.AddChat(), fake.AddUser("Bob")
	group := bot.AddGroup("Ops", direct.User)
	chatBindTelegram(r.Admin, group)
	mention := "@" + bot.Username + " "
	const query = "SELECT item FROM orders"
	r.on("list the orders", chatUse("db_query", harness.Object{"sql": query}), chatReport)

	bot.AddChatWith(stranger).Say("list the orders")
	direct.Say("hello")
	chatAwait(t, direct, "Heard: hello")
	group.Say(mention + "list the orders")
	chatWant(t, "the owner's read", chatAwait(t, group, "Result:"), "teapot")

	group.Post(telegramtest.Post{From: stranger, Text: mention + "list the orders"})
	chatAwait(t, group, "needs an approval")
	prompt, form := chatAwaitPrompt(t, direct, 1)
	chatWant(t, "the owner's prompt", prompt, "db_query", query, "Ops")
	if shown := strings.Join(group.Texts(), "\n"); strings.Contains(shown, query) || strings.Contains(shown, form) {
		t.Errorf("the group sees the prompt: %s", shown)
	}
	buttons := direct.Messages()[len(direct.Messages())-1]
	press := group.PressAs(stranger, group.Messages()[0].ID, buttons.Buttons[0].Data)
	harness.Eventually(t, "the press to be answered", func() bool {
		_, answered := press.Answer()
		return answered
	})
	for i, text := range []string{
		mention + form + " approve", "/stop", `/tool db_query {"sql": "SELECT 1"}`, "/status",
	} {
		group.Post(telegramtest.Post{From: stranger, Text: text})
		chatAwaitNth(t, group, i+1, "Only the owner")
	}
	r.wantPending("after a stranger's press, decision and commands")
	direct.Press("Reject")
	chatWant(t, "the stranger's read", chatAwaitNth(t, group, 2, "Result:"), "rejected")

	// The stranger's words are in the context now, so the owner's own read asks too.
	group.Say(mention + "list the orders")
	_, form = chatAwaitPrompt(t, direct, 2)
	group.Say(mention + form + " approve")
	chatWant(t, "the approved read", chatAwaitNth(t, group, 3, "Result:"), "teapot")
	direct.Say("list the orders")
	chatWant(t, "the read in the direct chat", chatAwait(t, direct, "Result:"), "teapot")

	topic := group.AddTopic("Night shift")
	group.Post(telegramtest.Post{Text: mention + "good evening", Topic: topic})
	chatAwait(t, group, "good evening")
	requests := r.model.Requests()
	last := group.Messages()[len(group.Messages())-1]
	if last.Topic != topic || len(requests[len(requests)-1].Messages) != 1 {
		t.Errorf("the topic's answer is %+v, from the history %+v", last, requests[len(requests)-1].Messages)
	}
	var kinds []string
	for _, s := range harness.List[harness.Session](r.Admin, "/sessions") {
		kind := s.Kind
		if s.Shared {
			kind += " shared"
		}
		kinds = append(kinds, kind)
	}
	slices.Sort(kinds)
	if !slices.Equal(kinds, []string{"direct", "group", "group shared"}) {
		t.Errorf("the sessions are %q", kinds)
	}
}

func TestChatGroupWithoutAnOwner(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake := telegramtest.Start(t)
	r.connector("telegram", chatTelegramConfig(fake.URL))
	bot := fake.AddBot()
	bot.SetPrivacy(false)
	group := bot.AddGroup("Ops", fake.AddUser("Ann"))
	r.Admin.Connect("im.telegram", "telegram_bot_binding", harness.Object{"bot_token": bot.Token, "chat_id": group.ID})
	r.on("list the orders", chatUse("db_query", harness.Object{"sql": "SELECT item FROM orders"}), chatReport)

	group.Say("@" + bot.Username + " list the orders")
	approval := r.Admin.AwaitApproval()
	group.Say("@" + bot.Username + " @{approval:" + approval.ID + "} approve")
	chatAwait(t, group, "Only the owner")
	r.wantPending("after the founder's decision")
	r.Admin.Decide(approval.ID, "approve")
	chatWant(t, "the read", chatAwait(t, group, "Result:"), "teapot")
}
