package im

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/state"
)

// emptyPollGap keeps a platform that answers empty polls at once from making the loop spin.
const emptyPollGap = 500 * time.Millisecond

var (
	errFull = errors.New("the inbox is full, so no more messages are taken until the server has fetched " +
		"those that wait; an admin should check that the server runs, and has this connector enabled")
	errSilent = errors.New("no answer in time")
)

// position is how far an account has received.
type position struct {
	Cursor string `json:"cursor,omitempty"`
	// Sequence numbers the inbox's entries.
	Sequence uint64 `json:"sequence"`
}

// receive is the account's one receiver.
func (a *account) receive() {
	for a.ctx.Err() == nil {
		if a.status().State.NeedsLogin() {
			a.awaitRevival()
			continue
		}
		err := a.e.guard(func() error {
			if poller, ok := a.client.(platform.Poller); ok {
				return a.poll(poller.Poll)
			}
			return a.listen(a.client.(platform.Listener))
		})
		if err != nil && a.ctx.Err() == nil {
			a.failed(err)
		}
	}
}

// failed notes a failure of the receiver, and waits until the next attempt is due.
func (a *account) failed(err error) {
	failure := platform.Classify(err)
	a.e.metrics.receives.WithLabelValues("failed").Inc()
	if failure.Kind == platform.LoginNeeded {
		a.e.warn("cannot receive", err)
		a.expire(failure.Reason)
		return
	}
	h := a.report(func(h *health) {
		h.failures++
		h.failure = advised(err)
		h.needsMending = !passing(err)
	})
	if h.failures <= offlineAfter || h.failures%100 == 0 {
		a.e.warn("cannot receive", err)
	}
	hurry := a.hurry
	if failure.Kind == platform.Throttled {
		hurry = nil
	}
	select {
	case <-time.After(max(failure.RetryAfter, a.e.Settings.backoff(h.failures))):
	case <-hurry:
	case <-a.ctx.Done():
	}
}

func (a *account) alive() {
	a.e.metrics.receives.WithLabelValues("ok").Inc()
	full := a.full()
	a.report(func(h *health) {
		h.receiving()
		h.full = full
	})
}

func (a *account) full() bool { return a.waiting.Load() >= int64(a.e.Settings.MaxInboxMessages) }

// count changes the number of messages in the inbox.
func (a *account) count(change int) {
	a.waiting.Add(int64(change))
	a.e.metrics.waiting.Add(float64(change))
	a.report(func(h *health) { h.full = a.full() })
	signal(a.room)
}

func (a *account) poll(ask func(ctx context.Context, cursor string) (platform.Batch, error)) error {
	for a.full() {
		select {
		case <-a.room:
		case <-a.ctx.Done():
			return nil
		}
	}
	var at position
	if _, err := a.e.rt.State.Get(cursorBucket, a.key+"/", &at); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(a.ctx, cmp.Or(a.e.traits.Silence, day))
	defer cancel()
	began := time.Now()
	batch, err := ask(ctx, at.Cursor)
	if err != nil {
		return err
	}
	if err := a.store(batch); err != nil {
		return err
	}
	if a.alive(); len(batch.Updates) == 0 && (batch.Cursor == "" || batch.Cursor == at.Cursor) {
		sleep(a.ctx, a.e.Settings.pause(emptyPollGap)-time.Since(began))
	}
	return nil
}

func (a *account) listen(listener platform.Listener) error {
	ctx, cancel := context.WithCancelCause(a.ctx)
	defer cancel(nil)
	s := sink{a: a, silence: cmp.Or(a.e.traits.Silence, chatLife)}
	s.watchdog = time.AfterFunc(s.silence, func() { cancel(errSilent) })
	defer s.watchdog.Stop()
	err := listener.Listen(ctx, s)
	return cmp.Or(context.Cause(ctx), err, errors.New("the connection was closed"))
}

type sink struct {
	a        *account
	silence  time.Duration
	watchdog *time.Timer
}

func (s sink) Alive() {
	s.watchdog.Reset(s.silence)
	s.a.alive()
}

func (s sink) Put(updates ...platform.Update) error {
	if s.Alive(); s.a.full() {
		return errFull
	}
	return s.a.store(platform.Batch{Updates: updates})
}

// intake is the transaction that stores one batch.
type intake struct {
	a  *account
	tx *state.Tx
	at position
	// committed holds what may happen only once the batch is on disk.
	committed []func()
}

// store commits a batch together with its cursor.
func (a *account) store(batch platform.Batch) error {
	in := intake{a: a}
	err := a.update(func(tx *state.Tx) error {
		in.tx = tx
		if _, err := tx.Get(cursorBucket, a.key+"/", &in.at); err != nil {
			return err
		}
		before := in.at
		for _, u := range batch.Updates {
			if err := in.take(u); err != nil {
				return err
			}
		}
		if in.at.Cursor = cmp.Or(batch.Cursor, in.at.Cursor); in.at == before {
			return nil
		}
		return tx.Put(cursorBucket, a.key+"/", in.at)
	})
	if err != nil {
		return fmt.Errorf("cannot store messages: %w", err)
	}
	for _, step := range in.committed {
		step()
	}
	return nil
}

func (in *intake) then(step func()) { in.committed = append(in.committed, step) }

func (in *intake) take(u platform.Update) error {
	if u.Access != nil {
		in.a.mu.Lock()
		l := cmp.Or(in.a.homes[u.Access.ChatID], in.a.homes[u.Access.FormerChatID])
		in.a.mu.Unlock()
		if l != nil {
			in.then(func() { l.setProblem(u.Access.Problem) })
		}
	}
	if u.Message != nil {
		outcome, err := in.admit(*u.Message)
		in.then(in.a.e.metrics.inbound.WithLabelValues(outcome).Inc)
		if err != nil || outcome != "stored" {
			return err
		}
	}
	if u.Stored == nil {
		return nil
	}
	return u.Stored(driverTx{in.tx, in.a.key})
}

func (in *intake) admit(m platform.Message) (outcome string, err error) {
	a, tx := in.a, in.tx
	seenKey := a.key + "/" + digest(m.ID)
	if repeat, err := tx.Get(seenBucket, seenKey, new(expiry)); repeat || err != nil {
		return "duplicate", err
	}
	var l *login
	switch {
	case m.Press != "":
		l, err = in.press(&m)
	case a.awaited(m):
		err = tx.Put(seenBucket, seenKey, after(seenLife))
	case !m.Ambient || m.Album != "":
		l = a.route(&m)
	}
	if l == nil || err != nil {
		return "dropped", err
	}
	conversation := l.conversationKey(m.Chat)
	in.at.Sequence++
	in.then(func() {
		if l.isHome(m.Chat) {
			l.setProblem("")
		}
		l.arrived(conversation, 1)
	})
	err = errors.Join(
		tx.Put(seenBucket, seenKey, after(seenLife)),
		tx.Put(inboxBucket, fmt.Sprintf("%s/%s/%016x", l.key, conversation, in.at.Sequence), entry{Message: m, Received: time.Now()}),
		a.remember(tx, m.ID, summary(m)))
	if err != nil || m.Press != "" {
		return "stored", err
	}
	return "stored", in.noteChat(l, conversation, m)
}

// noteChat records where a conversation's replies go.
func (in *intake) noteChat(l *login, conversation string, m platform.Message) error {
	var known knownChat
	if _, err := in.tx.Get(chatBucket, l.key+"/"+conversation, &known); err != nil {
		return err
	}
	title := cmp.Or(m.Chat.Title, known.Chat.Title)
	known.expiry, known.Chat = after(chatLife), m.Chat
	if known.Chat.Title = title; m.Album != "" && !m.Ambient {
		known.Album = m.Album
	}
	return in.tx.Put(chatBucket, l.key+"/"+conversation, known)
}

// press makes a pressed button the message that it stands for, and returns the login that sent the button.
// A client can send any data, so the button must be one of ours, and in that chat.
func (in *intake) press(m *platform.Message) (*login, error) {
	var b button
	owner, _, _ := strings.Cut(m.Press, "/")
	in.a.mu.Lock()
	l := in.a.logins[owner]
	in.a.mu.Unlock()
	found, err := in.tx.Get(buttonBucket, m.Press, &b)
	if b.Chat.Group {
		found = found && (b.Chat.ID == m.Chat.ID || b.Chat.ID == m.FormerChatID)
	} else {
		found = found && l != nil && l.owns(m)
	}
	if !found {
		l = nil
	}
	if answerer, ok := in.a.client.(platform.Answerer); ok {
		a, press := in.a, *m
		in.then(func() {
			a.e.spawn(func() {
				_ = a.call(a.ctx, press.Chat, quickTimeout, func(ctx context.Context) error { return answerer.Answer(ctx, press, l != nil) })
			})
		})
	}
	m.Chat, m.Text = b.Chat, b.Text
	return l, err
}

// summary is what a later quote of the message shows.
func summary(m platform.Message) string {
	lines := []string{m.Text}
	for _, a := range m.Attachments {
		lines = append(lines, "["+cmp.Or(a.Name, "file")+"]")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
