package im

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

const (
	// maxPreviews bounds the previews of one conversation: each attempt at an answer has its own.
	maxPreviews = 16
	// A preview stops growing at maxPreviewBytes, which is more than any platform shows in one message.
	maxPreviewBytes = 64 << 10
)

// shownPreview is stored once a preview is in the chat, so that it is replaced or withdrawn even after a crash.
type shownPreview struct {
	Handle string        `json:"handle"`
	Chat   platform.Chat `json:"chat"`
	Began  time.Time     `json:"began"`
}

// preview is an answer that is being written.
type preview struct {
	storeKey string
	wake     chan struct{}

	// Whoever has the conversation's turn may use these.
	shownPreview
	sequence int

	// The login's mu guards these.
	text    []byte
	next    int
	expires time.Time
	// frozen stops the updates; over also ends the wait for a final.
	frozen, over bool
}

// draft numbers a call by the clock, so that the numbers go on rising after a restart.
// It waits until the clock has reached the number, or a quick restart would use that one again.
func (p *preview) draft() platform.Draft {
	const tick = 10 * time.Millisecond
	p.sequence = max(p.sequence, int(time.Since(p.Began)/tick)*10) + 10
	time.Sleep(min(tick, time.Until(p.Began.Add(time.Duration(p.sequence)*time.Millisecond))))
	return platform.Draft{Key: digest(p.storeKey), Handle: p.Handle, Sequence: p.sequence}
}

// Delta implements connector.Chat.
func (e *Engine) Delta(b tool.Binding, conversation string, d protocol.ChatDelta) error {
	l := e.login(b.ID)
	if l == nil {
		return nil
	}
	if _, ok := l.account.client.(platform.Streamer); !ok {
		return nil
	}
	id := digest("reply", d.ID)
	var to platform.Chat
	if d.Sequence == 1 {
		final, err := e.rt.State.Get(outboxBucket, l.key+"/"+id, new(progress))
		if final || err != nil {
			return err
		}
		to, err = l.chat(conversation)
		if err != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.enter(conversation)
	defer l.leave(c)
	p := c.previews[id]
	switch {
	case c.delivering == id:
		return nil
	case p == nil && d.Sequence == 1 && len(c.previews) >= maxPreviews:
		return protocol.Busyf("the conversation already has %d previews", maxPreviews)
	case p == nil && d.Sequence == 1:
		p = l.startPreview(conversation, id, shownPreview{Chat: to, Began: time.Now()})
	case p == nil:
		return gapError(d.Sequence, 1)
	}
	p.expires = time.Now().Add(e.previewLife)
	switch {
	case d.Sequence > p.next:
		return gapError(d.Sequence, p.next)
	case d.Sequence == p.next:
		p.next++
		p.text = append(p.text, d.Text[:min(len(d.Text), maxPreviewBytes-len(p.text))]...)
		signal(p.wake)
	}
	return nil
}

func gapError(sequence, next int) error {
	return protocol.Errorf(protocol.CodeInvalidPacket,
		"delta %d leaves a gap: the next is %d; send the final message", sequence, next)
}

// startPreview needs mu held.
func (l *login) startPreview(conversation, id string, shown shownPreview) *preview {
	c := l.enter(conversation)
	p := &preview{
		storeKey:     l.key + "/" + conversation + "/" + id,
		wake:         make(chan struct{}, 1),
		shownPreview: shown,
		next:         1,
		expires:      time.Now().Add(l.e.previewLife),
	}
	c.previews[id] = p
	l.e.spawn(func() {
		l.stream(c, p)
		l.locked(func() {
			delete(c.previews, id)
			l.leave(c)
		})
	})
	return p
}

// stream shows the newest text at the platform's pace, however many deltas came meanwhile.
func (l *login) stream(c *conversation, p *preview) {
	gap := l.e.Settings.pause(cmp.Or(l.e.traits.PreviewGap, time.Second))
	var shown int
	var notBefore time.Time
	for {
		l.mu.Lock()
		behind := len(p.text) > shown && !p.frozen
		over := p.over
		wait := time.Until(p.expires)
		l.mu.Unlock()
		if over {
			return
		}
		lapsed := wait <= 0
		// The turn stays nil, and so is not taken, unless there is something to do now.
		var turn chan<- struct{}
		switch early := time.Until(notBefore); {
		case lapsed:
			turn = c.turn
			wait = day
		case behind && early <= 0:
			turn = c.turn
		case behind:
			wait = min(wait, early)
		}
		select {
		case turn <- struct{}{}:
			shown = l.refresh(p, shown)
			notBefore = time.Now().Add(gap)
			<-c.turn
		case <-p.wake:
		case <-time.After(wait):
		case <-l.ctx.Done():
			return
		}
	}
}

// refresh updates or withdraws a preview, and returns how much of its text is now shown. The caller has the turn.
func (l *login) refresh(p *preview, shown int) int {
	l.mu.Lock()
	text := string(p.text)
	lapsed := time.Now().After(p.expires)
	p.over = p.over || lapsed
	frozen := p.frozen || p.over
	l.mu.Unlock()
	if lapsed {
		l.withdraw(p)
	}
	streamer, ok := l.account.client.(platform.Streamer)
	if frozen || !ok || strings.TrimSpace(text) == "" {
		return len(text)
	}
	if !l.account.pacer.spare(p.Chat) {
		return shown
	}
	var handle string
	err := l.account.call(l.ctx, p.Chat, quickTimeout, func(ctx context.Context) (err error) {
		handle, err = streamer.Preview(ctx, p.Chat, p.draft(), strings.ToValidUTF8(text, ""))
		return err
	})
	if handle != "" && handle != p.Handle {
		p.Handle = handle
		err := l.commit(func(tx *state.Tx) error { return tx.Put(previewBucket, p.storeKey, p.shownPreview) })
		l.e.warn("cannot store a preview", err)
	}
	switch {
	case err == nil:
		return len(text)
	case platform.Is(err, platform.Throttled):
	case !passing(err) || p.Handle == "":
		// A first preview whose answer was lost may be in the chat, and another would join it there.
		l.locked(func() { p.frozen = true })
	}
	return shown
}

// claimPreview stops the updates of a final's preview, if it has one. The caller has the turn.
func (l *login) claimPreview(c *conversation, id string) *preview {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := c.previews[id]
	if p != nil {
		p.frozen = true
	}
	return p
}

// releasePreview ends a claimed preview, unless its final is going to be sent again.
func (l *login) releasePreview(p *preview, again bool) {
	keep := again && p.Handle != ""
	if !keep {
		l.withdraw(p)
	}
	l.locked(func() {
		p.over = p.over || !keep
		p.expires = time.Now().Add(l.e.previewLife)
	})
	signal(p.wake)
}

// withdraw removes a preview from the chat. The caller has the turn.
func (l *login) withdraw(p *preview) {
	streamer, ok := l.account.client.(platform.Streamer)
	if !ok || p.Handle == "" {
		return
	}
	err := l.fetch(p.Chat, quickTimeout, func(ctx context.Context) error {
		return streamer.Withdraw(ctx, p.Chat, p.draft())
	})
	l.e.warn("cannot withdraw a preview", err)
	p.Handle = ""
	if l.ctx.Err() != nil {
		return // the record stays, so the next start withdraws the preview
	}
	err = l.commit(func(tx *state.Tx) error { return tx.Delete(previewBucket, p.storeKey) })
	l.e.warn("cannot forget a preview", err)
}
