package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
)

const request = "Reply with anything"

func (s *scene) requests() int { return strings.Count(strings.Join(s.bot.Texts(), "\n"), request) }

// sayAgo makes the user's last message one that was written some time ago.
func (s *scene) sayAgo(age time.Duration) {
	s.Helper()
	s.wx.Advance(-age)
	s.say("a while ago")
	s.wx.Advance(age)
}

func TestFourteenPartsGoOutInOrderOverTwoWindows(t *testing.T) {
	s := chatting(t)
	var lines []string
	for i := range 14 * 18 {
		lines = append(lines, fmt.Sprintf("line%03d %s", i, strings.Repeat("字", 92)))
	}
	m := protocol.ChatMessage{ID: "long", Text: strings.Join(lines, "\n")}
	s.wantHeld(m, "10 messages")
	s.restart()
	s.wantHeld(m, "10 messages")
	texts := s.bot.Texts()
	if len(texts) != 10 || !strings.Contains(texts[9], request) || !strings.Contains(texts[9], "line") {
		t.Fatalf("%d parts went out, ending in %q", len(texts), texts[len(texts)-1])
	}
	s.say("go on")
	s.host.AwaitStatus(protocol.StatusConnected)
	s.host.MustSend("", m, protocol.ChatAccepted)
	got := regexp.MustCompile(`line\d+ 字+`).FindAllString(strings.Join(s.bot.Texts(), "\n"), -1)
	if !slices.Equal(got, lines) || len(s.bot.Texts()) != 14 || s.requests() != 1 || s.bot.Refused() != 0 {
		t.Errorf("%d of %d lines in %d parts, with %d requests and %d refusals",
			len(got), len(lines), len(s.bot.Texts()), s.requests(), s.bot.Refused())
	}
}

func TestALastSendWithNoRoomGivesWayToTheRequest(t *testing.T) {
	for name, last := range map[string]func(*scene) protocol.ChatMessage{
		"a full text": func(*scene) protocol.ChatMessage {
			return protocol.ChatMessage{ID: "m", Text: strings.Repeat("x", 2000)}
		},
		"a file": func(s *scene) protocol.ChatMessage {
			return protocol.ChatMessage{
				ID:    "m",
				Files: []protocol.File{s.host.Upload("a.txt", "text/plain", []byte("abc"))},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := loggedIn(t, "  sends_per_message: 2\n")
			s.wx.Set(func(r *weixintest.Rules) { r.DedupeClientID = true })
			s.say("hello")
			s.reply("first")
			m := last(s)
			s.wantHeld(m, "2 messages")
			s.wantHeld(m, "2 messages")
			s.say("go on")
			s.host.MustSend("", m, protocol.ChatAccepted)
			sent := s.bot.Sent()
			if len(sent) != 3 || !strings.Contains(sent[1].Text, request) || sent[2].Text != m.Text {
				t.Errorf("the phone shows %+v", sent)
			}
		})
	}
}

func TestTheConnectionIsDegradedOnceTheSendsAreSpent(t *testing.T) {
	s := loggedIn(t, "  sends_per_message: 2\n")
	id := s.say("hello")
	s.reply("one")
	s.wx.Fail("sendmessage", weixintest.Fault{Status: 502})
	s.reply("two") // the last send allowed is tried again, request and all
	reason := s.host.AwaitStatus(protocol.StatusDegraded)
	if s.requests() != 1 || !strings.Contains(reason, "used up") {
		t.Errorf("%d requests, and the reason %q", s.requests(), reason)
	}
	s.bot.Repeat(id)
	s.bot.WaitReceived()
	s.wantHeld(protocol.ChatMessage{ID: "three", Text: "three"}, "used up") // a repeat renews nothing
}

func TestTheStoredTokenWorksAfterAnHourAndNotAfterADay(t *testing.T) {
	s := loggedIn(t, "")
	s.sayAgo(25 * time.Hour)
	s.restart()
	s.host.AwaitStatus(protocol.StatusDegraded)
	m := protocol.ChatMessage{ID: "late", Text: "after 25 h"}
	s.wantHeld(m, "is over")
	_, err := s.host.Call(t.Context(), "wechat_message_send", `{"text":"by tool"}`)
	if protocol.CodeOf(err) != protocol.CodeContextExpired {
		t.Errorf("the tool gave %v", err)
	}
	if calls := s.wx.Calls("sendmessage"); calls != 0 {
		t.Errorf("%d sends were tried", calls)
	}
	s.sayAgo(time.Hour)
	s.sayAgo(26 * time.Hour) // a straggler does not replace the newer token
	s.restart()
	s.host.MustSend("", m, protocol.ChatAccepted)
	s.wantTexts("after 25 h")
}

func TestTheUserIsAskedOnceBeforeTheWindowEnds(t *testing.T) {
	s := loggedIn(t, "  sends_per_message: 3\n")
	s.sayAgo(23*time.Hour + 30*time.Minute)
	s.bot.WaitText("will soon stop")
	s.reply("one")
	s.restart()
	s.reply("two") // the last send allowed
	if s.requests() != 1 || len(s.bot.Sent()) != 3 {
		t.Errorf("the phone shows %q", s.bot.Texts())
	}
}

func TestAnEarlyRefusalHoldsWithoutALoopOrALogout(t *testing.T) {
	for name, rule := range map[string]func(*weixintest.Rules){
		"a smaller quota":   func(r *weixintest.Rules) { r.Quota = 1 },
		"a session timeout": func(r *weixintest.Rules) { r.Quota, r.Expiry = 1, weixintest.ExpirySessionTimeout },
		"a burst":           func(r *weixintest.Rules) { r.MinGap = time.Hour },
	} {
		t.Run(name, func(t *testing.T) {
			s := chatting(t)
			s.wx.Set(rule)
			s.reply("one")
			m := protocol.ChatMessage{ID: "two", Text: "two"}
			s.wantHeld(m, "no more messages")
			s.restart()
			s.wantHeld(m, "no more messages")
			if s.bot.Refused() != 1 {
				t.Errorf("%d sends were refused, want 1", s.bot.Refused())
			}
			s.wx.Set(func(r *weixintest.Rules) { r.MinGap = 0 })
			s.say("again")
			s.host.MustSend("", m, protocol.ChatAccepted)
			s.wantTexts("one", "two")
		})
	}
}

func TestARefusalOfTheOldTokenDoesNotCloseTheNewWindow(t *testing.T) {
	s := chatting(t)
	s.wx.Fail("sendmessage", weixintest.Fault{Body: `{"ret":-2}`})
	s.wx.OnAnswer("sendmessage", func() {
		s.wx.OnAnswer("sendmessage", nil)
		s.bot.Say("just then")
		s.bot.WaitReceived()
	})
	s.reply("one")
	s.wantTexts("one")
}

func TestASuccessWithoutAnIDIsUnconfirmedAndNotResent(t *testing.T) {
	s := chatting(t)
	s.wx.Set(func(r *weixintest.Rules) { r.Quota, r.Expiry = 0, weixintest.ExpirySilent })
	m := protocol.ChatMessage{ID: "m", Text: "lost"}
	for _, status := range []string{protocol.ChatAccepted, protocol.ChatDuplicate} {
		if ack := s.host.Send("", m); ack.Status != status || !ack.Unconfirmed || s.wx.Calls("sendmessage") != 1 {
			t.Errorf("got %+v after %d sends", ack, s.wx.Calls("sendmessage"))
		}
	}
}

func TestABadRequestFailsAndLeavesTheWindowOpen(t *testing.T) {
	s := chatting(t)
	for _, body := range []string{
		`{"ret":-3,"errmsg":"invalid arguments"}`,
		`{"ret":-2,"errmsg":"ilink_user_id required"}`,
		`{"ret":0,"errcode":7}`,
	} {
		s.wx.Fail("sendmessage", weixintest.Fault{Body: body})
		ack := s.host.Send("", protocol.ChatMessage{ID: body, Text: "x"})
		if ack.Status != protocol.ChatRejected || ack.Retryable {
			t.Errorf("%s gave %+v", body, ack)
		}
	}
	s.reply("fine")
}

func TestARetryKeepsItsClientID(t *testing.T) {
	s := chatting(t)
	s.wx.Set(func(r *weixintest.Rules) { r.DedupeClientID, r.RetOnSuccess = true, true })
	s.wx.Fail("sendmessage", weixintest.Fault{After: true, Status: 524})
	s.reply("once")
	s.wantTexts("once")
}

func TestTypingAndDeltasCostNoSend(t *testing.T) {
	s := chatting(t)
	s.host.Activity("", protocol.ActivityThinking)
	connectortest.Eventually(t, "typing", s.bot.Typing)
	s.host.Delta("", "m", 1, "par")
	s.host.MustSend("", protocol.ChatMessage{ID: "m", Text: "partial no more"}, protocol.ChatAccepted)
	s.host.Activity("", protocol.ActivityIdle)
	connectortest.Eventually(t, "the end of typing", func() bool { return !s.bot.Typing() })
	s.wantTexts("partial no more")
}
