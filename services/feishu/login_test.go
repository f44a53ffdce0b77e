package main

import (
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
)

func (s *scene) await(state protocol.AuthState, status protocol.AuthStatus) protocol.AuthState {
	s.Helper()
	return imtest.AwaitLogin(s.T, s.host.Channel, state, imtest.LoginIs(status))
}

func TestAScanAtMinute15CreatesTheApp(t *testing.T) {
	s := started(t)
	state := s.host.TryLogin(qrFlow, nil)
	if left := time.Until(time.UnixMilli(state.ExpiresAt)); left < 50*time.Minute {
		t.Errorf("the code is shown to last %s", left)
	}
	s.fs.Fail(feishutest.Registration, feishutest.Fault{Drop: true}, feishutest.Fault{Status: 502})
	s.fs.Fail(feishutest.BotInfo, feishutest.Fault{Status: 500}) // the secret comes only once, and must survive this
	s.fs.Advance(15 * time.Minute)
	app := s.fs.Scan(state.QRText, owner)
	s.await(state, protocol.AuthAuthenticated)
	if app.Name != "xAgent Assistant" {
		t.Errorf("the app is called %q", app.Name)
	}
	app.Group("ops").Mention(owner, "hello")
	if m := s.host.Expect("hello"); !m.Sender.Owner {
		t.Error("the one who scanned is not the owner")
	}
}

func TestAScanThatCreatesNoApp(t *testing.T) {
	s := started(t)
	for want, scan := range map[string]func(string){
		"Lark":    func(qr string) { s.fs.ScanFromLark(qr, owner) },
		"refused": s.fs.Deny,
	} {
		state := s.host.TryLogin(qrFlow, nil)
		scan(state.QRText)
		state = s.await(state, protocol.AuthFailed)
		if !strings.Contains(state.Message, want) {
			t.Errorf("got %q, want it to say %q", state.Message, want)
		}
	}
	state := s.host.TryLogin(qrFlow, nil)
	s.fs.Advance(61 * time.Minute)
	s.await(state, protocol.AuthExpired)
}

func TestAnExistingAppBelongsToWhoeverSendsTheCode(t *testing.T) {
	s := started(t)
	s.app = s.fs.NewApp("Company bot")
	for want, input := range map[string]map[string]string{
		"not an App ID":   {"app_id": s.app.Secret, "app_secret": s.app.ID},
		"does not accept": {"app_id": s.app.ID, "app_secret": "wrong"},
	} {
		state := s.host.TryLogin(appFlow, input)
		if state.Status != protocol.AuthFailed || !strings.Contains(state.Message, want) {
			t.Errorf("got %+v, want it to say %q", state, want)
		}
	}
	state := s.host.TryLogin(appFlow, map[string]string{
		"app_id":     " " + strings.ToUpper(s.app.ID) + "\r\n",
		"app_secret": "\ufeff\"" + s.app.Secret + "\" ",
	})
	s.app.Direct("mallory").Say("mallory", "AAAAAAAA")
	s.app.Group("ops").Mention("mallory", state.PairingCode)
	// The login's connection ends with the owner's code, and Feishu sends again what it has no ack for by then.
	s.app.WaitAcked()
	s.direct = s.app.Direct(owner)
	pairing := s.direct.Say(owner, " "+strings.ToLower(state.PairingCode))
	state = s.await(state, protocol.AuthAuthenticated)
	if state.Descriptor.Target.DisplayName != "Company bot" {
		t.Errorf("the connection is %+v", state.Descriptor.Target)
	}
	s.app.Repeat(pairing)
	s.app.Direct("mallory").Say("mallory", "a stranger")
	s.say("hello")
	s.reply("", "hi")
	s.wantTexts(s.direct, "hi")
}

func TestColleaguesShareOneConnectionToAnApp(t *testing.T) {
	s := loggedIn(t)
	bob := imtest.NewHost(t, s.host.Connector)
	state := bob.TryLogin(appFlow, map[string]string{"app_id": s.app.ID, "app_secret": s.app.Secret})
	connectortest.Eventually(t, "bob's login", func() bool {
		s.app.Direct("bob").Say("bob", state.PairingCode)
		s.app.WaitAcked()
		return imtest.AwaitLogin(t, bob.Channel, state,
			func(protocol.AuthState) bool { return true }).Status == protocol.AuthAuthenticated
	})
	s.app.Direct("bob").Say("bob", "from bob")
	s.say("from alice")
	for bob.Next().Text != "from bob" { // only spare codes may come before it
		if all := bob.All(); all[len(all)-1].Text == "from alice" {
			t.Fatalf("bob got %+v", all)
		}
	}
	if n := s.app.Connections(); n != 1 {
		t.Errorf("the app has %d connections", n)
	}
}

func TestARevokedTokenIsReplacedOnce(t *testing.T) {
	s := loggedIn(t)
	s.reply("", "one")
	tokens, sends := s.fs.Calls(feishutest.Token), s.fs.Calls(feishutest.Send)
	s.app.RevokeTokens()
	s.reply("", "two")
	s.reply("", "three")
	s.wantTexts(s.direct, "one", "two", "three")
	tokens, sends = s.fs.Calls(feishutest.Token)-tokens, s.fs.Calls(feishutest.Send)-sends
	if tokens != 1 || sends != 3 {
		t.Errorf("it took %d tokens and %d sends", tokens, sends)
	}
}

func TestAResetSecretNeedsALogin(t *testing.T) {
	s := loggedIn(t)
	s.app.WaitConnected()
	s.app.ResetSecret()
	if reason := s.host.AwaitStatus(protocol.StatusExpired); !strings.Contains(reason, "secret") {
		t.Errorf("the reason is %q", reason)
	}
	s.login()
	s.say("back")
}
