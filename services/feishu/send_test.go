package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/feishu/internal/api"
)

// streaming is a scene whose answer "m" has begun to show.
func streaming(t *testing.T) (*scene, feishutest.Message) {
	s := loggedIn(t)
	s.host.Delta("", "m", 1, "The ")
	s.direct.WaitText("The")
	s.host.Delta("", "m", 2, "answer")
	return s, s.direct.WaitText("The answer")
}

func (s *scene) finish(text string) {
	s.Helper()
	s.host.MustSend("", protocol.ChatMessage{ID: "m", Text: text}, protocol.ChatAccepted)
}

func tables(n int) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("Table %d:\n\n| a | b |\n|---|---|\n| %[1]d | x |", i))
	}
	return strings.Join(all, "\n\n")
}

func TestAnAnswerStreamsInOneCard(t *testing.T) {
	s, preview := streaming(t)
	s.restart()
	s.finish("The answer is 42.")
	sent := s.direct.Sent()
	if !preview.Streaming || len(sent) != 1 || sent[0].ID != preview.ID ||
		sent[0].Streaming || sent[0].Text != "The answer is 42." {
		t.Errorf("%+v became %+v", preview, sent)
	}
}

func TestAnAnswerThatEndsAtMinute12IsSentAnew(t *testing.T) {
	s, _ := streaming(t)
	s.fs.Advance(12 * time.Minute)
	before := s.fs.Calls(feishutest.CardContent)
	for i := range 20 {
		s.host.Delta("", "m", 3+i, " more")
		connectortest.Eventually(t, "the refused update", func() bool {
			return s.fs.Calls(feishutest.CardContent) > before
		})
	}
	s.finish("The answer, at last.")
	s.wantTexts(s.direct, "The answer, at last.")
	if n := s.fs.Calls(feishutest.CardContent) - before; n > 2 {
		t.Errorf("the closed card got %d updates", n)
	}
}

func TestACardThatFailsNeverCostsTheAnswer(t *testing.T) {
	bad := feishutest.Fault{Code: 230099, Msg: "Failed to create card content"}
	for name, spoil := range map[string]func(*scene){
		"no scope":    func(s *scene) { s.app.SetScope("cardkit:card:write", false) },
		"not created": func(s *scene) { s.fs.Fail(feishutest.CreateCard, bad) },
		"not sent":    func(s *scene) { s.fs.Fail(feishutest.Send, bad) },
		"sent, with no answer": func(s *scene) {
			s.fs.Fail(feishutest.Send, feishutest.Fault{After: true, Status: 504})
		},
		"not updated": func(s *scene) { s.fs.Fail(feishutest.CardContent, bad, bad) },
	} {
		t.Run(name, func(t *testing.T) {
			s := loggedIn(t)
			spoil(s)
			s.host.Delta("", "m", 1, "The")
			connectortest.Eventually(t, "the card", func() bool { return s.fs.Calls(feishutest.CreateCard) > 0 })
			s.finish("The answer")
			s.wantTexts(s.direct, "The answer")
		})
	}
}

func TestSevenTablesGoInThreeCards(t *testing.T) {
	s := loggedIn(t)
	s.host.Delta("", "m", 1, tables(7))
	s.direct.WaitText("Table 2")
	s.finish(tables(7))
	sent := s.direct.Sent()
	if len(sent) != 3 || sent[2].Type != "interactive" || !strings.HasPrefix(sent[1].Text, "Table 3:") ||
		strings.Join(s.direct.Texts(), "\n\n") != tables(7) {
		t.Errorf("the chat shows %+v", sent)
	}
}

func TestARefusedCardGoesAsPlainText(t *testing.T) {
	s := loggedIn(t)
	s.fs.Set(func(r *feishutest.Rules) { r.MaxTables = 1 })
	s.reply("", tables(2))
	if sent := s.direct.Sent(); len(sent) != 1 || sent[0].Type != "post" || sent[0].Text != tables(2) {
		t.Errorf("the chat shows %+v", sent)
	}
}

func TestTextThatGrowsWhenEscapedStillFits(t *testing.T) {
	s := loggedIn(t)
	text := strings.Repeat("\"\\<&\x01\u2028", 6000)
	s.reply("", text)
	if got := s.direct.Texts(); strings.Join(got, "") != text || s.fs.Calls(feishutest.Send) != len(got) {
		t.Errorf("%d parts took %d sends, or the text changed", len(got), s.fs.Calls(feishutest.Send))
	}
}

func TestTagsAndImagesStayText(t *testing.T) {
	s := loggedIn(t)
	s.reply("", "<at id=all></at> ![chart](https://example.com/c.png) a < b")
	s.wantTexts(s.direct, "<\u200bat id=all><\u200b/at> [chart](https://example.com/c.png) a < b")
}

func TestImagesBecomeVisibleLinksAndSumsKeepTheirSigns(t *testing.T) {
	s := loggedIn(t)
	const u = "https://example.com/c.png"
	s.reply("", "**结论：**龙井 3*450 + 2*680 ![]("+u+") ![Figure [1]]("+u+") Wow!![c]("+u+") ![d](my file.png)")
	s.wantTexts(s.direct, `**结论**：龙井 3\*450 + 2\*680 [`+u+"]("+u+") [Figure [1]]("+u+") Wow! [c]("+u+
		") !\u200b[d](my file.png)")
}

func TestApprovalButtons(t *testing.T) {
	s := loggedIn(t)
	const approve = "@{approval:ap_1} approve"
	prompt := protocol.ChatMessage{
		ID:   "m",
		Text: "Run this?\n\n```sh\necho '<at id=all>' ![a](b)  \\\n\t\"x\"\n```\n\n`" + approve + "`",
		Actions: []protocol.Action{
			{Label: "Approve", Text: approve},
			{Label: "Reject", Text: "@{approval:ap_1} reject"},
		},
	}
	s.host.MustSend("", prompt, protocol.ChatAccepted)
	s.wantTexts(s.direct, prompt.Text)
	s.restart()
	card := s.direct.Sent()[0].ID
	s.direct.Press("mallory", card, "Reject") // as from a forwarded card
	if toast := s.direct.Press(owner, card, "Approve"); !strings.Contains(toast, "Sent") {
		t.Errorf("the toast is %q", toast)
	}
	if m := s.host.Expect(approve); m.Key != "" || !m.Sender.Owner || m.Indirect {
		t.Errorf("the press arrived as %+v", m)
	}

	ops := s.app.Group("ops")
	ops.Mention(owner, "hi")
	key := s.host.Expect("hi").Key
	prompt.ID = "in a group"
	s.host.MustSend(key, prompt, protocol.ChatAccepted)
	ops.Press("bob", ops.Sent()[0].ID, "Approve")
	if m := s.host.Expect(approve); m.Key != key || m.Sender.Owner {
		t.Errorf("a member's press arrived as %+v from %+v", m, m.Sender)
	}
}

func TestAnAnswerToARecalledMessageGoesToTheChatOnce(t *testing.T) {
	s := loggedIn(t)
	ops := s.app.Group("ops")
	s.app.Recall(ops.Mention(owner, "hi"))
	key := s.host.Expect("hi").Key
	s.fs.Fail(feishutest.Send, feishutest.Fault{Code: 230011}, feishutest.Fault{After: true, Drop: true})
	s.reply(key, "hello")
	s.wantTexts(ops, "hello")

	ops.RemoveBot()
	ack := s.host.Send(key, protocol.ChatMessage{ID: "m", Text: "x"})
	if ack.Retryable || !strings.Contains(ack.Message, "no longer in") {
		t.Errorf("after the bot's removal: %+v", ack)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	s := loggedIn(t)
	s.fs.Fail(feishutest.Send, feishutest.Fault{Code: 99991400, Status: 429, Reset: 1},
		feishutest.Fault{Code: 230020}, feishutest.Fault{Status: 502})
	s.reply("", "**once**")
	s.wantTexts(s.direct, "**once**")
}

func TestTheDefaultPaceKeepsToFeishusLimits(t *testing.T) {
	t.Parallel()
	fs := feishutest.Start(t)
	fs.Set(func(r *feishutest.Rules) { r.SendsPerSecond = 5 })
	config := strings.Replace(fs.Config(), "pace_percent: 0", "", 1)
	s := &scene{T: t, fs: fs, host: imtest.NewHost(t, connectortest.Start(t, api.Definition(version, skill), config))}
	s.login()
	for range 8 {
		s.reply("", "x")
	}
	if n := fs.Calls(feishutest.Send); n != 8 {
		t.Errorf("8 messages took %d sends", n)
	}
}

func TestFinalRefusalsNameTheirCause(t *testing.T) {
	s := loggedIn(t)
	s.fs.Set(func(r *feishutest.Rules) { r.Audit = "@example.com" })
	ack := s.host.Send("", protocol.ChatMessage{ID: "a", Text: "bob@example.com"})
	if ack.Retryable || !strings.Contains(ack.Message, "audit") {
		t.Errorf("the audit gave %+v", ack)
	}
	s.fs.Set(func(r *feishutest.Rules) { r.QuotaSpent = true })
	if ack := s.host.Send("", protocol.ChatMessage{ID: "b", Text: "x"}); ack.Retryable ||
		!strings.Contains(s.host.AwaitStatus(protocol.StatusDegraded), "monthly quota") {
		t.Errorf("the quota gave %+v", ack)
	}
}

func TestEachKindOfFile(t *testing.T) {
	s := loggedIn(t)
	m := protocol.ChatMessage{
		ID: "m",
		Files: []protocol.File{
			s.host.Upload("a.png", "image/png", png),
			s.host.Upload("b.png", "image/png", []byte("no image")),
			s.host.Upload("c.mp4", "video/mp4", png),
			s.host.Upload("d.opus", "audio/ogg", png),
			s.host.Upload("e.mp3", "audio/mpeg", png),
			s.host.Upload("big.png", "image/png", append(bytes.Clone(png), make([]byte, 10<<20)...)),
		},
	}
	s.app.WaitConnected()
	s.app.RevokeTokens() // so the first upload is sent twice
	s.host.MustSend("", m, protocol.ChatAccepted)
	for i, want := range []string{"image", "file", "media", "audio", "file", "file"} {
		if got := s.direct.Sent()[i]; got.Type != want || int64(len(got.Data)) != m.Files[i].Size {
			t.Errorf("%s went as %s with %d bytes", m.Files[i].Name, got.Type, len(got.Data))
		}
	}
	ack := s.host.Send("", protocol.ChatMessage{
		ID:    "big",
		Files: []protocol.File{s.host.Upload("big.bin", "", make([]byte, 30<<20+1))},
	})
	if ack.Retryable || !strings.Contains(ack.Message, "30 MB") {
		t.Errorf("a big file gave %+v", ack)
	}
}
