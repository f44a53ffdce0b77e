package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
)

// bench is a connector with one bot, whose owner has bound a chat.
type bench struct {
	*imtest.Host
	fake *telegramtest.Server
	bot  *telegramtest.Bot
	chat *telegramtest.Chat
}

func unbound(t *testing.T, settings string) *bench {
	t.Parallel()
	b := &bench{fake: telegramtest.Start(t)}
	b.bot = b.fake.AddBot()
	b.chat, b.Host = b.bot.AddChat(), imtest.NewHost(t, start(t, t.TempDir(), b.fake, settings))
	t.Cleanup(func() {
		if _, key, _ := strings.Cut(b.bot.Token, ":"); strings.Contains(b.Connector.Log()+fmt.Sprint(b.All()), key) {
			t.Error("the token is in the log or in a message")
		}
	})
	return b
}

func direct(t *testing.T, settings string) *bench {
	b := unbound(t, settings)
	b.Login(flow, b.chat.Login())
	return b
}

// group also returns the owner's direct chat.
func group(t *testing.T, settings string) (*bench, *telegramtest.Chat) {
	b := unbound(t, settings)
	owner := b.chat
	b.bot.SetPrivacy(false)
	b.chat = b.bot.AddGroup("Team", owner.User)
	b.Login(flow, b.chat.Login())
	return b, owner
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestEachMistakeHasItsMessage(t *testing.T) {
	b := unbound(t, "")
	hooked, blocked, team := b.fake.AddBot().AddChat(), b.bot.AddChat(), b.bot.AddGroup("Team", b.chat.User)
	hooked.Bot.SetWebhook("https://hook.example")
	blocked.Block(true)
	card, err := b.Connector.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	token, id := b.bot.Token, fmt.Sprint(b.chat.ID)
	for _, c := range [][4]string{
		{"not a token", id, "", "not a bot token"},
		{token + "/../x", id, "", "not a bot token"},
		{token + "x", id, "", "does not accept this bot token"},
		{hooked.Bot.Token, fmt.Sprint(hooked.ID), "", "has a webhook"},
		{token, "12345", "", "send /start"},
		{token, fmt.Sprint(blocked.ID), "", "send /start"},
		{token, "-12345", "", "not in this group"},
		{token, "@ann", "", "only for a public group"},
		{token, "ann", "", "must be a number"},
		{token, fmt.Sprint(b.bot.ID), "", "the bot itself"},
		{token, id, "77", "belongs to its own user"},
		{token, fmt.Sprint(team.ID), "@ann", "positive number"},
		{token, fmt.Sprint(team.ID), "77", "not in the group"},
	} {
		state := b.Connector.Open().TryLogin(flow,
			map[string]string{"bot_token": c[0], "chat_id": c[1], "owner_user_id": c[2]})
		if contains(t, state.Message, c[3]); state.Status != protocol.AuthFailed ||
			card.Translations["zh-CN"][state.Message] == "" {
			t.Errorf("%q: got %+v, or no translation of it", c[3], state)
		}
	}
	b.fake.Inject(telegramtest.Fault{Page: true})
	if state := b.TryLogin(flow, b.chat.Login()); !strings.HasPrefix(state.Message,
		"Cannot check this with Telegram: the answer (HTTP 502) is not from the Bot API; try again later") {
		t.Errorf("behind a broken proxy: %+v", state)
	}
}

func TestPastedInputWorks(t *testing.T) {
	b := unbound(t, "")
	team := b.bot.AddGroup("Team", b.chat.User)
	b.Login(flow, map[string]string{
		"bot_token": "\ufeff “bot" + strings.Replace(b.bot.Token, ":", "：", 1) + "” \r\n",
		"chat_id":   fmt.Sprintf("\u200e−%d ", -team.ID),
	})
	if target := b.Descriptor().Target; target.DisplayName != "Team" || target.AccountHint != "@"+b.bot.Username {
		t.Errorf("bound to %+v", target)
	}
	team.Say("/status")
	if m := b.Expect("/status"); m.Sender.Owner {
		t.Error("a group bound without owner_user_id has an owner")
	}
	ack := b.Send("", protocol.ChatMessage{ID: "prompt", Text: "approve?"})
	if ack.Status != protocol.ChatRejected || ack.Retryable || len(team.Texts()) > 0 {
		t.Errorf("a message for the owner's direct chat got %+v", ack)
	}
}

func TestOnlyWhoReadsAChatCanTakeItOver(t *testing.T) {
	b := direct(t, "")
	other := imtest.NewHost(t, b.Connector)
	answer := func(state protocol.AuthState, code string) protocol.AuthState {
		t.Helper()
		state, err := other.Link.AuthStatus(t.Context(), other.ID,
			protocol.AuthRequest{FlowID: flow, SessionID: state.SessionID, Input: map[string]string{"code": code}})
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	state := other.TryLogin(flow, b.chat.Login())
	contains(t, state.Message, "already bound")
	for state.Status == protocol.AuthPending {
		state = answer(state, "AAAAAAAA")
	}
	contains(t, state.Message, "stays bound")
	b.chat.Say("still mine")
	b.Expect("still mine")

	state = other.TryLogin(flow, b.chat.Login())
	notice := b.chat.Texts()[1]
	answer(state, strings.ToLower(notice[len(notice)-8:]))
	other.AwaitStatus(protocol.StatusConnected)
	contains(t, b.AwaitStatus(protocol.StatusRevoked), "bound again")
	b.chat.Say("moved")
	for other.Next().Text != "moved" { // the bot's state starts clean, so an unacknowledged update may come again
		t.Log("a repeat")
	}
}

func TestUsersOfOneBotShareAPoller(t *testing.T) {
	b := direct(t, "")
	hosts, chats := []*imtest.Host{b.Host}, []*telegramtest.Chat{b.chat}
	for range 4 {
		h, chat := imtest.NewHost(t, b.Connector), b.bot.AddChat()
		h.Login(flow, chat.Login())
		hosts, chats = append(hosts, h), append(chats, chat)
	}
	b.Connector.Stop()
	b.bot.AddChat().Say("from a stranger")
	for i, chat := range chats {
		chat.Say(fmt.Sprint(i))
	}
	b.Connector.Restart()
	for i, h := range hosts {
		h.Connect(b.Connector)
		h.Expect(fmt.Sprint(i))
	}
	connectortest.Eventually(t, "all updates to be acknowledged", func() bool { return b.bot.Pending() == 0 })
	dropped := b.Metric(`xagent_chat_inbound_total{outcome="dropped"}`)
	if dropped != 1 || b.Metric(`xagent_chat_receives_total{outcome="failed"}`) > 0 {
		t.Errorf("%d messages were dropped, and Telegram refused %q", dropped, b.fake.Refused())
	}
}

func TestARevokedTokenNeedsALogin(t *testing.T) {
	b := direct(t, "")
	input := b.chat.Login()
	input["bot_token"] = b.bot.Revoke()
	contains(t, b.AwaitStatus(protocol.StatusExpired), "login needed")
	b.chat.Say("meanwhile")
	b.Login(flow, input)
	b.Expect("meanwhile")
	b.AwaitStatus(protocol.StatusConnected)
}

func TestSettingsAreChecked(t *testing.T) {
	b := unbound(t, "")
	for setting, value := range map[string]string{
		"api_base_url":         "api.telegram.org",
		"poll_timeout_seconds": "0",
		"language":             "fr",
	} {
		b.Connector.Stop()
		writeConfig(t, b.Connector, fmt.Sprintf("telegram_connector: {%s: %s}", setting, value))
		_, err := b.Connector.Command("check-config")
		contains(t, fmt.Sprint(err), setting+" must be")
	}
}
