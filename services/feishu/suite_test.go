package main

import (
	"slices"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/feishu/internal/api"
)

const (
	qrFlow  = "feishu_qr_login"
	appFlow = "feishu_app_binding"
	owner   = "alice"
)

type object = map[string]any

func TestSharedSuite(t *testing.T) {
	t.Parallel()
	imtest.Run(t, imtest.Subject{SendTool: "feishu_message_send", PartBytes: 24_000, Idempotent: true,
		New: func(t *testing.T) imtest.Fake { return &adapter{fs: feishutest.Start(t)} }})
}

type adapter struct {
	fs     *feishutest.Server
	app    *feishutest.App
	latest string
}

func (a *adapter) Start(t *testing.T, dir string) *connectortest.Connector {
	return connectortest.StartIn(t, dir, api.Definition(version, skill), a.fs.Config())
}

func (a *adapter) Login(t *testing.T, ch *connectortest.Channel) { a.app = scan(t, a.fs, ch, owner) }
func (a *adapter) Say(text string)                               { a.latest = a.app.Direct(owner).Say(owner, text) }
func (a *adapter) Repeat()                                       { a.app.Repeat(a.latest) }
func (a *adapter) OnSend(hook func())                            { a.fs.OnAnswer(feishutest.Send, hook) }
func (a *adapter) OnDownload(hook func())                        { a.fs.OnAnswer(feishutest.Download, hook) }
func (a *adapter) Texts() []string                               { return a.app.Direct(owner).Texts() }
func (a *adapter) Secrets() []string                             { return a.app.Secrets() }

func (a *adapter) SayFile(name string, content []byte) {
	a.latest = a.app.Direct(owner).SendFile(owner, name, content)
}

func (a *adapter) Files() (files []imtest.File) {
	for _, m := range a.app.Direct(owner).Sent() {
		if m.Data != nil {
			files = append(files, imtest.File{Name: m.FileName, Content: m.Data})
		}
	}
	return files
}

func scan(t *testing.T, fs *feishutest.Server, ch *connectortest.Channel, user string) *feishutest.App {
	t.Helper()
	state := ch.TryLogin(qrFlow, nil)
	app := fs.Scan(state.QRText, user)
	imtest.AwaitLogin(t, ch, state, imtest.LoginIs(protocol.AuthAuthenticated))
	return app
}

// scene is a connector with one channel, and the fake that it talks to.
type scene struct {
	*testing.T
	fs     *feishutest.Server
	host   *imtest.Host
	app    *feishutest.App
	direct *feishutest.Chat
}

func started(t *testing.T) *scene {
	t.Parallel()
	fs := feishutest.Start(t)
	return &scene{
		T:    t,
		fs:   fs,
		host: imtest.NewHost(t, connectortest.Start(t, api.Definition(version, skill), fs.Config())),
	}
}

func loggedIn(t *testing.T) *scene {
	s := started(t)
	s.login()
	return s
}

func (s *scene) login() {
	s.app = scan(s.T, s.fs, s.host.Channel, owner)
	s.direct = s.app.Direct(owner)
}

// say shows too that nothing else was on its way in the direct chat.
func (s *scene) say(text string) string {
	s.Helper()
	id := s.direct.Say(owner, text)
	s.host.Expect(text)
	s.host.AwaitInbox(0)
	return id
}

func (s *scene) reply(conversation, text string) {
	s.Helper()
	s.host.MustSend(conversation, protocol.ChatMessage{ID: protocol.NewID("msg"), Text: text}, protocol.ChatAccepted)
}

func (s *scene) restart() {
	s.host.Connector.Restart()
	s.host.Connect(s.host.Connector)
}

func (s *scene) wantTexts(chat *feishutest.Chat, want ...string) {
	s.Helper()
	if got := chat.Texts(); !slices.Equal(got, want) {
		s.Fatalf("the chat shows %q, want %q", got, want)
	}
}
