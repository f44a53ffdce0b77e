package im

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/state"
)

const (
	// ackTimeout allows for the host's download of a message's files.
	ackTimeout = 5 * time.Minute
	// fetchAttempts bounds how long a download or a look-up holds up its conversation.
	fetchAttempts = 3
	// An album's items are among the next albumWindow entries of its conversation.
	albumWindow = 100
	// maxTextBytes keeps a text and a quote inside a packet, however they are escaped.
	maxTextBytes = 256 << 10
)

// entry is a message in the inbox.
type entry struct {
	Message  platform.Message `json:"message"`
	Received time.Time        `json:"received"`
	// Ready is what the host is sent. It is stored if making it again might give something else.
	Ready *protocol.ChatMessage `json:"ready,omitempty"`
}

// arrived makes sure that one goroutine is taking the conversation's messages to the host.
func (l *login) arrived(conversation string, n int) {
	l.count(n)
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.enter(conversation)
	if c.more = true; c.forwarding {
		l.leave(c)
		return
	}
	c.forwarding = true
	l.e.spawn(func() {
		for more := true; more; {
			l.locked(func() { c.more = false })
			l.drain(conversation)
			l.locked(func() {
				if more = c.more && l.ctx.Err() == nil; !more {
					c.forwarding = false
					l.leave(c)
				}
			})
		}
	})
}

func (l *login) drain(conversation string) {
	for failures := 0; l.ctx.Err() == nil; {
		empty, err := l.forwardNext(conversation)
		switch {
		case empty:
			return
		case err == nil:
			failures = 0
		case l.ctx.Err() == nil:
			if failures++; failures == offlineAfter {
				l.e.warn("the host has not taken a message; it will be sent again", err)
			}
			sleep(l.ctx, l.e.Settings.backoff(failures)/4)
		}
	}
}

// entries reads the first n entries of a conversation.
func (l *login) entries(tx *state.Tx, conversation string, n int) (keys []string, entries []entry, err error) {
	err = state.Scan(tx, inboxBucket, l.key+"/"+conversation+"/", func(key string, en entry) bool {
		keys, entries = append(keys, key), append(entries, en)
		return len(keys) < n
	})
	return keys, entries, err
}

// forwardNext takes the conversation's oldest message one step further.
func (l *login) forwardNext(conversation string) (empty bool, err error) {
	var keys []string
	var entries []entry
	err = l.e.rt.State.View(func(tx *state.Tx) (err error) {
		keys, entries, err = l.entries(tx, conversation, 1)
		return err
	})
	if err != nil || len(keys) == 0 {
		return err == nil, err
	}
	key, en := keys[0], entries[0]
	deadline := en.Received.Add(l.e.giveUp)
	switch {
	case en.Message.Album != "":
		return false, l.mergeAlbum(conversation)
	case time.Now().After(deadline):
		// One notice covers an hour's messages, so that an outage does not end in a flood.
		l.notify(conversation, "expired/"+en.Received.UTC().Format("2006010215"), l.e.Settings.Phrase(
			"xAgent could not be reached for 24 hours, so what you wrote then was not delivered. Please send it again.",
			"xAgent 已连续 24 小时无法连接，你当时发送的消息未能送达，请重新发送。"))
		return false, l.finish(key, en, "expired")
	case en.Ready == nil:
		if err := l.prepare(conversation, key, &en); err != nil {
			return false, err
		}
	}
	if en.Ready.Text == "" && len(en.Ready.Files) == 0 {
		return false, l.finish(key, en, "dropped")
	}
	ctx, cancel := context.WithTimeout(l.ctx, min(ackTimeout, time.Until(deadline)))
	defer cancel()
	ack, err := l.e.rt.SendChat(ctx, l.binding.ChannelID, conversation, *en.Ready)
	switch {
	case err != nil:
		return false, err
	case ack.Status == protocol.ChatAccepted || ack.Status == protocol.ChatDuplicate:
		return false, l.finish(key, en, "delivered")
	case ack.Retryable || ack.Status != protocol.ChatRejected:
		return false, fmt.Errorf("the host answered %.40s (%.40s)", ack.Status, ack.Code)
	}
	reason := clip(cmp.Or(ack.Message, string(ack.Code)), 500)
	l.notify(conversation, "rejected/"+en.Ready.ID, l.e.Settings.Phrase("xAgent did not accept your message: "+reason, "xAgent 未接收你的消息："+reason))
	return false, l.finish(key, en, "rejected")
}

func (l *login) finish(key string, en entry, outcome string) error {
	if err := l.commit(func(tx *state.Tx) error { return tx.Delete(inboxBucket, key) }); err != nil {
		return err
	}
	l.count(-1)
	l.e.metrics.inbound.WithLabelValues(outcome).Inc()
	if en.Ready == nil || len(en.Ready.Files) == 0 {
		return nil
	}
	return l.e.rt.KeepFiles(en.Ready.Files, 0)
}

// mergeAlbum makes one entry of the album at the head of a conversation, or waits for it to be quiet.
func (l *login) mergeAlbum(conversation string) error {
	var wait time.Duration
	var removed int
	err := l.update(func(tx *state.Tx) error {
		keys, entries, err := l.entries(tx, conversation, albumWindow)
		if err != nil || len(keys) == 0 {
			return err
		}
		var known knownChat
		if _, err := tx.Get(chatBucket, l.key+"/"+conversation, &known); err != nil {
			return err
		}
		// After a restart, the platform may still hold the album's other items.
		head, latest := entries[0], l.e.started
		m := &head.Message
		var merged []string
		for i, en := range entries {
			if en.Message.Album != m.Album {
				continue
			}
			if en.Received.After(latest) && en.Received.Before(time.Now()) {
				latest = en.Received
			}
			if i > 0 {
				merged = append(merged, keys[i])
				mergeInto(m, en.Message)
			}
		}
		if wait = time.Duration(l.e.Settings.AlbumQuietMillis)*time.Millisecond - time.Since(latest); wait > 0 {
			return nil
		}
		if m.Ambient && known.Album != m.Album {
			merged = append(merged, keys[0])
		} else {
			m.Album = ""
			err = tx.Put(inboxBucket, keys[0], head)
		}
		for _, key := range merged {
			err = errors.Join(err, tx.Delete(inboxBucket, key))
		}
		removed = len(merged)
		return err
	})
	if err == nil {
		l.count(-removed)
		sleep(l.ctx, wait)
	}
	return err
}

func mergeInto(m *platform.Message, item platform.Message) {
	m.Text = strings.TrimSpace(m.Text + "\n" + item.Text)
	m.Quote, m.QuoteID = cmp.Or(m.Quote, item.Quote), cmp.Or(m.QuoteID, item.QuoteID)
	m.Indirect, m.Ambient = m.Indirect || item.Indirect, m.Ambient && item.Ambient
	for _, a := range item.Attachments {
		if !slices.Contains(m.Attachments, a) {
			m.Attachments = append(m.Attachments, a)
		}
	}
}

// prepare makes the message that the host is sent. Nothing that fails here costs the text.
func (l *login) prepare(conversation, key string, en *entry) error {
	m := en.Message
	resolver, resolves := l.account.client.(platform.Resolver)
	if resolves = resolves && len(m.Raw) > 0; resolves {
		l.e.warn("cannot complete a message", l.fetch(m.Chat, quickTimeout, func(ctx context.Context) error { return resolver.Resolve(ctx, &m) }))
	}
	if m.Quote == "" && m.QuoteID != "" {
		err := driverStore{l.account}.View(func(tx platform.Tx) (err error) {
			m.Quote, _, err = tx.Recall(m.QuoteID)
			return err
		})
		if m.Quote = cmp.Or(m.Quote, "[The quoted message is not available.]"); err != nil {
			return err
		}
	}
	out := &protocol.ChatMessage{ID: "msg_" + digest(l.account.id, en.Message.ID), Text: clip(m.Text, maxTextBytes), Quote: clip(m.Quote, maxTextBytes),
		Indirect: m.Indirect, CreatedAt: cmp.Or(m.Time, en.Received).UnixMilli(),
		Sender:       &protocol.Sender{DisplayName: cmp.Or(m.SenderName, l.e.Label+" user"), Owner: l.owns(&m)},
		Conversation: &protocol.Conversation{Kind: protocol.KindDirect, Title: m.Chat.Title}}
	if m.Chat.Group {
		out.Conversation.Kind = protocol.KindGroup
	}
	var notices []string
	for _, a := range m.Attachments {
		f, err := l.download(m.Chat, a)
		if err == nil {
			out.Files = append(out.Files, f)
			continue
		}
		name, reason := clip(cmp.Or(a.Name, "file"), 200), platform.Classify(err).Reason
		out.Text = strings.TrimSpace(fmt.Sprintf("%s\n[The attachment %q could not be fetched: %s]", out.Text, name, reason))
		notice := l.e.Settings.Phrase(fmt.Sprintf("Could not fetch %s: %s", literal(name), reason),
			fmt.Sprintf("无法获取 %s：%s", literal(name), l.e.inChinese(reason)))
		notices = append(notices, notice)
	}
	if err := l.ctx.Err(); err != nil {
		return err // a shutdown is not a failed download
	}
	if out.Text == "" && len(out.Files) == 0 && out.Quote != "" {
		out.Text = "[See the quoted message.]"
	}
	if en.Ready = out; !resolves && m.QuoteID == "" && len(m.Attachments) == 0 {
		return nil
	}
	if err := l.e.rt.KeepFiles(out.Files, l.e.giveUp); err != nil {
		return err
	}
	if len(notices) > 0 {
		l.e.spawn(func() { l.notify(conversation, "files/"+out.ID, strings.Join(notices, "\n\n")) })
	}
	return l.update(func(tx *state.Tx) error { return tx.Put(inboxBucket, key, en) })
}

// literal keeps a name from being read as Markdown.
func literal(name string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ").Replace(name) + "`"
}

func (l *login) download(from platform.Chat, a platform.Attachment) (f protocol.File, err error) {
	downloader, ok := l.account.client.(platform.Downloader)
	switch {
	case !ok:
		return f, platform.Errorf(platform.Refused, "this connector takes no files")
	case a.Size > l.e.rt.MaxFileBytes:
		return f, platform.Errorf(platform.Refused, "the file is too big: the limit is %d bytes (max_file_bytes)", l.e.rt.MaxFileBytes)
	}
	select {
	case l.e.downloads <- struct{}{}:
		defer func() { <-l.e.downloads }()
	case <-l.ctx.Done():
		return f, l.ctx.Err()
	}
	err = l.fetch(from, fileTimeout, func(ctx context.Context) (err error) {
		f, err = l.e.rt.Files(l.binding.ChannelID).Save(a.Name, a.MIMEType, func(w io.Writer) error { return downloader.Download(ctx, a, w) })
		if refusal, ok := errors.AsType[*protocol.Error](err); ok && !refusal.Retryable {
			return platform.Errorf(platform.Refused, "%s", refusal.Message)
		}
		return err
	})
	return f, err
}

// fetch makes a few attempts at a read from the platform. One that uses up its time is the last.
func (l *login) fetch(from platform.Chat, timeout time.Duration, read func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		began := time.Now()
		err := l.account.call(l.ctx, from, timeout, read)
		if attempt == fetchAttempts || !passing(err) || time.Since(began) >= timeout {
			return err
		}
		if wait := platform.Classify(err).RetryAfter; wait > maxThrottle || !sleep(l.ctx, max(wait, l.e.Settings.backoff(attempt))) {
			return err
		}
	}
}

// passing reports whether a failure may be gone at the next attempt.
func passing(err error) bool {
	return platform.Is(err, platform.Transient) || platform.Is(err, platform.Throttled)
}
