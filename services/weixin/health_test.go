package main

import (
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// otherCalls counts every call of a bot but its polls.
func (s *scene) otherCalls() (n int) {
	for _, endpoint := range []string{"sendmessage", "getconfig", "sendtyping", "notifystart", "notifystop"} {
		n += s.wx.Calls(endpoint)
	}
	return n
}

func TestAnExpiredTokenIsProbedAndRecovers(t *testing.T) {
	for name, restart := range map[string]bool{"in one process": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			s := loggedIn(t, "  token_retry_seconds: 60\n") // 1.2 s, at the fake's pace
			s.say("hello")
			s.bot.Revoke()
			s.host.AwaitStatus(protocol.StatusExpired)
			others := s.otherCalls()
			if restart {
				s.restart()
			}
			polls := s.wx.Calls("getupdates")
			s.host.Activity("", protocol.ActivityThinking)
			s.host.MustSend("", protocol.ChatMessage{ID: "dead", Text: "x"}, protocol.ChatRejected)
			connectortest.Eventually(t, "a probe", func() bool { return s.wx.Calls("getupdates") > polls })

			// An outage says nothing of the token.
			s.wx.SetDown(true)
			polls = s.wx.Calls("getupdates")
			connectortest.Eventually(t, "two more probes", func() bool { return s.wx.Calls("getupdates") > polls+1 })
			s.host.AwaitReason(protocol.StatusExpired, "scan a new QR code")
			if more := s.otherCalls() - others; more != 0 {
				t.Errorf("%d calls besides the probes were made", more)
			}

			s.wx.SetDown(false)
			s.bot.Restore()
			s.say("it works again")
			s.reply("so it does")
			s.restart()
			s.reply("and still")
			s.wantTexts("so it does", "and still")
		})
	}
}

func TestARestartDoesNotHastenTheProbe(t *testing.T) {
	s := chatting(t)
	s.bot.Revoke()
	s.host.AwaitStatus(protocol.StatusExpired)
	calls := s.wx.Calls("getupdates") + s.otherCalls()
	s.restart()
	time.Sleep(300 * time.Millisecond)
	if more := s.wx.Calls("getupdates") + s.otherCalls() - calls; more != 0 {
		t.Errorf("%d calls were made before the hour was over", more)
	}
}

func TestAnOutageShowsAndACheckEndsIt(t *testing.T) {
	s := chatting(t)
	s.host.CheckNow(protocol.StatusConnected)
	if s.wx.Calls("getconfig") != 1 {
		t.Error("the check did not ask WeChat")
	}
	s.wx.SetDown(true)
	s.host.AwaitReason(protocol.StatusOffline, "HTTP 503", "network and settings")
	s.host.CheckNow(protocol.StatusOffline, "HTTP 503")
	s.wx.SetDown(false)
	s.host.CheckNow(protocol.StatusConnected)
	s.wantTexts()
}

func TestACheckLeavesRepliesHeld(t *testing.T) {
	s := loggedIn(t, "")
	s.wantHeld(protocol.ChatMessage{ID: "early", Text: "x"}, "only after its user has")
	s.host.CheckNow(protocol.StatusDegraded, "send the bot any message")
}

func TestAQRLoginNamesAnOutage(t *testing.T) {
	s := started(t, "")
	s.wx.SetDown(true)
	state := s.host.TryLogin(flow, nil)
	if state.Status != protocol.AuthFailed || !strings.Contains(state.Message, "HTTP 503; try again later") {
		t.Errorf("at the start: %+v", state)
	}
	s.wx.SetDown(false)
	state = s.host.TryLogin(flow, nil)
	s.wx.SetDown(true)
	s.await(state, imtest.CodeHidden("WeChat is out of reach", "HTTP 503", "keeps trying"))
	s.wx.SetDown(false)
	if again := s.await(state, imtest.CodeShown); again.QRText != state.QRText || again.Message != state.Message {
		t.Errorf("after the outage: %+v", again)
	}
	s.wx.Scan(state.QRText, "alice").Confirm()
	s.await(state, imtest.LoginIs(protocol.AuthAuthenticated))
}
