package storage

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Topic names what events are about.
type Topic string

// Topics that all users share. Their events say only that something changed.
const (
	FleetTopic     Topic = "fleet"
	ApprovalsTopic Topic = "approvals"
)

// SessionTopic has a session's messages, deltas and state.
func SessionTopic(id core.SessionID) Topic { return Topic("session/" + string(id)) }

// stopTopic says that a session's turn should stop.
func stopTopic(sessionID core.SessionID) Topic { return Topic("stop/" + string(sessionID)) }

// ReplayTopic asks a session's turn to publish the answer that it is streaming again, from its start.
func ReplayTopic(sessionID core.SessionID) Topic { return Topic("replay/" + string(sessionID)) }

// UserTopic has changes of a user's connections and list of sessions.
func UserTopic(id core.UserID) Topic { return Topic("user/" + string(id)) }

// CallTopic has changes of a call.
func CallTopic(id core.CallID) Topic { return Topic("call/" + string(id)) }

// MaxEventText keeps an event inside PostgreSQL's 8,000 bytes, however its text is escaped.
const MaxEventText = 1200

const (
	subscriberBuffer = 256
	relayBuffer      = 4096
	relayChannel     = "xagent_events"
)

var changed = core.Event{Type: core.EventChanged}

type bus struct {
	mu          sync.RWMutex
	subscribers map[Topic]map[chan core.Event]struct{}
	outgoing    chan relayed // nil on SQLite
}

type relayed struct {
	From  string     `json:"from"`
	Topic Topic      `json:"topic"`
	Event core.Event `json:"event"`
}

// Subscribe returns the events of some topics, from any replica, until cancel is called.
// A subscriber that falls 256 events behind loses some, and gets EventChanged in their place.
func (s *Store) Subscribe(topics ...Topic) (events <-chan core.Event, cancel func()) {
	b, ch := &s.bus, make(chan core.Event, subscriberBuffer)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers == nil {
		b.subscribers = map[Topic]map[chan core.Event]struct{}{}
	}
	for _, t := range topics {
		if b.subscribers[t] == nil {
			b.subscribers[t] = map[chan core.Event]struct{}{}
		}
		b.subscribers[t][ch] = struct{}{}
	}
	return ch, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, t := range topics {
			if delete(b.subscribers[t], ch); len(b.subscribers[t]) == 0 {
				delete(b.subscribers, t)
			}
		}
	}
}

// Publish sends an event without blocking.
func (s *Store) Publish(topic Topic, e core.Event) {
	s.bus.deliver(topic, e)
	select {
	case s.bus.outgoing <- relayed{Topic: topic, Event: e}:
	default:
	}
}

func (tx *Tx) publish(topic Topic, e core.Event) {
	tx.AfterCommit(func() { tx.store.Publish(topic, e) })
}

func (b *bus) deliver(topic Topic, e core.Event) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for ch := range b.subscribers[topic] {
		offer(ch, e)
	}
}

func offer(ch chan core.Event, e core.Event) {
	if len(ch) >= cap(ch)-1 {
		e = changed // the last place says that the rest is missing
	}
	select {
	case ch <- e:
	default:
	}
}

// startRelay carries events between replicas with NOTIFY.
func (s *Store) startRelay() {
	self := protocol.NewID("replica")
	s.bus.outgoing = make(chan relayed, relayBuffer)
	s.background.Go(func() {
		for {
			var payloads []string
			for len(payloads) == 0 || (len(s.bus.outgoing) > 0 && len(payloads) < maxBatch) {
				select {
				case r := <-s.bus.outgoing:
					r.From = self
					payload, _ := json.Marshal(r)
					payloads = append(payloads, string(payload))
				case <-s.ctx.Done():
					return
				}
			}
			ctx, cancel := context.WithTimeout(s.ctx, 5*time.Second)
			_, _ = s.listeners.Exec(ctx, "SELECT pg_notify($1, p) FROM unnest($2::text[]) p", relayChannel, payloads)
			cancel()
		}
	})
	s.background.Go(func() {
		for s.ctx.Err() == nil {
			s.listen(self)
			select {
			case <-time.After(500 * time.Millisecond):
			case <-s.ctx.Done():
			}
		}
	})
}

// listen returns when its connection fails.
func (s *Store) listen(self string) {
	conn, err := pgx.ConnectConfig(s.ctx, s.connectionConfig())
	if err != nil {
		return
	}
	defer conn.Close(s.ctx) //nolint:errcheck // it is broken or unwanted
	if _, err := conn.Exec(s.ctx, "LISTEN "+relayChannel); err != nil {
		return
	}
	s.bus.mu.RLock()
	for _, subscribers := range s.bus.subscribers {
		for ch := range subscribers {
			offer(ch, changed) // whatever was sent while nobody listened
		}
	}
	s.bus.mu.RUnlock()
	for {
		n, err := conn.WaitForNotification(s.ctx)
		if err != nil {
			return
		}
		var r relayed
		if json.Unmarshal([]byte(n.Payload), &r) == nil && r.From != self {
			s.bus.deliver(r.Topic, r.Event)
		}
	}
}
