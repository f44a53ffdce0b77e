package tests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func (r *chatRig) disconnect() {
	r.t.Helper()
	r.Admin.Must("DELETE", "/connections/"+harness.List[struct{ ID string }](r.Admin, "/connections")[0].ID, nil, nil)
}

func (r *chatRig) resend(sessionID string, reply harness.Message) error {
	return r.Admin.Fetch("POST", fmt.Sprintf("/sessions/%s/messages/%d/resend", sessionID, reply.Seq), nil, nil)
}

func TestChatTelegramGoesOnAfterADisconnect(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	fake, _, chat := r.telegram()
	fake.Inject(telegramtest.Fault{Method: "sendMessage", Page: true})
	chat.Say("my secret")
	harness.Eventually(t, "an attempt", func() bool { return fake.Calls("sendMessage") > 0 })
	session := chatSession(r.Admin, "").ID
	chatAwaitDelivery(r.Admin, session, "my secret", "pending")
	r.disconnect()
	reply := chatAwaitDelivery(r.Admin, session, "my secret", "failed")
	fake.ClearFaults()

	// Another person has the same name, and the same bot.
	other := chat.Bot.AddChat()
	chatBindTelegram(r.Admin, other)
	if r.resend(session, reply) == nil {
		t.Error("the reply may be sent again while another person is bound")
	}
	other.Say("hello")
	chatAwait(t, other, "Heard: hello")
	r.disconnect()

	// The first person comes back, with a new bot.
	again := fake.AddBot().AddChatWith(chat.User)
	chatBindTelegram(r.Admin, again)
	harness.Must(t, r.resend(session, reply))
	chatAwait(t, again, "Heard: my secret")
	again.Say("I am back")
	chatAwaitDelivery(r.Admin, session, "Heard: I am back", "delivered")
	sessions := harness.List[harness.Session](r.Admin, "/sessions")
	if len(sessions) != 2 || !slices.Equal(other.Texts(), []string{"Heard: hello"}) || len(again.Texts()) != 2 {
		t.Errorf("the sessions are %+v; one person sees %q, the other %q", sessions, again.Texts(), other.Texts())
	}
}

func TestChatWeChatGoesOnAfterADisconnect(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	fake := weixintest.Start(t)
	r.connector("weixin", fake.Config())
	bot := chatBindWeChat(r.Admin, fake, "alice")
	bot.Say("hello")
	chatAwait(t, bot, "Heard: hello")
	session := chatSession(r.Admin, "WeChat").ID
	fake.Fail("sendmessage", weixintest.Fault{Body: `{"ret":-2}`})
	bot.Say("my secret")
	chatAwaitDelivery(r.Admin, session, "my secret", "held")
	r.disconnect()
	reply := chatAwaitDelivery(r.Admin, session, "my secret", "failed")

	// This person's id ends like the first one's, so the two logins look alike.
	other := chatBindWeChat(r.Admin, fake, "malice")
	if r.resend(session, reply) == nil {
		t.Error("the reply may be sent again while another person is bound")
	}
	other.Say("hi")
	chatAwait(t, other, "Heard: hi")
	r.disconnect()

	// A new bot may write only after its user has.
	again := chatBindWeChat(r.Admin, fake, "alice")
	harness.Must(t, r.resend(session, reply))
	chatAwaitDelivery(r.Admin, session, "my secret", "held")
	again.Say("I am back")
	chatAwaitDelivery(r.Admin, session, "Heard: I am back", "delivered")
	if !slices.Equal(again.Texts(), []string{"Heard: my secret", "Heard: I am back"}) || len(other.Texts()) != 1 {
		t.Errorf("one person sees %q, the other %q", again.Texts(), other.Texts())
	}
}

func TestChatPagesNameTheCause(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	telegram, _, chat := r.telegram()
	wechat, feishu := weixintest.Start(t), feishutest.Start(t)
	r.connector("weixin", wechat.Config())
	r.connector("feishu", feishu.Config())
	tab := openConsole(t, r.Server)
	tab.logIn()
	shoot := func(name string) {
		for _, width := range []int64{390, 1200} {
			tab.do(chromedp.EmulateViewport(width, 800))
			tab.shoot(fmt.Sprint(name, "-", width), true)
		}
	}
	askForCode := func(connector string) {
		tab.visit("/connect/" + connector)
		tab.click("main form button.primary")
	}

	wechat.SetDown(true)
	askForCode("im.wechat")
	tab.sees("main", "WeChat answered HTTP 503; try again later")
	shoot("chat-no-code")
	wechat.SetDown(false)
	askForCode("im.wechat")
	tab.until("document.querySelector('.qr')")
	wechat.SetDown(true)
	tab.sees("#login-state", "WeChat is out of reach")
	tab.until("!document.querySelector('.qr') && !document.body.innerText.includes('Scan')")
	shoot("chat-code-hidden")
	wechat.SetDown(false)
	tab.sees("#login-state", "Scan this code")
	tab.until("document.querySelector('.qr')")

	tab.visit("/account")
	tab.fill("language", "zh-CN")
	tab.eval("document.getElementsByName('language')[0].form.requestSubmit()")
	tab.until("document.documentElement.lang == 'zh-CN'")
	askForCode("im.feishu")
	tab.until("document.querySelector('.qr')")
	feishu.SetDown(true)
	tab.sees("#login-state", "目前无法连接飞书，登录不能继续：飞书返回了 HTTP 503，但没有结果；连接器会持续重试")
	tab.until("!document.querySelector('.qr')")
	shoot("chat-code-hidden-zh")

	chat.Block(true)
	tab.visit("/connections")
	tab.sees("main", "机器人已被用户屏蔽；请在 Telegram 中解除屏蔽，并给它发一条消息")
	tab.click("main a.button[href^='/connections/']")
	tab.sees("main", "解除屏蔽")
	shoot("chat-blocked-zh")
	asked := telegram.Calls("sendChatAction")
	tab.click("form[action$=check] button")
	harness.Eventually(t, "the check to ask Telegram", func() bool { return telegram.Calls("sendChatAction") > asked })
}
