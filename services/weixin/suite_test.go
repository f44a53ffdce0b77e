package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/internal/api"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
)

const flow = "wechat_qr_login"

func TestSharedSuite(t *testing.T) {
	t.Parallel()
	imtest.Run(t, imtest.Subject{SendTool: "wechat_message_send", PartBytes: 2000,
		New: func(t *testing.T) imtest.Fake { return &adapter{wx: weixintest.Start(t)} }})
}

type adapter struct {
	wx     *weixintest.Server
	bot    *weixintest.Bot
	latest uint64
}

func (a *adapter) Start(t *testing.T, dir string) *connectortest.Connector {
	return connectortest.StartIn(t, dir, api.Definition(version, skill), a.wx.Config())
}

func (a *adapter) Login(t *testing.T, ch *connectortest.Channel) { a.bot = scan(t, a.wx, ch, "alice") }
func (a *adapter) Say(text string)                               { a.latest = a.bot.Say(text) }
func (a *adapter) SayFile(name string, content []byte)           { a.latest = a.bot.SendFile(name, content) }
func (a *adapter) Repeat()                                       { a.bot.Repeat(a.latest) }
func (a *adapter) OnSend(hook func())                            { a.wx.OnAnswer("sendmessage", hook) }
func (a *adapter) OnDownload(hook func())                        { a.wx.OnAnswer("download", hook) }
func (a *adapter) Texts() []string                               { return a.bot.Texts() }
func (a *adapter) Secrets() []string                             { return a.bot.Secrets() }

func (a *adapter) Files() (files []imtest.File) {
	for _, m := range a.bot.Sent() {
		if m.Kind != weixintest.Text {
			files = append(files, imtest.File{Name: m.FileName, Content: m.Data})
		}
	}
	return files
}

func scan(t *testing.T, wx *weixintest.Server, ch *connectortest.Channel, user string) *weixintest.Bot {
	t.Helper()
	state := ch.TryLogin(flow, nil)
	bot := wx.Scan(state.QRText, user).Confirm()
	imtest.AwaitLogin(t, ch, state, imtest.LoginIs(protocol.AuthAuthenticated))
	return bot
}

// scene is a connector with one channel, and the fake that it talks to.
type scene struct {
	*testing.T
	wx   *weixintest.Server
	host *imtest.Host
	bot  *weixintest.Bot
}

func started(t *testing.T, settings string) *scene {
	t.Parallel()
	wx := weixintest.Start(t)
	return &scene{
		T:    t,
		wx:   wx,
		host: imtest.NewHost(t, connectortest.Start(t, api.Definition(version, skill), wx.Config()+settings)),
	}
}

func loggedIn(t *testing.T, settings string) *scene {
	s := started(t, settings)
	s.bot = scan(t, s.wx, s.host.Channel, "alice")
	return s
}

// chatting is a scene whose user has just written.
func chatting(t *testing.T) *scene {
	s := loggedIn(t, "")
	s.say("hello")
	return s
}

func (s *scene) say(text string) uint64 {
	s.Helper()
	id := s.bot.Say(text)
	s.host.Expect(text)
	s.host.AwaitInbox(0)
	return id
}

func (s *scene) reply(text string) {
	s.Helper()
	s.host.MustSend("", protocol.ChatMessage{ID: protocol.NewID("msg"), Text: text}, protocol.ChatAccepted)
}

func (s *scene) restart() {
	s.host.Connector.Restart()
	s.host.Connect(s.host.Connector)
}

// wantHeld sends m, and checks that it is held and that the connection shows why.
func (s *scene) wantHeld(m protocol.ChatMessage, reason string) {
	s.Helper()
	if ack := s.host.Send("", m); !ack.Held() || !strings.Contains(ack.Message, reason) {
		s.Fatalf("got %+v, want it held because of %q", ack, reason)
	}
	shown := s.host.AwaitStatus(protocol.StatusDegraded)
	if !strings.Contains(shown, "held") || !strings.Contains(shown, reason) {
		s.Errorf("the connection shows %q, want %q", shown, reason)
	}
}

func (s *scene) wantTexts(want ...string) {
	s.Helper()
	if got := s.bot.Texts(); !slices.Equal(got, want) {
		s.Fatalf("the phone shows %q, want %q", got, want)
	}
}
