package session

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Watch returns a session's events, from any replica. Subscribe first, then read. Call cancel when done.
// An answer's deltas come from its start, without a gap or a repeat, also if it began earlier.
func (svc *Service) Watch(ctx context.Context, u core.User, id core.SessionID) (events <-chan core.Event, cancel func(), err error) {
	if _, err := svc.Get(ctx, u, id); err != nil {
		return nil, nil, err
	}
	raw, unsubscribe := svc.store.Subscribe(storage.SessionTopic(id))
	replay := func() { svc.store.Publish(storage.ReplayTopic(id), core.Event{Type: core.EventChanged}) }
	replay()
	ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	out := make(chan core.Event, cap(raw))
	go func() {
		defer unsubscribe()
		var answer core.MessageID
		passed := 0
		for {
			var e core.Event
			select {
			case e = <-raw:
			case <-ctx.Done():
				return
			}
			if e.Type == core.EventDelta {
				if e.MessageID != answer {
					answer, passed = e.MessageID, 0
				}
				if e.Offset > passed {
					replay()
				}
				if e.Offset > passed || e.Offset+len(e.Text) <= passed {
					continue
				}
				e.Text, e.Offset = e.Text[passed-e.Offset:], passed
				passed += len(e.Text)
			}
			select {
			case out <- e:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out, cancel, nil
}
