package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/services/telegram/internal/api"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
)

const flow = "telegram_bot_binding"

func TestSharedSuite(t *testing.T) {
	t.Parallel()
	imtest.Run(t, imtest.Subject{
		SendTool:  "telegram_message_send",
		PartBytes: 4096,
		New: func(t *testing.T) imtest.Fake {
			fake := telegramtest.Start(t)
			a := &adapter{fake: fake, Chat: fake.AddBot().AddChat()}
			fake.SetHook(func(method string) {
				hook := map[string]*func(){
					"sendMessage":         a.onSend.Load(),
					"sendDocument":        a.onSend.Load(),
					telegramtest.Download: a.onDownload.Load(),
				}[method]
				if hook != nil {
					(*hook)()
				}
			})
			return a
		},
	})
}

type adapter struct {
	*telegramtest.Chat
	fake               *telegramtest.Server
	onSend, onDownload atomic.Pointer[func()]
}

func start(t testing.TB, dir string, fake *telegramtest.Server, settings string) *connectortest.Connector {
	if !strings.Contains(settings, "pace_percent") {
		settings += ", pace_percent: 0"
	}
	return connectortest.StartIn(t, dir, api.Definition(version, skill),
		"telegram_connector: {api_base_url: '"+fake.URL+"/'"+settings+"}")
}

func (a *adapter) Start(t *testing.T, dir string) *connectortest.Connector {
	return start(t, dir, a.fake, "")
}

func (a *adapter) Login(_ *testing.T, ch *connectortest.Channel) { ch.Login(flow, a.Chat.Login()) }
func (a *adapter) Say(text string)                               { a.Chat.Say(text) }
func (a *adapter) Repeat()                                       { a.Bot.Repeat() }
func (a *adapter) OnSend(hook func())                            { a.onSend.Store(&hook) }
func (a *adapter) OnDownload(hook func())                        { a.onDownload.Store(&hook) }
func (a *adapter) Secrets() []string                             { return strings.Split(a.Bot.Token, ":")[1:] }

func (a *adapter) SayFile(name string, content []byte) {
	a.Post(telegramtest.Post{File: &telegramtest.File{Name: name, Content: content}})
}

func (a *adapter) Files() (files []imtest.File) {
	for _, f := range a.Chat.Files() {
		files = append(files, imtest.File{Name: f.Name, Content: f.Content})
	}
	return files
}

func writeConfig(t *testing.T, c *connectortest.Connector, config string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(c.Dir, "config.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
}
