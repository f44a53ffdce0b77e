package turn

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// maxReplayBytes fits a watcher's buffer of events. One who joins a longer answer waits for its end.
const maxReplayBytes = 128 << 10

// preview streams one Planner attempt to the console and the chat, under the id that its message will have.
type preview struct {
	turn      *turn
	messageID core.MessageID
	mu        sync.Mutex
	text      strings.Builder

	sent, sequence int
	// broken is set once a delta has not reached the chat, because the next would be a gap.
	broken bool
	// replays has the requests of watchers who joined late. It is nil until something has been sent.
	replays     <-chan core.Event
	unsubscribe func()
}

// start sends what add has gathered, at short intervals, until stop is called.
func (p *preview) start() (stop func()) {
	stopFlushing := repeat(previewDelay, previewDelay, p.flush)
	return func() {
		stopFlushing()
		if p.replays != nil {
			p.unsubscribe()
		}
	}
}

func (p *preview) add(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text.WriteString(text)
}

func (p *preview) soFar() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.String()
}

func (p *preview) flush() {
	text := p.soFar()
	if text == "" {
		return
	}
	if p.replays == nil {
		p.replays, p.unsubscribe = p.turn.Store.Signal(storage.ReplayTopic(p.turn.ref.ID))
	}
	from := p.sent
	for len(p.replays) > 0 {
		<-p.replays
		if len(text) <= maxReplayBytes {
			from = 0
		}
	}
	p.publish(text, from)
	p.sendToChat(text[p.sent:])
	p.sent = len(text)
}

func (p *preview) sendToChat(fresh string) {
	if fresh == "" || p.broken {
		return
	}
	p.sequence++
	delta := protocol.ChatDelta{ID: string(p.messageID), Sequence: p.sequence, Text: fresh}
	p.broken = !p.turn.chat.send(func(ch fleet.Channel, conversation string) error {
		return ch.Link.SendDelta(ch.ID, conversation, delta)
	})
}

func (p *preview) publish(text string, from int) {
	for from < len(text) {
		to := min(len(text), from+storage.MaxEventText)
		for to < len(text) && !utf8.RuneStart(text[to]) {
			to--
		}
		delta := core.Event{Type: core.EventDelta, MessageID: p.messageID, Offset: from, Text: text[from:to]}
		p.turn.Store.Publish(storage.SessionTopic(p.turn.ref.ID), delta)
		from = to
	}
}
