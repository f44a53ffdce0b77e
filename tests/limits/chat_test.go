//go:build limits

package limits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// chat is a login to a chat connector, and its user's side of the platform's fake.
type chat struct {
	channel
	// inbox has the messages that the host has accepted.
	inbox   chan protocol.ChatMessage
	say     func(text string)
	sayFile func(content []byte)
	texts   func() []string
	// files lists the sizes of the files that the bot has sent.
	files func() []int
}

// chatHost plays the server for a chat connector, and tries the limits of the chat layer.
type chatHost struct {
	*host
	// away makes the host turn messages down for now.
	away    atomic.Bool
	inboxes sync.Map
	chats   []*chat
}

// startChats logs in 17 users with login, each with a bot of their own, and has each write once.
func startChats(t *testing.T, name, config string, login func(h *host, user string) *chat) *chatHost {
	h := &chatHost{}
	h.host = newHost(t, harness.StartConnector(t, name, config), connectorCap, client.Host{
		OnChat: func(_ context.Context, channelID, _ string, m protocol.ChatMessage) protocol.ChatAck {
			inbox, ok := h.inboxes.Load(channelID)
			if !ok || h.away.Load() {
				return protocol.Reject(m.ID, protocol.Busyf("the host is away"))
			}
			inbox.(chan protocol.ChatMessage) <- m
			return protocol.ChatAck{Status: protocol.ChatAccepted}
		}})
	for i := range 17 {
		c := login(h.host, fmt.Sprint("user", i))
		c.inbox = make(chan protocol.ChatMessage, 20_000)
		h.inboxes.Store(c.id, c.inbox)
		h.chats = append(h.chats, c)
		c.say("hello")
		c.next(t)
	}
	return h
}

func (c *chat) next(t *testing.T) protocol.ChatMessage {
	t.Helper()
	harness.Eventually(t, "a message at the host", func() bool { return len(c.inbox) > 0 })
	return <-c.inbox
}

// reply sends a message once. An ack that does not accept it is an error.
func (c *chat) reply(m protocol.ChatMessage) error {
	if m.ID == "" {
		m.ID = protocol.NewID("msg")
	}
	ack, err := c.link.SendChat(c.ctx, c.id, "", m)
	if err == nil && ack.Status != protocol.ChatAccepted {
		err = fmt.Errorf("%s: %s", ack.Status, ack.Message)
	}
	return err
}

// inTurn gives each of the requests that run at once a chat of its own, since one chat sends one reply at a time.
func (h *chatHost) inTurn(request func(c *chat, size int) error) func(size int) error {
	var n atomic.Int32
	return func(size int) error { return request(h.chats[int(n.Add(1))%len(h.chats)], size) }
}

// tryReplies checks that the parts of a long reply have at most partBytes, and hold all of it.
func (h *chatHost) tryReplies(t *testing.T, partBytes int) {
	h.try(t, "replies of 1 MiB, 50 files and 20 buttons", func(t *testing.T) {
		const words = "1048576 bytes of text, 50 files and 20 actions"
		edge(t, mib, words, h.inTurn(func(c *chat, size int) error {
			before := len(c.texts())
			if err := c.reply(protocol.ChatMessage{Text: strings.Repeat("Z", size)}); err != nil {
				return err
			}
			var total, longest int
			for _, part := range c.texts()[before:] {
				total, longest = total+strings.Count(part, "Z"), max(longest, len(part))
			}
			return errors.Join(expect("the text's size", total, size),
				expect(fmt.Sprint("a part of ", longest, " fits"), longest <= partBytes, true))
		}))
		edge(t, 50, words, h.inTurn(func(c *chat, n int) error {
			before := len(c.files())
			f, err := c.upload(1)
			err = errors.Join(err, c.reply(protocol.ChatMessage{Files: slices.Repeat([]protocol.File{f}, n)}))
			return errors.Join(err, expect("files", len(c.files())-before, n))
		}))
		edge(t, 20, words, h.inTurn(func(c *chat, n int) error {
			return c.reply(protocol.ChatMessage{
				Text:    "Choose",
				Actions: slices.Repeat([]protocol.Action{{Label: "Yes", Text: "yes"}}, n),
			})
		}))
	})
}

func (h *chatHost) tryFilesOut(t *testing.T, limitMiB int, words string) {
	h.try(t, fmt.Sprintf("files of %d MiB to the chat", limitMiB), func(t *testing.T) {
		edge(t, limitMiB*mib, words, h.inTurn(func(c *chat, size int) error {
			f, err := c.upload(size)
			if err != nil {
				return err
			}
			if err := c.reply(protocol.ChatMessage{Files: []protocol.File{f}}); err != nil {
				return err
			}
			return expect("the file is in the chat", slices.Contains(c.files(), size), true)
		}))
	})
}

func (h *chatHost) tryFilesIn(t *testing.T, limitMiB int, words string) {
	h.try(t, fmt.Sprintf("files of %d MiB from the chat", limitMiB), func(t *testing.T) {
		for _, c := range h.chats[:8] {
			c.sayFile(zeros[:limitMiB*mib])
		}
		for _, c := range h.chats[:8] {
			harness.Must(t, oneFile(c.next(t).Files, limitMiB*mib))
		}
		h.chats[0].sayFile(zeros[:limitMiB*mib+1])
		refused(t, errors.New(h.chats[0].next(t).Text), words)
	})
}

// tryDownloads takes a function that has the fake call a hook in each download.
func (h *chatHost) tryDownloads(t *testing.T, onDownload func(hook func())) {
	h.try(t, "a download for each user at once", func(t *testing.T) {
		var begun atomic.Int32
		gate := make(chan struct{})
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		onDownload(func() {
			begun.Add(1)
			<-gate
		})
		for _, c := range h.chats {
			c.sayFile(zeros[:mib])
		}
		harness.Eventually(t, "17 downloads", func() bool { return h.waiting(t) == 17 && begun.Load() == 17 })
		open()
		for _, c := range h.chats {
			harness.Must(t, oneFile(c.next(t).Files, mib))
		}
	})
}

func (h *chatHost) tryInboundText(t *testing.T) {
	h.try(t, "inbound texts of 256 KiB", func(t *testing.T) {
		c := h.chats[0]
		c.say(letters(256 * kib))
		c.say(letters(256*kib + 1))
		harness.Must(t, errors.Join(expect("the text", c.next(t).Text, letters(256*kib)),
			expect("the cut text", c.next(t).Text, letters(256*kib)+"…")))
	})
}

// waiting is the number of messages in the connector's inboxes.
func (h *chatHost) waiting(t *testing.T) int {
	return metric(t, h.Process, "xagent_chat_inbox_messages")
}

// tryInbox has the first user write 10,001 messages of this size while the host is away.
func (h *chatHost) tryInbox(t *testing.T, size int) {
	h.try(t, fmt.Sprintf("an inbox of 10,000 messages of %d KiB", size/kib), func(t *testing.T) {
		c, text := h.chats[0], func(i int) string { return padded(fmt.Sprint(i, "…"), size) }
		harness.Eventually(t, "an empty inbox", func() bool { return h.waiting(t) == 0 })
		h.away.Store(true)
		// A hundred at a time, which is what a poll of Telegram returns at most.
		for i := range 10_000 {
			c.say(text(i))
			if i%100 == 99 {
				harness.Eventually(t, "the messages to be stored", func() bool { return h.waiting(t) == i+1 })
			}
		}
		c.say(text(10_000))
		d, err := h.link.Descriptor(h.ctx, c.id)
		harness.Must(t, err)
		refused(t, errors.New(d.Connection.Reason), "the inbox is full")
		harness.Must(t, expect("stored messages", h.waiting(t), 10_000))
		h.away.Store(false)
		for i := range 10_001 {
			harness.Must(t, expect("the next message", c.next(t).Text, text(i)))
		}
	})
}

// tryPreviews takes a function that returns the texts of the first chat's previews.
func (h *chatHost) tryPreviews(t *testing.T, previews func() []string) {
	h.try(t, "16 previews", func(t *testing.T) {
		c := h.chats[0]
		begin := func(i int) {
			harness.Must(t, h.link.SendDelta(c.id, "", protocol.ChatDelta{
				ID:       fmt.Sprint("preview", i),
				Sequence: 1,
				Text:     fmt.Sprint("Draft ", i, " of many"),
			}))
		}
		shown := func(i int) bool { return slices.Contains(previews(), fmt.Sprint("Draft ", i, " of many")) }
		for i := 1; i <= 17; i++ {
			begin(i)
		}
		for i := 1; i <= 16; i++ {
			harness.Eventually(t, "a preview", func() bool { return shown(i) })
		}
		for i := 1; i <= 17; i++ {
			harness.Must(t, errors.Join(expect("the 17th is shown", shown(17), false),
				c.reply(protocol.ChatMessage{ID: fmt.Sprint("preview", i), Text: "Final"})))
		}
	})
}
