package im

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

const (
	quickTimeout = 15 * time.Second
	sendTimeout  = time.Minute
	fileTimeout  = 5 * time.Minute
	// After this many attempts at one part, the host is told to send the message again later.
	sendAttempts = 4

	maxReplyBytes = 1 << 20
	maxFiles      = 50
	maxButtons    = 20
	tooMuch       = "a message may have 1048576 bytes of text, 50 files and 20 actions"
)

// progress is what has gone out of one message.
type progress struct {
	expiry
	// Content and Files are digests, which tell a repeat from another message under the same id.
	Content     string `json:"content"`
	Files       string `json:"files"`
	Sent        []bool `json:"sent"`
	Unconfirmed bool   `json:"unconfirmed,omitempty"`
}

func (p progress) whole() bool { return len(p.Sent) > 0 && !slices.Contains(p.Sent, false) }

// button is what a press stands for.
type button struct {
	expiry
	Chat platform.Chat `json:"chat"`
	Text string        `json:"text"`
}

// delivery is one attempt at one message.
type delivery struct {
	*login
	conversation *conversation
	message      protocol.ChatMessage
	// id is the digest of the message's id.
	id      string
	to      platform.Chat
	texts   []markdown.Text
	files   []*tool.File
	preview *preview
	// doubt is set by a send that failed in a way that leaves open whether it arrived.
	doubt bool
	progress
}

// Deliver implements connector.Chat.
func (e *Engine) Deliver(ctx context.Context, b tool.Binding, conversation string, m protocol.ChatMessage) protocol.ChatAck {
	ack := protocol.Reject(m.ID, protocol.Busyf("the login is starting or ending"))
	if l := e.login(b.ID); l != nil {
		ack, _ = l.deliver(ctx, conversation, digest("reply", m.ID), m)
	}
	outcome := ack.Status
	switch {
	case ack.Held():
		outcome = "held"
	case ack.Retryable:
		outcome = "retry"
	case ack.Status == protocol.ChatRejected:
		outcome = "failed"
	case ack.Status == protocol.ChatAccepted && ack.Unconfirmed:
		outcome = "unconfirmed"
	}
	e.metrics.outbound.WithLabelValues(outcome).Inc()
	return ack
}

// notify writes a notice of the connector's own, once for each key. One that cannot be sent is dropped.
func (l *login) notify(conversation, key, text string) protocol.ChatAck {
	ctx, cancel := context.WithTimeout(l.ctx, sendTimeout)
	defer cancel()
	ack, _ := l.deliver(ctx, conversation, digest("notice", conversation, key), protocol.ChatMessage{Text: text})
	return ack
}

// deliver sends what has not yet gone out of a message.
func (l *login) deliver(ctx context.Context, conversation, id string, m protocol.ChatMessage) (ack protocol.ChatAck, d *delivery) {
	d = &delivery{login: l, message: m, id: id}
	l.locked(func() { d.conversation = l.enter(conversation) })
	defer l.locked(func() { l.leave(d.conversation) })
	var repeat bool
	var err error
	select {
	case d.conversation.turn <- struct{}{}:
		l.locked(func() { d.conversation.delivering = id })
		defer func() {
			l.locked(func() { d.conversation.delivering = "" })
			<-d.conversation.turn
		}()
		repeat, err = d.run(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	ack = protocol.ChatAck{ID: m.ID, Status: protocol.ChatAccepted, Unconfirmed: d.Unconfirmed}
	if repeat {
		ack.Status = protocol.ChatDuplicate
	}
	if err != nil {
		ack = protocol.Reject(m.ID, l.e.refusal(err))
	}
	return ack, d
}

func (e *Engine) refusal(err error) *protocol.Error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal
	}
	switch failure := platform.Classify(err); failure.Kind {
	case platform.Held:
		return &protocol.Error{Code: protocol.CodeContextExpired, Message: failure.Reason, Retryable: true}
	case platform.LoginNeeded:
		return protocol.Errorf(protocol.CodeNotAuthenticated, "%s", failure.Reason)
	case platform.Transient, platform.Throttled:
		return protocol.Busyf("cannot send to %s for now: %s", e.Label, failure.Reason)
	default:
		return protocol.Errorf(protocol.CodeToolFailed, "%s", failure.Reason)
	}
}

func (d *delivery) run(ctx context.Context) (repeat bool, err error) {
	defer func() {
		for _, f := range d.files {
			_ = f.Close()
		}
	}()
	if repeat, err = d.load(); repeat || err != nil {
		return repeat, err
	}
	if d.to, err = d.chat(d.conversation.key); err != nil {
		return false, err
	}
	d.preview = d.claimPreview(d.conversation, d.id)
	err = d.sendParts(ctx)
	if d.preview != nil {
		d.releasePreview(d.preview, passing(err))
	}
	switch {
	case !d.isHome(d.to):
	case err == nil:
		d.setProblem("")
	case platform.Is(err, platform.Held):
		d.setProblem("replies are held: " + platform.Classify(err).Reason)
	case platform.Is(err, platform.Unreachable):
		d.setProblem(platform.Classify(err).Reason)
	}
	return false, err
}

// load checks the message, splits it, and compares it with what was sent under its id before.
func (d *delivery) load() (repeat bool, err error) {
	m := d.message
	switch {
	case strings.TrimSpace(m.Text) == "" && len(m.Files) == 0:
		return false, protocol.Errorf(protocol.CodeInvalidArguments, "the message has no text and no file")
	case len(m.Text) > maxReplyBytes || len(m.Files) > maxFiles || len(m.Actions) > maxButtons:
		return false, protocol.Errorf(protocol.CodeInvalidArguments, tooMuch)
	case slices.ContainsFunc(m.Actions, func(a protocol.Action) bool { return strings.TrimSpace(a.Label) == "" || a.Text == "" }):
		return false, protocol.Errorf(protocol.CodeInvalidArguments, "an action needs a label and a text")
	}
	known, err := d.e.rt.State.Get(outboxBucket, d.key+"/"+d.id, &d.progress)
	if err != nil {
		return false, err
	}
	content := digest(d.conversation.key, m.Text, fmt.Sprintf("%d %q", len(m.Files), m.Actions))
	files, err := d.openFiles()
	switch {
	case known && (content != d.Content || (err == nil && files != d.Files)):
		return false, protocol.Errorf(protocol.CodeInvalidArguments, "this message_id was already used for other content")
	case d.whole():
		return true, nil // even if its files have expired since
	case err != nil:
		return false, err
	}
	if strings.TrimSpace(m.Text) != "" {
		if err := d.e.guard(func() error { d.texts = d.account.client.Split(m.Text); return nil }); err != nil {
			return false, err
		}
	}
	// A release that splits in another way starts over, since that loses nothing.
	if parts := len(d.texts) + len(d.files); len(d.Sent) != parts {
		d.progress = progress{Content: content, Files: files, Sent: make([]bool, parts)}
	}
	return false, nil
}

func (d *delivery) openFiles() (string, error) {
	var hashes []string
	for _, item := range d.message.Files {
		f, err := d.e.rt.Files(d.binding.ChannelID).Open(item.Ref)
		if err != nil {
			return "", err
		}
		d.files, hashes = append(d.files, f), append(hashes, f.SHA256)
	}
	return digest(hashes...), nil
}

// sendParts stops at a text that fails, because what follows may lean on it. A refused file costs only itself.
func (d *delivery) sendParts(ctx context.Context) error {
	var refused error
	for i, done := range d.Sent {
		if done {
			continue
		}
		part := platform.Part{To: d.to, Key: digest(d.key, d.id, strconv.Itoa(i)), Left: len(d.Sent) - i - 1}
		var sent platform.Sent
		var text string
		var err error
		if i < len(d.texts) {
			part.Text, text = d.texts[i], d.texts[i].Body
			sent, err = d.sendText(ctx, part, i)
		} else {
			f := d.files[i-len(d.texts)]
			text = "[" + f.Name + "]"
			if sent, err = d.sendFile(ctx, part, f); platform.Is(err, platform.Refused) {
				refused = cmp.Or(refused, platform.Errorf(platform.Refused, "the file %s was not sent: %s", f.Name, platform.Classify(err).Reason))
				d.tellRefused(f.Name, i, platform.Classify(err).Reason)
				continue
			}
		}
		if err != nil {
			return err
		}
		if err := d.record(i, sent, text); err != nil {
			return err
		}
	}
	return refused
}

func (d *delivery) tellRefused(name string, part int, reason string) {
	text := d.e.Settings.Phrase(fmt.Sprintf("Could not send %s: %s", literal(name), reason),
		fmt.Sprintf("无法发送 %s：%s", literal(name), d.e.inChinese(reason)))
	d.e.spawn(func() { d.notify(d.conversation.key, fmt.Sprintf("refused/%s/%d", d.id, part), text) })
}

// record waits out a full disk. Giving up would have the host send the part again, for as long as that lasts.
func (d *delivery) record(part int, sent platform.Sent, text string) error {
	d.Sent[part], d.Unconfirmed, d.expiry = true, d.Unconfirmed || sent.Unconfirmed, after(partialLife)
	if d.whole() {
		d.expiry = after(outboxLife)
	}
	write := func(tx *state.Tx) error {
		err := errors.Join(tx.Put(outboxBucket, d.key+"/"+d.id, d.progress), d.account.remember(tx, sent.ID, text))
		if d.preview != nil && d.preview.Handle == "" {
			err = errors.Join(err, tx.Delete(previewBucket, d.preview.storeKey))
		}
		return err
	}
	err := d.commit(write)
	d.e.warn("cannot record a sent part; its conversation waits", err)
	for err != nil && !errors.Is(err, errGone) && sleep(d.login.ctx, d.e.Settings.pause(time.Second)) {
		err = d.commit(write)
	}
	return err
}

func (d *delivery) sendText(ctx context.Context, part platform.Part, index int) (platform.Sent, error) {
	send := d.account.client.Send
	if sender, ok := d.account.client.(platform.ButtonSender); ok && index == len(d.texts)-1 && len(d.message.Actions) > 0 {
		buttons, err := d.storeButtons()
		if err != nil {
			return platform.Sent{}, err
		}
		send = func(ctx context.Context, p platform.Part) (platform.Sent, error) {
			return sender.SendButtons(ctx, p, buttons)
		}
	}
	for {
		replacing := index == 0 && d.preview != nil && d.preview.Handle != ""
		sent, err := d.attempt(ctx, sendTimeout, func(ctx context.Context) (platform.Sent, error) {
			if part.Replaces = nil; replacing {
				part.Replaces = new(d.preview.draft())
			}
			return send(ctx, part)
		})
		switch {
		case err == nil && replacing:
			d.preview.Handle = ""
			return sent, nil
		case platform.Is(err, platform.BadMarkup) && !part.Plain:
			part.Plain = true
		case replacing && (platform.Is(err, platform.Refused) || platform.Is(err, platform.BadMarkup)):
			d.withdraw(d.preview)
		default:
			return sent, err
		}
	}
}

// storeButtons runs before the send, because a press can come at once.
func (d *delivery) storeButtons() (buttons []platform.Button, err error) {
	err = d.update(func(tx *state.Tx) (err error) {
		for i, action := range d.message.Actions {
			data := d.key + "/" + digest(d.binding.ID, d.id, strconv.Itoa(i))[:24]
			buttons = append(buttons, platform.Button{Label: action.Label, Data: data})
			err = errors.Join(err, tx.Put(buttonBucket, data, button{after(buttonLife), d.to, action.Text}))
		}
		return err
	})
	return buttons, err
}

func (d *delivery) sendFile(ctx context.Context, part platform.Part, f *tool.File) (platform.Sent, error) {
	sender, ok := d.account.client.(platform.FileSender)
	if !ok {
		return platform.Sent{}, platform.Errorf(platform.Refused, "this connector sends no files")
	}
	return d.attempt(ctx, fileTimeout, func(ctx context.Context) (platform.Sent, error) {
		if _, err := f.Seek(0, io.SeekStart); err != nil {
			return platform.Sent{}, err
		}
		return sender.SendFile(ctx, part, platform.File{Name: f.Name, MIMEType: f.MIMEType, Size: f.Size, Content: f})
	})
}

// attempt sends one part at the platform's pace, and tries again after a failure that may pass.
func (d *delivery) attempt(ctx context.Context, timeout time.Duration, send func(context.Context) (platform.Sent, error)) (sent platform.Sent, err error) {
	for n := 1; ; n++ {
		if err := d.account.pacer.wait(ctx, d.to); err != nil {
			return sent, err
		}
		err = d.account.call(ctx, d.to, timeout, func(ctx context.Context) (err error) {
			sent, err = send(ctx)
			return err
		})
		outcome, pause := "failed", d.e.Settings.backoff(n)
		switch {
		case err == nil:
			outcome = "ok"
		case platform.Is(err, platform.Throttled):
			outcome, pause = "throttled", 0
		case platform.Is(err, platform.Transient):
			d.doubt = true
		}
		d.e.metrics.sends.WithLabelValues(outcome).Inc()
		if !passing(err) || n == sendAttempts || !sleep(ctx, pause) {
			if ctx.Err() == nil {
				d.account.noteSend(err)
			}
			return sent, err
		}
	}
}
