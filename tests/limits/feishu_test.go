//go:build limits

package limits

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestFeishu(t *testing.T) {
	fake := feishutest.Start(t)
	fake.Set(func(r *feishutest.Rules) { r.Redeliver, r.AckTimeout = time.Second, time.Minute })
	var phones []*feishutest.Chat
	h := startChats(t, "feishu", fake.Config(), func(h *host, user string) *chat {
		var app *feishutest.App
		c := h.loggedInBy(t, "feishu_qr_login", func(s protocol.AuthState) { app = fake.Scan(s.QRText, user) })
		phone := app.Direct(user)
		phones = append(phones, phone)
		return &chat{channel: c, texts: phone.Texts,
			say:     func(text string) { phone.Say(user, text) },
			sayFile: func(content []byte) { phone.SendFile(user, "large.bin", content) },
			files: func() (sizes []int) {
				for _, m := range phone.Sent() {
					if m.Data != nil {
						sizes = append(sizes, len(m.Data))
					}
				}
				return sizes
			}}
	})
	first := h.chats[0]

	h.tryReplies(t, 24_000)
	h.try(t, "3 tables in a part", func(t *testing.T) {
		for i, parts := range []int{1, 2} {
			before := len(first.texts())
			err := first.reply(protocol.ChatMessage{Text: strings.Repeat("| a |\n|---|\n| b |\n\n", 3+i)})
			harness.Must(t, errors.Join(err, expect("parts", len(first.texts())-before, parts)))
		}
	})
	h.tryPreviews(t, first.texts)
	h.tryInboundText(t)
	h.tryFilesIn(t, 64, "max_file_bytes")
	h.try(t, "images of 10 MiB to the chat", func(t *testing.T) {
		for i, kind := range []string{"image", "file"} {
			f, err := h.Upload(h.ctx, first.id, "large.png", "", strings.NewReader(padded(pngStart+"…", 10*mib+i)))
			harness.Must(t, errors.Join(err, first.reply(protocol.ChatMessage{Files: []protocol.File{f}})))
			sent := phones[0].Sent()
			harness.Must(t, expect("the message's type", sent[len(sent)-1].Type, kind))
		}
	})
	h.tryFilesOut(t, 30, "Feishu takes files of up to 30 MB")
	h.tryDownloads(t, func(hook func()) { fake.OnAnswer(feishutest.Download, hook) })
	h.tryInbox(t, 4*kib)
}
