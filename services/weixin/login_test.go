package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
)

func (s *scene) await(state protocol.AuthState, ok func(protocol.AuthState) bool) protocol.AuthState {
	s.Helper()
	return imtest.AwaitLogin(s.T, s.host.Channel, state, ok)
}

// enter waits to be asked for the code with a message that contains asked.
func (s *scene) enter(state protocol.AuthState, asked, code string) {
	s.Helper()
	state = s.await(state, func(a protocol.AuthState) bool {
		return len(a.Fields) == 1 && strings.Contains(a.Message, asked)
	})
	request := protocol.AuthRequest{
		FlowID:    flow,
		SessionID: state.SessionID,
		Input:     map[string]string{state.Fields[0].Name: code},
	}
	if _, err := s.host.Link.AuthStatus(s.Context(), s.host.ID, request); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) nextQR(state protocol.AuthState) protocol.AuthState {
	s.Helper()
	return s.await(state, func(a protocol.AuthState) bool { return a.QRText != "" && a.QRText != state.QRText })
}

func TestLoginWithARedirectAndAVerificationCode(t *testing.T) {
	s := started(t, "")
	s.wx.Fail("get_qrcode_status", weixintest.Fault{Status: 524}, weixintest.Fault{Drop: true})
	state := s.host.TryLogin(flow, nil)
	if state.Status != protocol.AuthPending || state.ExpiresAt == 0 {
		t.Fatalf("the login starts as %+v", state)
	}
	phone := s.wx.Scan(state.QRText, "alice", weixintest.WithRedirect(), weixintest.WithCode("4711"))
	s.enter(state, "Enter the number", "0000")
	s.enter(state, "was wrong", "abc")
	s.enter(state, "only the digits", " ４７ 11 ")
	s.await(state, func(a protocol.AuthState) bool {
		return a.Status == protocol.AuthScanned && strings.Contains(a.Message, "Confirm")
	})
	s.bot = phone.Confirm()
	s.await(state, imtest.LoginIs(protocol.AuthAuthenticated))
	s.restart() // the bot is known only at the second host
	s.say("hello")
	s.reply("hi")
	s.wantTexts("hi")
}

func TestLoginGetsThreeQRCodes(t *testing.T) {
	s := started(t, "")
	state := s.host.TryLogin(flow, nil)
	s.wx.Scan(state.QRText, "alice", weixintest.WithRedirect(), weixintest.WithCode("4711"))
	for _, asked := range []string{"Enter the number", "was wrong", "was wrong"} {
		s.enter(state, asked, "1")
	}
	state = s.nextQR(state)
	if !strings.Contains(state.Message, "too often") || state.Status != protocol.AuthPending {
		t.Errorf("after three wrong codes: %+v", state)
	}
	s.wx.ExpireQR(state.QRText)
	state = s.nextQR(state)
	s.wx.ExpireQR(state.QRText)
	s.await(state, imtest.LoginIs(protocol.AuthExpired))

	state, err := s.host.Link.AuthStatus(t.Context(), s.host.ID,
		protocol.AuthRequest{FlowID: flow, SessionID: state.SessionID, Refresh: true})
	if err != nil {
		t.Fatal(err)
	}
	s.wx.Scan(state.QRText, "alice").Confirm()
	s.await(state, imtest.LoginIs(protocol.AuthAuthenticated))
}

func TestLoginFailsClearly(t *testing.T) {
	s := started(t, "")
	s.wx.Fail("get_bot_qrcode", weixintest.Fault{Drop: true})
	state := s.host.TryLogin(flow, nil)
	if state.Status != protocol.AuthFailed || !strings.Contains(state.Message, "QR code") ||
		strings.Contains(state.Message, "127.0.0.1") {
		t.Errorf("without a QR code: %+v", state)
	}
	for _, body := range []string{
		`{"status":"confirmed","bot_token":"t","ilink_user_id":"u"}`,
		`{"status":"binded_redirect"}`,
	} {
		s.wx.Fail("get_qrcode_status", weixintest.Fault{Body: body})
		state := s.await(s.host.TryLogin(flow, nil), imtest.LoginIs(protocol.AuthFailed))
		if !strings.Contains(state.Message, "no usable login") {
			t.Errorf("%s gave %+v", body, state)
		}
	}
}

func TestScanningAgainKeepsAWorkingBotAndItsWindow(t *testing.T) {
	s := chatting(t)
	if again := scan(t, s.wx, s.host.Channel, "alice"); again != s.bot {
		t.Fatal("the connector did not list its token, so the bot was replaced")
	}
	s.reply("still here")
	s.wantTexts("still here")
}

func TestADeadTokenNeedsALoginWhichStartsClean(t *testing.T) {
	s := chatting(t)
	s.bot.Revoke()
	if reason := s.host.AwaitStatus(protocol.StatusExpired); !strings.Contains(reason, "login needed") {
		t.Errorf("the reason is %q", reason)
	}
	calls := s.wx.Calls("getupdates") + s.wx.Calls("sendmessage")
	if ack := s.host.Send("", protocol.ChatMessage{ID: "dead", Text: "x"}); ack.Code != protocol.CodeNotAuthenticated {
		t.Errorf("a reply got %+v", ack)
	}
	if now := s.wx.Calls("getupdates") + s.wx.Calls("sendmessage"); now != calls {
		t.Errorf("%d calls were made with a dead token", now-calls)
	}

	s.bot = scan(t, s.wx, s.host.Channel, "alice")
	s.host.AwaitStatus(protocol.StatusConnected)
	m := protocol.ChatMessage{ID: "new", Text: "welcome back"}
	s.wantHeld(m, "only after its user has") // the old context_token is gone
	s.say("heard, so the old cursor is gone too")
	s.host.MustSend("", m, protocol.ChatAccepted)
}

func TestBindingAnotherChannelEndsTheFirst(t *testing.T) {
	s := chatting(t)
	bob := imtest.NewHost(t, s.host.Connector)
	bobsBot := scan(t, s.wx, bob.Channel, "bob")
	moved := imtest.NewHost(t, s.host.Connector)
	scan(t, s.wx, moved.Channel, "alice").Say("from alice")
	bobsBot.Say("from bob")
	moved.Expect("from alice")
	bob.Expect("from bob")
	s.host.AwaitStatus(protocol.StatusRevoked)
}

func TestSettingsAreChecked(t *testing.T) {
	s := started(t, "")
	s.host.Connector.Stop()
	for setting, want := range map[string]string{
		"cdn_base_url: cdn":       "cdn_base_url",
		"sends_per_message: 1":    "sends_per_message",
		"reply_window_seconds: 0": "reply_window_seconds",
		"route_tag: 标签":           "route_tag",
	} {
		c := s.host.Connector
		err := os.WriteFile(filepath.Join(c.Dir, "config.yml"), []byte("wechat_connector:\n  "+setting), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.Command("check-config"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", setting, err)
		}
	}
}

func TestPollFailuresPass(t *testing.T) {
	s := chatting(t)
	s.wx.Fail("getupdates", weixintest.Fault{Status: 524}, weixintest.Fault{Drop: true},
		weixintest.Fault{Body: `{"ret":-1}`}, weixintest.Fault{Body: "<html>"})
	s.say("one")
	s.say("two")
	s.host.AwaitStatus(protocol.StatusConnected)
	s.host.Connector.Stop()
	connectortest.Eventually(t, "both notices", func() bool {
		return s.wx.Calls("notifystart") == 1 && s.wx.Calls("notifystop") == 1
	})
}
