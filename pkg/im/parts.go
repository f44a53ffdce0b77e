package im

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// sendParts stops at a text that fails, because what follows may depend on it. A refused file is only skipped.
func (d *delivery) sendParts(ctx context.Context) error {
	var refused error
	for i, done := range d.Sent {
		if done {
			continue
		}
		err := d.sendPart(ctx, i)
		if i >= len(d.texts) && platform.Is(err, platform.Refused) {
			refused = cmp.Or(refused, d.skipFile(i, platform.Classify(err).Reason))
			continue
		}
		if err != nil {
			return err
		}
	}
	return refused
}

// sendPart sends and records one part. The texts come first, and then the files.
func (d *delivery) sendPart(ctx context.Context, index int) error {
	part := platform.Part{To: d.to, Key: digest(d.key, d.id, strconv.Itoa(index)), Left: len(d.Sent) - index - 1}
	if index < len(d.texts) {
		part.Text = d.texts[index]
		sent, err := d.sendText(ctx, part, index)
		if err != nil {
			return err
		}
		return d.record(index, sent, part.Text.Body)
	}
	file := d.files[index-len(d.texts)]
	sent, err := d.sendFile(ctx, part, file)
	if err != nil {
		return err
	}
	return d.record(index, sent, "["+file.Name+"]")
}

// skipFile tells the chat that the platform has refused a file, and returns the error for the host.
func (d *delivery) skipFile(index int, reason string) error {
	name := d.files[index-len(d.texts)].Name
	notice := d.e.say("notice.not_sent", literal(name), d.e.translated(reason))
	d.e.spawn(func() { d.notify(d.conversation.key, fmt.Sprintf("refused/%s/%d", d.id, index), notice) })
	return fail(platform.Refused, "file.not_sent", name, reason)
}

// record stores that a part has gone out. It waits out a full disk,
// because giving up would have the host send the part again for as long as that lasts.
func (d *delivery) record(index int, sent platform.Sent, text string) error {
	d.Sent[index] = true
	d.Unconfirmed = d.Unconfirmed || sent.Unconfirmed
	d.expiry = after(partialLife)
	if d.whole() {
		d.expiry = after(outboxLife)
	}
	write := func(tx *state.Tx) error {
		if err := tx.Put(outboxBucket, d.key+"/"+d.id, d.progress); err != nil {
			return err
		}
		if d.preview != nil && d.preview.Handle == "" {
			if err := tx.Delete(previewBucket, d.preview.storeKey); err != nil {
				return err
			}
		}
		return d.account.remember(tx, sent.ID, text)
	}
	err := d.commit(write)
	d.e.warn("cannot record a sent part; its conversation waits", err)
	for err != nil && !errors.Is(err, errGone) && sleep(d.login.ctx, d.e.Settings.pause(time.Second)) {
		err = d.commit(write)
	}
	return err
}

// sendText puts the first text in the place of the preview, and the buttons under the last.
func (d *delivery) sendText(ctx context.Context, part platform.Part, index int) (platform.Sent, error) {
	send := d.account.client.Send
	sender, takesButtons := d.account.client.(platform.ButtonSender)
	if takesButtons && index == len(d.texts)-1 && len(d.message.Actions) > 0 {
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
			part.Replaces = nil
			if replacing {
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
func (d *delivery) storeButtons() ([]platform.Button, error) {
	var buttons []platform.Button
	err := d.update(func(tx *state.Tx) error {
		for i, action := range d.message.Actions {
			data := d.key + "/" + digest(d.binding.ID, d.id, strconv.Itoa(i))[:24]
			meaning := button{expiry: after(buttonLife), Chat: d.to, Text: action.Text}
			if err := tx.Put(buttonBucket, data, meaning); err != nil {
				return err
			}
			buttons = append(buttons, platform.Button{Label: action.Label, Data: data})
		}
		return nil
	})
	return buttons, err
}

func (d *delivery) sendFile(ctx context.Context, part platform.Part, f *tool.File) (platform.Sent, error) {
	sender, ok := d.account.client.(platform.FileSender)
	if !ok {
		return platform.Sent{}, fail(platform.Refused, "file.cannot_send")
	}
	return d.attempt(ctx, fileTimeout, func(ctx context.Context) (platform.Sent, error) {
		if _, err := f.Seek(0, io.SeekStart); err != nil {
			return platform.Sent{}, err
		}
		return sender.SendFile(ctx, part, platform.File{Name: f.Name, MIMEType: f.MIMEType, Size: f.Size, Content: f})
	})
}

// attempt sends one part at the platform's pace, and tries again after a failure that may pass.
func (d *delivery) attempt(
	ctx context.Context, timeout time.Duration, send func(context.Context) (platform.Sent, error),
) (platform.Sent, error) {
	for n := 1; ; n++ {
		if err := d.account.pacer.wait(ctx, d.key, d.to); err != nil {
			return platform.Sent{}, err
		}
		var sent platform.Sent
		err := d.account.call(ctx, d.to, timeout, func(ctx context.Context) (err error) {
			sent, err = send(ctx)
			return err
		})
		outcome := "failed"
		pause := d.e.Settings.backoff(n)
		switch {
		case err == nil:
			outcome = "ok"
		case platform.Is(err, platform.Throttled):
			outcome = "throttled"
			pause = 0 // the pacer waits for as long as the platform asked
		case platform.Is(err, platform.Transient):
			d.doubt = true
		}
		d.e.metrics.sends.WithLabelValues(outcome).Inc()
		if passing(err) && n < sendAttempts && sleep(ctx, pause) {
			continue
		}
		if ctx.Err() == nil {
			d.account.noteSend(err)
		}
		return sent, err
	}
}
