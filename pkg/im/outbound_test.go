package im_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// parts returns a reply that splits into n parts, and those parts.
func parts(n int) (protocol.ChatMessage, []string) {
	var texts []string
	for i := range n {
		texts = append(texts, strings.Repeat(fmt.Sprint(i), 900))
	}
	return protocol.ChatMessage{ID: "reply", Text: strings.Join(texts, "\n\n")}, texts
}

func (b *board) failSends(err error) {
	b.fail(func(call string, _ platform.Part) error { return map[string]error{"send": err}[call] })
}

func TestABudgetHoldsAReplyAcrossARestart(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	b.fail(func(call string, _ platform.Part) error {
		if call != "send" {
			return nil
		}
		return read(b, &b.env).Store.Update(func(tx platform.Tx) error {
			var left int
			if _, err := tx.Get("budget", &left); err != nil || left == 0 {
				return platform.Errorf(platform.Held, "write to the bot first")
			}
			return tx.Put("budget", left-1)
		})
	})
	renew := func(text string) {
		b.push(platform.Update{Message: said(text), Stored: func(tx platform.Tx) error { return tx.Put("budget", 2) }})
		h.Expect(text)
		h.AwaitInbox(0)
	}
	m, texts := parts(3)
	renew("first")
	if ack := h.Send("", m); !ack.Held() {
		t.Fatalf("got %+v", ack)
	}
	h.Connector.Restart()
	h.Connect(h.Connector)
	contains(t, h.AwaitStatus(protocol.StatusDegraded), "held: write to the bot first")
	b.Repeat()
	connectortest.Eventually(t, "the repeat", func() bool { return len(read(b, &b.queue)) == 0 })
	_, err := h.Call(t.Context(), "board_message_send", `{"text":"x"}`)
	if protocol.CodeOf(err) != protocol.CodeContextExpired {
		t.Errorf("after a repeated message, which renews nothing, the tool got %v", err)
	}
	b.awaitTexts(t, texts[:2]...)
	renew("second")
	h.AwaitStatus(protocol.StatusConnected)
	h.MustSend("", m, protocol.ChatAccepted)
	b.awaitTexts(t, texts...)
}

func TestUnconfirmedIsNeverSentAgain(t *testing.T) {
	b := newBoard()
	b.unconfirmed = true
	h := b.host(t)
	for _, status := range []string{protocol.ChatAccepted, protocol.ChatDuplicate} {
		if ack := h.Send("", protocol.ChatMessage{ID: "r", Text: "x"}); ack.Status != status || !ack.Unconfirmed {
			t.Errorf("got %+v, want %s and unconfirmed", ack, status)
		}
	}
	contains(t, string(h.MustCall("board_message_send", `{"text":"y"}`, nil)), `"unconfirmed"`)
}

func TestFailuresOfASend(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	m, texts := parts(2)
	for _, c := range []struct {
		err       error
		retryable bool
		tool      protocol.Code
	}{
		{errors.New("timed out"), true, protocol.CodeOutcomeUnknown},
		{platform.Errorf(platform.Throttled, "slow down"), true, protocol.CodeBusy},
		{platform.Errorf(platform.Refused, "no"), false, protocol.CodeToolFailed},
		{platform.Errorf(platform.BadMarkup, "no markup helps"), false, protocol.CodeToolFailed},
	} {
		b.failSends(c.err)
		ack := h.Send("", m)
		_, err := h.Call(t.Context(), "board_message_send", `{"text":"x"}`)
		if contains(t, ack.Message, c.err.Error()); ack.Status != protocol.ChatRejected ||
			ack.Retryable != c.retryable || protocol.CodeOf(err) != c.tool {
			t.Errorf("%v: the reply got %+v, and the tool %s", c.err, ack, protocol.CodeOf(err))
		}
	}
	b.fail(nil)
	h.MustSend("", m, protocol.ChatAccepted)
	b.awaitTexts(t, texts...)

	b.failSends(&platform.Error{Kind: platform.Throttled, Reason: "later", RetryAfter: time.Hour})
	h.Send("", protocol.ChatMessage{ID: "a", Text: "a"})
	b.fail(nil)
	if ack := h.Send("", protocol.ChatMessage{ID: "b", Text: "b"}); !ack.Retryable || len(b.Texts()) != 2 {
		t.Errorf("within an hour's retry-after, a reply got %+v", ack)
	}
}

func TestBadRepliesAreRefusedForGood(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	for conversation, messages := range map[string][]protocol.ChatMessage{
		"conv_unknown": {{Text: "x"}},
		"": {{Text: " \n"}, {Text: strings.Repeat("x", 1<<20+1)},
			{Text: "x", Files: []protocol.File{{Ref: "file_gone"}}}, {Text: "x", Actions: []protocol.Action{{}}}},
	} {
		for _, m := range messages {
			m.ID = "r"
			ack := h.Send(conversation, m)
			if ack.Status != protocol.ChatRejected || ack.Retryable || ack.Message == "" || len(b.Texts()) > 0 {
				t.Errorf("%.80v got %+v", m, ack)
			}
		}
	}
}

func TestARefusedFileCostsOnlyItself(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	b.fail(func(_ string, p platform.Part) error {
		return map[int]error{1: platform.Errorf(platform.Refused, "too big")}[p.Left]
	})
	m := protocol.ChatMessage{
		ID:    "r",
		Text:  "two files",
		Files: []protocol.File{h.Upload("a.txt", "", []byte("a")), h.Upload("b.txt", "", []byte("b"))},
	}
	contains(t, h.Send("", m).Message, "a.txt was not sent: too big")
	b.awaitTexts(t, "two files", "Could not send `a.txt`: too big\n无法发送 `a.txt`：too big")
	b.fail(nil)
	h.MustSend("", m, protocol.ChatAccepted)
	if files := b.Files(); len(files) != 2 || files[0].Name != "b.txt" {
		t.Errorf("the chat has %+v", files)
	}
}

func TestConcurrentRepeatsSendOnce(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	var sends atomic.Int32
	b.OnSend(func() { sends.Add(1) })
	m, _ := parts(3)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { _, _ = h.Link.SendChat(t.Context(), h.ID, "", m) })
	}
	all.Wait()
	if sends.Load() != 3 || h.Metric(`xagent_chat_outbound_total{outcome="duplicate"}`) != 7 {
		t.Errorf("3 parts took %d sends", sends.Load())
	}
}

func TestAReminderGoesOnce(t *testing.T) {
	b := newBoard()
	b.due = "please reply"
	b.host(t)
	b.awaitTexts(t, "please reply")
}

func TestTypingFollowsActivity(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	for _, status := range []string{
		protocol.ActivityThinking, protocol.ActivityIdle, protocol.ActivityTool, protocol.ActivityIdle,
	} {
		if err := h.Link.SendActivity(h.ID, "", protocol.ChatActivity{Status: status}); err != nil {
			t.Fatal(err)
		}
		connectortest.Eventually(t, status, func() bool {
			return read(b, &b.typing) == (status != protocol.ActivityIdle)
		})
	}
}

func delta(t *testing.T, h *imtest.Host, id string, sequence int, text string) {
	t.Helper()
	if err := h.Link.SendDelta(h.ID, "", protocol.ChatDelta{ID: id, Sequence: sequence, Text: text}); err != nil {
		t.Fatal(err)
	}
}

func TestDeltasAreCoalescedAndTheFinalReplacesThem(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	release := make(chan struct{})
	b.fail(func(call string, _ platform.Part) error {
		if call == "preview" {
			<-release
		}
		return nil
	})
	for i := range 100 {
		delta(t, h, "reply", i+1, "x")
		delta(t, h, "reply", i+1, "a repeat")
	}
	h.Descriptor() // answered after the deltas were taken
	close(release)
	b.awaitTexts(t, strings.Repeat("x", 100))
	if n := len(read(b, &b.drafts)); n > 2 {
		t.Errorf("100 deltas made %d previews", n)
	}
	e := read(b, &b.engine)
	send := func(id string, sequence int) error {
		return e.Delta(e.Holders(func(platform.Seat) bool { return true })[0],
			"", protocol.ChatDelta{ID: id, Sequence: sequence, Text: "late"})
	}
	contains(t, fmt.Sprint(send("reply", 102), send("other", 2)), "the next is 101", "the next is 1;")
	m, texts := parts(2)
	h.MustSend("", m, protocol.ChatAccepted)
	if err := errors.Join(send("reply", 1), e.Delta(tool.Binding{}, "", protocol.ChatDelta{})); err != nil {
		t.Errorf("a late delta got %v", err)
	}
	h.MustSend("", protocol.ChatMessage{ID: "next", Text: "next"}, protocol.ChatAccepted)
	b.awaitTexts(t, append(texts, "next")...)
}

func TestAPreviewOutlivesARestart(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	delta(t, h, "reply", 1, "half")
	b.awaitTexts(t, "half")
	delta(t, h, "abandoned", 1, "abandoned")
	b.awaitTexts(t, "half", "abandoned")
	h.Connector.Restart()
	h.Connect(h.Connector)
	h.MustSend("", protocol.ChatMessage{ID: "reply", Text: "whole"}, protocol.ChatAccepted)
	b.awaitTexts(t, "whole", "abandoned")
	drafts := read(b, &b.drafts)
	if final := drafts[len(drafts)-1]; final.Key != drafts[0].Key || final.Sequence < drafts[0].Sequence+10 {
		t.Errorf("the calls about the previews were %+v", drafts)
	}
	h.Connector.Stop()
	b.previewLife = 50 * time.Millisecond
	h.Connector.Restart()
	b.awaitTexts(t, "whole")
}

func TestAPreviewThatCannotBeReplacedIsWithdrawn(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	delta(t, h, "reply", 1, "half")
	b.awaitTexts(t, "half")
	b.fail(func(_ string, p platform.Part) error {
		return map[bool]error{true: platform.Errorf(platform.Refused, "closed")}[p.Replaces != nil]
	})
	h.MustSend("", protocol.ChatMessage{ID: "reply", Text: "whole"}, protocol.ChatAccepted)
	if texts := b.Texts(); !slices.Equal(texts, []string{"whole"}) {
		t.Errorf("the chat has %q", texts)
	}
}
