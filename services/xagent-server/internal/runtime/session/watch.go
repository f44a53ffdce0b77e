package session

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Watch returns a session's events, from any replica. Subscribe first, then read. Call cancel when done.
// An answer's deltas come from its start, without a gap or a repeat, also if it began earlier.
func (svc *Service) Watch(
	ctx context.Context, u core.User, id core.SessionID,
) (events <-chan core.Event, cancel func(), err error) {
	if _, err := svc.Get(ctx, u, id); err != nil {
		return nil, nil, err
	}
	raw, unsubscribe := svc.store.Subscribe(storage.SessionTopic(id))
	w := watcher{askForReplay: func() {
		svc.store.Publish(storage.ReplayTopic(id), core.Event{Type: core.EventChanged})
	}}
	w.askForReplay()
	ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	out := make(chan core.Event, cap(raw))
	go func() {
		defer unsubscribe()
		w.relay(ctx, raw, out)
	}()
	return out, cancel, nil
}

// watcher knows how much of the present answer its reader has.
type watcher struct {
	askForReplay func()
	answer       core.MessageID
	passed       int
}

func (w *watcher) relay(ctx context.Context, in <-chan core.Event, out chan<- core.Event) {
	for {
		var e core.Event
		select {
		case e = <-in:
		case <-ctx.Done():
			return
		}
		if e.Type == core.EventDelta && !w.keepNewText(&e) {
			continue
		}
		select {
		case out <- e:
		case <-ctx.Done():
			return
		}
	}
}

// keepNewText cuts a delta down to what the reader lacks, and reports whether any of it can be passed on.
func (w *watcher) keepNewText(e *core.Event) bool {
	if e.MessageID != w.answer {
		w.answer, w.passed = e.MessageID, 0
	}
	if e.Offset > w.passed {
		w.askForReplay()
		return false
	}
	if e.Offset+len(e.Text) <= w.passed {
		return false
	}
	e.Text = e.Text[w.passed-e.Offset:]
	e.Offset = w.passed
	w.passed += len(e.Text)
	return true
}
