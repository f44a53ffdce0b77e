//go:build limits

package limits

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func telegramConfig(fake *telegramtest.Server) string {
	return "telegram_connector: {pace_percent: 0, api_base_url: '" + fake.URL + "'}"
}

func TestTelegram(t *testing.T) {
	fake := telegramtest.Start(t)
	var phones []*telegramtest.Chat
	h := startChats(t, "telegram", telegramConfig(fake), func(h *host, _ string) *chat {
		phone := fake.AddBot().AddChat()
		phones = append(phones, phone)
		return &chat{channel: h.loggedIn(t, "telegram_bot_binding", phone.Login()), texts: phone.Texts,
			say: func(text string) { phone.Say(text) },
			sayFile: func(content []byte) {
				phone.Post(telegramtest.Post{File: &telegramtest.File{Name: "large.bin", Content: content}})
			},
			files: func() (sizes []int) {
				for _, f := range phone.Files() {
					sizes = append(sizes, len(f.Content))
				}
				return sizes
			}}
	})
	drafts := func() (texts []string) {
		for _, d := range phones[0].Drafts() {
			texts = append(texts, d.Text)
		}
		return texts
	}

	h.tryReplies(t, 4096)
	h.try(t, "100 entities in a part", func(t *testing.T) {
		for i, parts := range []int{1, 2} {
			before := len(phones[0].Texts())
			err := h.chats[0].reply(protocol.ChatMessage{Text: strings.Repeat("**a** b ", 100+i)})
			harness.Must(t, errors.Join(err, expect("parts", len(phones[0].Texts())-before, parts)))
		}
	})
	h.tryPreviews(t, drafts)
	h.try(t, "previews of 64 KiB", func(t *testing.T) {
		harness.Must(t, h.link.SendDelta(h.chats[0].id, "",
			protocol.ChatDelta{ID: "long", Sequence: 1, Text: padded("a…end", 64*kib) + "!"}))
		harness.Eventually(t, "a draft that is cut at the limit", func() bool {
			return slices.ContainsFunc(drafts(), func(text string) bool { return strings.HasSuffix(text, "end") })
		})
	})
	h.tryInboundText(t)
	h.tryFilesIn(t, 20, "Telegram lets bots fetch 20 MiB")
	h.tryFilesOut(t, 50, "Telegram lets bots send 50 MB")
	h.tryDownloads(t, func(hook func()) {
		fake.SetHook(func(method string) {
			if method == telegramtest.Download {
				hook()
			}
		})
	})
	h.tryInbox(t, 4*kib)
}
