package main

import (
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
)

func TestAStoppedBotNamesItsCure(t *testing.T) {
	s := loggedIn(t)
	s.direct.StopBot(true)
	s.host.MustSend("", protocol.ChatMessage{ID: "a", Text: "a"}, protocol.ChatRejected)
	s.host.AwaitReason(protocol.StatusDegraded, "stopped the bot's messages", "allow them again")
	s.host.CheckNow(protocol.StatusDegraded, "allow them again")
	s.direct.StopBot(false)
	s.say("go on")
	s.host.AwaitStatus(protocol.StatusConnected)
}

func TestAMissingScopeOutlastsARestartAndEndsWhenGranted(t *testing.T) {
	s := loggedIn(t)
	s.app.SetScope("im:message:send_as_bot", false)
	s.host.MustSend("", protocol.ChatMessage{ID: "a", Text: "a"}, protocol.ChatRejected)
	s.restart()
	s.host.AwaitReason(protocol.StatusDegraded, "scope im:message:send_as_bot; grant it at https://")
	s.app.SetScope("im:message:send_as_bot", true)
	s.host.AwaitStatus(protocol.StatusConnected)
}

func TestACheckAsksFeishu(t *testing.T) {
	s := loggedIn(t)
	s.app.WaitConnected()
	s.host.CheckNow(protocol.StatusConnected)

	s.app.SetScope("im:message.p2p_msg:readonly", false)
	s.host.CheckNow(protocol.StatusDegraded, "im:message.p2p_msg:readonly", "grant it")
	s.app.SetScope("im:message.p2p_msg:readonly", true)
	s.host.CheckNow(protocol.StatusConnected)

	s.fs.Set(func(r *feishutest.Rules) { r.QuotaSpent = true })
	s.host.CheckNow(protocol.StatusDegraded, "monthly quota", "raise it")
	s.fs.Set(func(r *feishutest.Rules) { r.QuotaSpent = false })
	s.host.CheckNow(protocol.StatusConnected)

	s.fs.SetDown(true)
	s.host.CheckNow(protocol.StatusDegraded, "HTTP 503", "keeps trying")
	s.fs.SetDown(false)
	s.host.AwaitStatus(protocol.StatusConnected)

	s.fs.Set(func(r *feishutest.Rules) { r.MaxConnections = 0 })
	s.app.Disconnect()
	s.host.AwaitReason(protocol.StatusDegraded, "too many long connections")
	s.fs.Set(func(r *feishutest.Rules) { r.MaxConnections = 50 })
	s.host.CheckNow(protocol.StatusConnected)
}

func TestAResetSecretIsNotSentAfterARestart(t *testing.T) {
	s := loggedIn(t)
	s.app.WaitConnected()
	s.app.ResetSecret()
	s.host.AwaitStatus(protocol.StatusExpired)
	uses := func() int { return s.fs.Calls(feishutest.Connect) + s.fs.Calls(feishutest.Token) }
	before := uses()
	s.restart()
	time.Sleep(300 * time.Millisecond)
	if more := uses() - before; more != 0 {
		t.Errorf("the refused secret was sent %d more times", more)
	}
}

func TestAQRLoginNamesAnOutage(t *testing.T) {
	s := started(t)
	s.fs.SetDown(true)
	state := s.host.TryLogin(qrFlow, nil)
	if state.Status != protocol.AuthFailed || !strings.Contains(state.Message, "HTTP 503 without a result; try again") {
		t.Errorf("at the start: %+v", state)
	}
	s.fs.SetDown(false)
	state = s.host.TryLogin(qrFlow, nil)
	s.fs.SetDown(true)
	imtest.AwaitLogin(t, s.host.Channel, state, imtest.CodeHidden("Feishu is out of reach", "HTTP 503"))
	s.fs.SetDown(false)
	s.fs.Scan(imtest.AwaitLogin(t, s.host.Channel, state, imtest.CodeShown).QRText, owner)
	s.await(state, protocol.AuthAuthenticated)
}

func TestAPairingCodeNamesAnOutage(t *testing.T) {
	s := started(t)
	s.app = s.fs.NewApp("Company bot")
	state := s.host.TryLogin(appFlow, map[string]string{"app_id": s.app.ID, "app_secret": s.app.Secret})
	s.app.WaitConnected()
	s.fs.SetDown(true)
	s.app.Disconnect()
	imtest.AwaitLogin(t, s.host.Channel, state, imtest.CodeHidden("Feishu is out of reach", "HTTP 503"))
	s.fs.SetDown(false)
	imtest.AwaitLogin(t, s.host.Channel, state, imtest.CodeShown)
	s.app.ResetSecret()
	state = s.await(state, protocol.AuthFailed)
	if !strings.Contains(state.Message, "does not accept") {
		t.Errorf("with a secret that was reset: %+v", state)
	}
}
