package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// previewedRow is data that only the showcase's preview holds.
const previewedRow = "mary.smith@"

func chatStartWithShowcase(t *testing.T) *chatRig {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	addShowcase(t, r.Server)
	r.on("Clear them", chatUse("show_change", harness.Object{"show": "one column"}), chatSay("They are cleared."))
	return r
}

func chatWantPreview(t *testing.T, chat chatScreen) (prompt, form string) {
	t.Helper()
	prompt, form = chatAwaitPrompt(t, chat, 1)
	chatWant(t, "the prompt", prompt, "326 rows will be updated", "has no WHERE", "┆ customer_id: 1\n",
		`email: "mary.smith@sakilacustomer.org" → NULL`, `email: "NULL" → NULL`, "and 323 more rows",
		"This can be undone.", "approve wide", "approve unguarded")
	if strings.Contains(prompt, "linda") || strings.Contains(prompt, "[preview]") {
		t.Errorf("the prompt shows too much: %s", prompt)
	}
	return prompt, form
}

// wantRowsKeptOut fails if a previewed row has reached the model, or any stored message.
func (r *chatRig) wantRowsKeptOut() {
	r.t.Helper()
	seen := fmt.Sprint(r.model.Requests())
	for _, s := range harness.List[harness.Session](r.Admin, "/sessions") {
		seen += string(r.get("/sessions/" + s.ID + "/messages"))
	}
	if strings.Contains(seen, previewedRow) || !strings.Contains(seen, "Approval needed") {
		r.t.Errorf("the model and the sessions have: %s", seen)
	}
}

func TestChatPreviewAndUndoInTelegram(t *testing.T) {
	r := chatStartWithShowcase(t)
	_, _, chat := r.telegram()
	chat.Say("Clear them")
	chatWantPreview(t, chat)
	prompt := chat.Messages()[len(chat.Messages())-1]
	chat.Post(telegramtest.Post{Text: "is this safe?", ReplyTo: prompt.ID})
	chatAwait(t, chat, "waits behind an approval")
	chat.Press("Allow for this session: update customer")
	chatWant(t, "the quote that the model read", chatAwait(t, chat, "is this safe?"), "Approval needed")
	r.wantRowsKeptOut()

	chat.Press("Undo")
	chatWant(t, "the undo's prompt", chatAwaitNth(t, chat, 1, "show_undo"), "undo_id")
	chat.Press("Approve")
	chatAwait(t, chat, "old rows")
}

func TestChatPreviewInWeChatAndFeishu(t *testing.T) {
	r := chatStartWithShowcase(t)
	weixin, feishu := weixintest.Start(t), feishutest.Start(t)
	r.connector("weixin", weixin.Config())
	r.connector("feishu", feishu.Config())

	bot := chatBindWeChat(r.Admin, weixin, "alice")
	bot.Say("Clear them")
	_, form := chatWantPreview(t, bot)
	bot.Say(form + " approve unguarded")
	answer := chatAwait(t, bot, "They are cleared.")
	_, command, _ := strings.Cut(answer, "To undo this change, send:")
	bot.Say(strings.Trim(command, "`\n"))
	prompt, form := chatAwaitPrompt(t, bot, 2)
	chatWant(t, "the undo's prompt", prompt, "show_undo")
	bot.Say(form + " approve")
	chatAwait(t, bot, "old rows")

	direct := chatBindFeishu(r.Admin, feishu, "alice").Direct("alice")
	direct.Say("alice", "Clear them")
	_, form = chatWantPreview(t, direct)
	direct.Say("alice", form+" approve")
	if answer := chatAwait(t, direct, "They are cleared."); strings.Contains(answer, "/tool") {
		t.Errorf("a chat with buttons is told what to type: %s", answer)
	}
	r.wantRowsKeptOut()
}

func TestChatPreviewStaysOutOfAGroup(t *testing.T) {
	r := chatStartWithShowcase(t)
	fake := telegramtest.Start(t)
	r.connector("telegram", chatTelegramConfig(fake.URL))
	bot := fake.AddBot()
	bot.SetPrivacy(false)
	direct := bot.AddChat()
	group := bot.AddGroup("Ops", direct.User)
	chatBindTelegram(r.Admin, group)
	direct.Say("hello")
	chatAwait(t, direct, "Heard: hello")

	group.Say("@" + bot.Username + " Clear them")
	chatWantPreview(t, direct)
	direct.Press("Approve")
	chatAwait(t, group, "They are cleared.")
	shown := strings.Join(group.Texts(), "\n")
	if strings.Contains(shown, previewedRow) || strings.Contains(shown, "326") {
		t.Errorf("the group sees the preview: %s", shown)
	}
	r.wantRowsKeptOut()
}

// chatHoldHalfAPrompt has WeChat take only the first part of a prompt for several calls.
func chatHoldHalfAPrompt(r *chatRig) (bot *weixintest.Bot, sessionID string, approvals []harness.Approval) {
	weixin := weixintest.Start(r.t)
	r.connector("weixin", weixin.Config())
	bot = chatBindWeChat(r.Admin, weixin, "alice")
	change := model.Use("show_change", harness.Object{"show": "one column"}).Calls
	r.on("Clear all", model.Script(model.Reply{Calls: slices.Repeat(change, 5)}), chatSay("All are cleared."))

	weixin.Set(func(rules *weixintest.Rules) { rules.Quota = 1 })
	bot.Say("Clear all")
	chatAwait(r.t, bot, "Approval needed")
	sessionID = harness.List[harness.Session](r.Admin, "/sessions")[0].ID
	chatAwaitDelivery(r.Admin, sessionID, "Approval needed", "held")
	weixin.Set(func(rules *weixintest.Rules) { rules.Quota = 10 })
	return bot, sessionID, harness.List[harness.Approval](r.Admin, "/approvals")
}

func TestAPromptWhosePreviewsChangeHalfwayStillArrives(t *testing.T) {
	r := chatStartWithShowcase(t)
	bot, sessionID, _ := chatHoldHalfAPrompt(r)
	_, first := chatAwaitPrompt(t, bot, 1)
	bot.Say(first + " approve")
	chatAwait(t, bot, "approve all")
	chatAwaitDelivery(r.Admin, sessionID, "Approval needed", "delivered")
	bot.Say(first + " approve all")
	chatAwait(t, bot, "All are cleared.")
	r.wantRowsKeptOut()
}

func TestAPromptThatIsDecidedHalfwayIsNotSentAgain(t *testing.T) {
	r := chatStartWithShowcase(t)
	bot, sessionID, approvals := chatHoldHalfAPrompt(r)
	var ids []string
	for _, approval := range approvals {
		ids = append(ids, approval.ID)
	}
	r.Admin.Must("POST", "/approvals/decision", harness.Object{"ids": ids, "decision": "approve"}, nil)
	bot.Say("hello")
	chatAwait(t, bot, "All are cleared.")
	chatAwaitDelivery(r.Admin, sessionID, "Approval needed", "delivered")
	if prompts := chatMatching(bot, "Approval needed"); len(prompts) != 1 {
		t.Errorf("the chat got %d prompts", len(prompts))
	}
}
