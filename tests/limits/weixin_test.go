//go:build limits

package limits

import (
	"errors"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func startWeChat(t *testing.T, fake *weixintest.Server, settings string) (h *chatHost, first *weixintest.Bot) {
	h = startChats(t, "weixin", fake.Config()+settings, func(h *host, user string) *chat {
		var bot *weixintest.Bot
		c := h.loggedInBy(t, "wechat_qr_login", func(s protocol.AuthState) {
			bot = fake.Scan(s.QRText, user).Confirm()
		})
		if first == nil {
			first = bot
		}
		return &chat{channel: c, texts: bot.Texts,
			say:     func(text string) { bot.Say(text) },
			sayFile: func(content []byte) { bot.SendFile("large.bin", content) },
			files: func() (sizes []int) {
				for _, m := range bot.Sent() {
					if m.Data != nil {
						sizes = append(sizes, len(m.Data))
					}
				}
				return sizes
			}}
	})
	return h, first
}

func TestWeChatIn(t *testing.T) {
	fake := weixintest.Start(t)
	h, bot := startWeChat(t, fake, "")

	h.try(t, "10 sends for a message", func(t *testing.T) {
		fill(t, 10, "send the bot any message", func(int) error {
			return h.chats[1].reply(protocol.ChatMessage{Text: "One more"})
		})
	})
	h.tryInboundText(t)
	h.tryFilesIn(t, 64, "max_file_bytes")
	h.tryDownloads(t, func(hook func()) { fake.OnAnswer("download", hook) })
	first := h.chats[0]
	var ids []uint64
	first.say = func(text string) { ids = append(ids, bot.Say(text)) }
	h.tryInbox(t, 16*kib)
	h.try(t, "a history of 10,000 messages of 16 KiB", func(t *testing.T) {
		quote := func(id uint64) string {
			bot.Quote(id, "What about this?")
			return first.next(t).Quote
		}
		// Each message that quotes takes a place too.
		oldest := ids[len(ids)-9999]
		harness.Must(t, expect("the oldest quote's size", len(quote(oldest)), 16*kib))
		refused(t, errors.New(quote(oldest)), "not available")
		long := bot.Say(letters(16*kib + 1))
		first.next(t)
		harness.Must(t, expect("the cut quote", quote(long), letters(16*kib)+"…"))
	})
}

// TestWeChatOut lifts the two limits that come before WeChat's own.
func TestWeChatOut(t *testing.T) {
	fake := weixintest.Start(t)
	fake.Set(func(r *weixintest.Rules) { r.Quota = 1000 })
	h, _ := startWeChat(t, fake, "  sends_per_message: 1000\n  max_file_bytes: 134217728\n")

	h.tryReplies(t, 2000)
	h.tryFilesOut(t, 100, "WeChat takes files of up to 100 MiB")
}
