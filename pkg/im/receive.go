package im

import (
	"cmp"
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

// emptyPollGap keeps a platform that answers empty polls at once from making the loop spin.
const emptyPollGap = 500 * time.Millisecond

var (
	errFull   = texts.Error("status.inbox_full")
	errSilent = texts.Error("status.silent")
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
	a.report((*health).receiving)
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
	a.alive()
	if len(batch.Updates) == 0 && (batch.Cursor == "" || batch.Cursor == at.Cursor) {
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
	return cmp.Or(context.Cause(ctx), err, texts.Error("status.closed"))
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
	s.Alive()
	if s.a.full() {
		return errFull
	}
	return s.a.store(platform.Batch{Updates: updates})
}
