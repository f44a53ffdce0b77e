package main

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
)

func TestABlockNamesItsCureAndOutlastsARestart(t *testing.T) {
	b := direct(t, "")
	b.chat.Block(true)
	b.AwaitReason(protocol.StatusDegraded, "blocked", "unblock it in Telegram, and write to it")
	contains(t, b.Send("", protocol.ChatMessage{ID: "a", Text: "a"}).Message, "unblock it")
	b.Restart()
	b.CheckNow(protocol.StatusDegraded, "unblock it")
	b.chat.Block(false)
	b.AwaitStatus(protocol.StatusConnected)
}

func TestARemovalFromAnUpgradedGroupShows(t *testing.T) {
	b, _ := group(t, "")
	b.chat.Upgrade(true)
	b.chat.Block(true)
	b.AwaitReason(protocol.StatusDegraded, "removed from the group; add it to the group again")
	b.chat.Block(false)
	b.AwaitStatus(protocol.StatusConnected)
}

func TestAMutedBotShows(t *testing.T) {
	b, _ := group(t, "")
	me := map[string]any{"id": b.bot.ID, "is_bot": true, "first_name": "Agent"}
	b.bot.Push("my_chat_member", map[string]any{
		"chat":            map[string]any{"id": b.chat.ID, "type": "supergroup"},
		"old_chat_member": map[string]any{"status": "member", "user": me},
		"new_chat_member": map[string]any{"status": "restricted", "user": me, "is_member": true},
	})
	b.AwaitReason(protocol.StatusDegraded, "must allow it to send messages")
	b.CheckNow(protocol.StatusConnected)
}

func TestACheckAsksTelegram(t *testing.T) {
	b := direct(t, ", pace_percent: 1000")
	b.CheckNow(protocol.StatusConnected)
	for want, fault := range map[string]telegramtest.Fault{
		"unblock it":           {Code: 403, Description: "Forbidden: bot was blocked by the user"},
		"bind another chat":    {Code: 403, Description: "Forbidden: user is deactivated"},
		"send /start":          {Code: 400, Description: "Bad Request: chat not found"},
		"network and settings": {Page: true},
	} {
		fault.Method = "sendChatAction"
		b.fake.Inject(fault)
		b.CheckNow(protocol.StatusDegraded, want)
		b.fake.ClearFaults()
		b.CheckNow(protocol.StatusConnected)
	}

	b.bot.SetWebhook("https://hooks.example/bot")
	b.AwaitReason(protocol.StatusDegraded, "webhook", "deleteWebhook")
	b.CheckNow(protocol.StatusDegraded, "deleteWebhook")
	b.bot.SetWebhook("")
	b.CheckNow(protocol.StatusConnected)
	if texts := b.chat.Texts(); len(texts) > 0 {
		t.Errorf("the checks wrote %q", texts)
	}
}

func TestAnOutageShowsItsStepAndEndsByItself(t *testing.T) {
	b := direct(t, "")
	b.fake.Inject(telegramtest.Fault{Page: true})
	b.AwaitReason(protocol.StatusOffline, "HTTP 502", "keeps trying", "network and settings")
	b.fake.ClearFaults()
	b.AwaitStatus(protocol.StatusConnected)
}

func TestFailingSendsAreNotGreen(t *testing.T) {
	b := direct(t, "")
	b.fake.Inject(telegramtest.Fault{Method: "sendMessage", Page: true})
	b.fake.Inject(telegramtest.Fault{Method: "sendChatAction", Page: true})
	b.Send("", protocol.ChatMessage{ID: "a", Text: "a"})
	b.AwaitReason(protocol.StatusDegraded, "cannot send to Telegram", "HTTP 502")
	b.fake.ClearFaults()
	b.AwaitStatus(protocol.StatusConnected)
}

func TestARevokedTokenIsNotSentAfterARestart(t *testing.T) {
	b := direct(t, "")
	b.bot.Revoke()
	b.AwaitStatus(protocol.StatusExpired)
	refused := len(b.fake.Refused())
	b.Restart()
	time.Sleep(300 * time.Millisecond)
	if more := b.fake.Refused()[refused:]; len(more) > 0 {
		t.Errorf("Telegram refused %q", more)
	}
	b.AwaitReason(protocol.StatusExpired, "@BotFather")
}

func TestANoticeGivesItsReasonInChinese(t *testing.T) {
	b := direct(t, ", language: zh-CN")
	b.Send("", protocol.ChatMessage{ID: "a", Files: []protocol.File{b.Upload("empty.csv", "", nil)}})
	connectortest.Eventually(t, "the notice", func() bool { return len(b.chat.Texts()) > 0 })
	wantTexts(t, b.chat, "无法发送 empty.csv：Telegram 不接受空文件")
}
