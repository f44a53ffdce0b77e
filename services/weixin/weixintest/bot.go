package weixintest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// Bot is one binding: a bot, and its chat with the user who scanned.
type Bot struct {
	ID, UserID, Token string

	s              *Server
	regional, dead bool
	inbound        []object
	handedOut      int // how many of inbound a poll has returned
	confirmed      int // how many of them a later cursor has shown to be received
	poller         int
	texts          map[uint64]string

	contextToken      string
	wroteAt, lastSend time.Time
	spent             int
	blocked           bool
	sent              []Message
	refused           int
	clientIDs         map[string]uint64
	ticket            string
	typing            bool
}

// Kinds of Message and of media.
const (
	Text  = "text"
	Image = "image"
	Voice = "voice"
	File  = "file"
	Video = "video"
)

// Message is what the phone shows for one send.
type Message struct {
	ID       uint64
	ClientID string
	Kind     string
	Text     string
	FileName string
	// Data is the decrypted file.
	Data []byte
	// Broken says why the phone shows a grey box in place of the media.
	Broken string
}

// Say sends the bot a text from the user, and returns the message's id.
func (b *Bot) Say(text string) uint64 { return b.Post(textItem(text)) }

// Quote sends a text that quotes an earlier message of either side.
func (b *Bot) Quote(id uint64, text string) uint64 {
	item := textItem(text)
	b.s.change(func() {
		quoted := object{"type": 0, "msg_id": strconv.FormatUint(id, 10)}
		if b.s.rules.InlineQuotes {
			quoted = textItem(b.texts[id])
		}
		item["ref_msg"] = object{"message_item": quoted}
	})
	return b.Post(item)
}

func textItem(text string) object { return object{"type": 1, "text_item": object{"text": text}} }

// Post sends a message with these items, as they appear in item_list. Like every message
// of the user, it opens a new window with a full quota.
func (b *Bot) Post(items ...map[string]any) (id uint64) {
	s := b.s
	s.change(func() {
		id = s.id()
		token := opaque()
		now := s.now()
		if now.After(b.wroteAt) {
			b.contextToken = token
			b.wroteAt = now
			b.spent = 0
			b.blocked = false
		}
		for _, item := range items {
			item["msg_id"] = fmt.Sprintf("v1:%d", s.id())
			if t, ok := item["text_item"].(object); ok {
				b.texts[id], _ = t["text"].(string)
			}
		}
		b.inbound = append(b.inbound, object{
			"seq":            len(b.inbound) + 1,
			"message_id":     id,
			"from_user_id":   b.UserID,
			"to_user_id":     b.ID,
			"create_time_ms": now.UnixMilli(),
			"message_type":   1,
			"message_state":  2,
			"context_token":  token,
			"item_list":      items,
		})
	})
	return id
}

// Repeat delivers an earlier message again, which renews nothing. The edits may change
// its fields, to make a repeat without an id or a message from a stranger.
func (b *Bot) Repeat(id uint64, edits ...func(message map[string]any)) {
	b.s.change(func() {
		m := maps.Clone(b.inbound[slices.IndexFunc(b.inbound, func(m object) bool { return m["message_id"] == id })])
		for _, edit := range edits {
			edit(m)
		}
		b.inbound = append(b.inbound, m)
	})
}

// Revoke kills the bot's token, as binding elsewhere does.
func (b *Bot) Revoke() { b.s.change(func() { b.dead = true }) }

// Restore makes a revoked token work again.
func (b *Bot) Restore() { b.s.change(func() { b.dead = false }) }

// Sent returns what the phone has received, in order.
func (b *Bot) Sent() []Message {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	return slices.Clone(b.sent)
}

// Texts returns the texts among Sent.
func (b *Bot) Texts() (texts []string) {
	for _, m := range b.Sent() {
		if m.Kind == Text {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Secrets lists the bot's token and every context_token so far.
func (b *Bot) Secrets() []string {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	secrets := []string{b.Token}
	for _, m := range b.inbound {
		if token, _ := m["context_token"].(string); token != "" {
			secrets = append(secrets, token)
		}
	}
	return secrets
}

// WaitSent waits until the phone has received n messages in all, and returns all that it has.
func (b *Bot) WaitSent(n int) []Message {
	b.s.t.Helper()
	b.s.wait(fmt.Sprintf("%d messages from the bot", n), func() bool { return len(b.sent) >= n })
	return b.Sent()
}

// WaitText waits for a message that contains text, and returns the first.
func (b *Bot) WaitText(text string) Message {
	b.s.t.Helper()
	has := func(m Message) bool { return strings.Contains(m.Text, text) }
	b.s.wait(fmt.Sprintf("the bot to send %q", text), func() bool { return slices.ContainsFunc(b.sent, has) })
	sent := b.Sent()
	return sent[slices.IndexFunc(sent, has)]
}

// WaitReceived waits until the client has come back with a cursor past every message so far.
func (b *Bot) WaitReceived() {
	b.s.t.Helper()
	b.s.wait("the client to poll past the last message", func() bool { return b.confirmed == len(b.inbound) })
}

// Refused counts the sends that the window, the quota, the length or a burst has stopped.
func (b *Bot) Refused() int {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	return b.refused
}

// Typing reports whether the phone shows the bot as typing.
func (b *Bot) Typing() bool {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	return b.typing
}

func (b *Bot) getUpdates(c *call) object {
	s := b.s
	var r struct {
		Cursor *string `json:"get_updates_buf"`
	}
	if !c.decode(&r) || r.Cursor == nil {
		return invalid()
	}
	from := 0
	if *r.Cursor != "" {
		raw, _ := base64.StdEncoding.DecodeString(*r.Cursor)
		number, ours := strings.CutPrefix(string(raw), b.ID+":")
		from, _ = strconv.Atoi(number)
		if !ours || from > len(b.inbound) {
			// Another bot's cursor is not refused: the client just stays deaf.
			s.await(c.Context().Done(), s.rules.PollHold, func() bool { return false })
			return object{}
		}
	}
	b.confirmed = max(b.confirmed, from)
	if !s.rules.ReplayCursor {
		from = b.handedOut
	}
	b.poller++
	poller := b.poller
	s.notify()
	s.await(c.Context().Done(), s.rules.PollHold, func() bool {
		return s.down || b.dead || b.poller != poller || len(b.inbound) > from
	})
	if b.dead {
		return sessionTimeout()
	}
	answer := object{"longpolling_timeout_ms": s.rules.PollHold.Milliseconds()}
	if b.poller != poller || c.Context().Err() != nil || len(b.inbound) == from {
		return answer
	}
	var batch []object
	for _, m := range b.inbound[from:] {
		if id, ok := m["message_id"].(uint64); ok && s.rules.StringIDs {
			m = maps.Clone(m)
			m["message_id"] = strconv.FormatUint(id, 10)
		}
		batch = append(batch, m)
	}
	b.handedOut = len(b.inbound)
	answer["msgs"] = batch
	answer["get_updates_buf"] = base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%d", b.ID, b.handedOut))
	return answer
}

func (b *Bot) sendMessage(c *call) object {
	s := b.s
	var r struct {
		Msg struct {
			From     *string    `json:"from_user_id"`
			To       string     `json:"to_user_id"`
			ClientID string     `json:"client_id"`
			Type     int        `json:"message_type"`
			State    int        `json:"message_state"`
			Token    string     `json:"context_token"`
			Items    []sentItem `json:"item_list"`
		} `json:"msg"`
	}
	m := &r.Msg
	if !c.decode(&r) || m.From == nil || *m.From != "" || m.To != b.UserID ||
		m.ClientID == "" || m.Type != 2 || m.State != 2 || len(m.Items) != 1 {
		return invalid()
	}
	if id, seen := b.clientIDs[m.ClientID]; seen && s.rules.DedupeClientID {
		return object{"message_id": id}
	}
	shown, ok := s.show(m.Items[0])
	if !ok {
		return invalid()
	}
	b.blocked = b.blocked || (s.rules.MinGap > 0 && s.now().Sub(b.lastSend) < s.rules.MinGap)
	b.lastSend = s.now()
	if answer := b.refuse(m.Token, shown.Text); answer != nil {
		b.refused++
		return answer
	}
	b.spent++
	shown.ID = s.id()
	shown.ClientID = m.ClientID
	b.clientIDs[m.ClientID] = shown.ID
	b.texts[shown.ID] = shown.Text
	if shown.Kind != Voice { // accepted, and never shown
		b.sent = append(b.sent, shown)
	}
	return object{"message_id": shown.ID}
}

func (b *Bot) refuse(token, text string) object {
	rules := b.s.rules
	known := slices.ContainsFunc(b.inbound, func(m object) bool { return m["context_token"] == token })
	switch {
	case b.blocked, len(utf16.Encode([]rune(text))) > rules.MaxChars:
	case token == "" && rules.AllowNoToken:
		return nil
	case !known:
	case b.spent < rules.Quota && b.s.now().Sub(b.wroteAt) < rules.Window:
		return nil
	case rules.Expiry == ExpirySessionTimeout:
		return sessionTimeout()
	case rules.Expiry == ExpirySilent:
		return object{"ret": 0}
	}
	return refusal(-2, "prepare failed")
}

type typingRequest struct {
	User   string `json:"ilink_user_id"`
	Ticket string `json:"typing_ticket"`
	Status int    `json:"status"`
}

func (b *Bot) getConfig(c *call) object {
	var r typingRequest
	switch {
	case !c.decode(&r) || r.User != b.UserID:
		return refusal(-2, "ilink_user_id required")
	case b.contextToken == "":
		return refusal(-4, "GetTypingTicket rpc failed")
	}
	return object{"typing_ticket": b.ticket}
}

func (b *Bot) sendTyping(c *call) object {
	var r typingRequest
	switch {
	case !c.decode(&r) || r.User != b.UserID:
		return refusal(-2, "ilink_user_id required")
	case r.Ticket != b.ticket || (r.Status != 1 && r.Status != 2):
		return invalid()
	}
	b.typing = r.Status == 1
	if b.s.rules.TypingSpends {
		b.spent++
	}
	return object{}
}
