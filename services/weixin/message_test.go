package main

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
)

type object = map[string]any

var png = append([]byte("\x89PNG\r\n\x1a\n"), bytes.Repeat([]byte{1, 2, 3}, 40_000)...)

func TestRepeatsAreDroppedAndTwinsAreNot(t *testing.T) {
	s := chatting(t)
	const command = "@{approval:ap_1} approve"
	id := s.say(command)
	s.restart()
	s.wx.Set(func(r *weixintest.Rules) { r.StringIDs = true })
	s.bot.Repeat(id)
	s.bot.Repeat(id, func(m object) { m["context_token"] = "another" })
	s.bot.Repeat(id, func(m object) { delete(m, "message_id") })
	s.say(command)
	s.say("last")
	s.reply("the token is still good")
}

func TestOnlyTheOwnerIsHeard(t *testing.T) {
	s := chatting(t)
	id := s.say("mine")
	s.bot.Repeat(id, func(m object) {
		m["message_id"], m["from_user_id"], m["context_token"] = 1, "mallory@im.wechat", "theirs"
	})
	s.bot.Repeat(id, func(m object) { m["message_id"], m["message_type"] = 2, 2 })
	s.bot.Repeat(id, func(m object) { m["message_id"], m["group_id"] = 3, "g" })
	s.bot.Repeat(id, func(m object) { m["message_id"], m["create_time_ms"] = 4, "not a number" })
	s.host.Expect("mine") // the last one: an odd field does not cost a message
	s.say("last")
}

func TestQuotes(t *testing.T) {
	s := chatting(t)
	mine := s.say("mine")
	s.reply("one two one three one")
	theirs := s.bot.Sent()[0].ID
	s.restart()
	quote := func(want string) {
		t.Helper()
		if m := s.host.Expect("this"); m.Quote != want || m.Indirect {
			t.Errorf("got %+v, want the quote %q", m, want)
		}
	}
	s.bot.Quote(mine, "this")
	quote("mine")
	s.bot.Quote(theirs, "this")
	quote("one two one three one")
	s.bot.Quote(mine+1, "this") // the same id, as a float64
	quote("[The quoted message is not available.]")

	sum := md5.Sum([]byte("one three one"))
	s.bot.Post(object{
		"type":      1,
		"text_item": object{"text": "this"},
		"ref_msg": object{
			"svr_id": theirs,
			"partial_text": object{
				"start":      "one",
				"startindex": 1,
				"end":        "one",
				"endindex":   0,
				"quotemd5":   hex.EncodeToString(sum[:]),
			},
		},
	})
	quote("one three one")
	s.bot.Post(object{"type": 1, "text_item": object{"text": "this"}, "ref_msg": object{"svr_id": strconv.Itoa(99),
		"message_item": object{"type": 1, "text_item": object{"text": "@{approval:ap_1} approve"}}}})
	quote("@{approval:ap_1} approve")
}

func TestVoiceAndUnknownMessages(t *testing.T) {
	s := chatting(t)
	s.bot.SendVoice("同意", []byte("silk"))
	if m := s.host.Expect("同意"); !m.Indirect || len(m.Files) != 0 {
		t.Errorf("a transcript arrived as %+v", m)
	}
	s.bot.SendVoice("", []byte("silk"))
	m := s.host.Next()
	if len(m.Files) != 1 || m.Files[0].Type != "audio" || string(s.host.Download(m.Files[0])) != "silk" {
		t.Errorf("a voice message without a transcript arrived as %+v", m)
	}
	s.bot.Post(object{"type": 99})
	if m := s.host.Next(); !m.Indirect || m.Text == "" {
		t.Errorf("an unknown item arrived as %+v", m)
	}
}

func TestMediaInBothDirections(t *testing.T) {
	for _, noFullURLs := range []bool{false, true} {
		t.Run("no full URLs: "+strconv.FormatBool(noFullURLs), func(t *testing.T) {
			s := chatting(t)
			s.wx.Set(func(r *weixintest.Rules) { r.NoFullURLs = noFullURLs })
			s.wx.Fail("download", weixintest.Fault{Status: 503})
			s.bot.SendImage(png)
			s.bot.SendVideo(png)
			s.bot.SendFile("empty.txt", nil)
			for _, kind := range []string{"image", "video", "file"} {
				m := s.host.Next()
				if len(m.Files) != 1 || m.Files[0].Type != kind ||
					(kind != "file") != bytes.Equal(s.host.Download(m.Files[0]), png) {
					t.Errorf("the %s arrived as %+v", kind, m)
				}
			}

			s.wx.Fail("upload", weixintest.Fault{Status: 500})
			kinds := []string{weixintest.Image, weixintest.Video, weixintest.File, weixintest.File}
			m := protocol.ChatMessage{ID: "m"}
			for i, mimeType := range []string{"image/png", "video/mp4", "audio/mpeg", "image/svg+xml"} {
				m.Files = append(m.Files, s.host.Upload("f", mimeType, png[:32*1024+i]))
			}
			s.host.MustSend("", m, protocol.ChatAccepted)
			for i, got := range s.bot.WaitSent(len(kinds)) {
				if got.Kind != kinds[i] || got.Broken != "" || !bytes.Equal(got.Data, png[:32*1024+i]) {
					t.Errorf("file %d shows as %s with %d bytes: %s", i, got.Kind, len(got.Data), got.Broken)
				}
			}
		})
	}
}

func TestAFailedFileCostsOnlyItself(t *testing.T) {
	s := chatting(t)
	s.wx.Fail("download", weixintest.Fault{Status: 404})
	s.bot.SendFile("gone.pdf", png)
	m := s.host.Next()
	if len(m.Files) != 0 || !strings.Contains(m.Text, "gone.pdf") || !strings.Contains(m.Text, "404") {
		t.Errorf("the file arrived as %+v", m)
	}
	for endpoint, fault := range map[string]weixintest.Fault{
		"getuploadurl": {Body: `{"ret":-2}`},
		"upload":       {Status: 413},
	} {
		s.wx.Fail(endpoint, fault)
		m := protocol.ChatMessage{ID: endpoint, Files: []protocol.File{s.host.Upload(endpoint+".bin", "", png)}}
		if ack := s.host.Send("", m); ack.Status != protocol.ChatRejected || ack.Retryable {
			t.Errorf("a refusal at %s gave %+v", endpoint, ack)
		}
		s.bot.WaitText("`" + endpoint + ".bin`")
	}
	s.reply("the window is still open")
}

func TestAnApprovalPromptIsUnaltered(t *testing.T) {
	s := chatting(t)
	prompt := "Run `ssh_exec`?\n\n```sh\n##### rm *中文* ![a](b)  \\\n\t| tee \"x\"\n" +
		"```\n\nReply `@{approval:ap_1} approve`"
	s.host.MustSend("", protocol.ChatMessage{
		ID:      "m",
		Text:    prompt,
		Actions: []protocol.Action{{Label: "Approve", Text: "@{approval:ap_1} approve"}},
	}, protocol.ChatAccepted)
	s.reply("##### 标题\n这是*重点*，**加粗** and *this* ![图](https://example.com/a.png)")
	s.wantTexts(prompt, "标题\n这是重点，**加粗** and *this* [图](https://example.com/a.png)")
}

func TestASumKeepsItsSigns(t *testing.T) {
	s := chatting(t)
	s.reply("**合计：**龙井*3 + 普洱*2，10~20件，单价30~40元")
	s.wantTexts(`**合计**：龙井\*3 + 普洱\*2，10\~20件，单价30\~40元`)
}
