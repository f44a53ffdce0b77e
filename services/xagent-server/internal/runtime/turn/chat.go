package turn

import (
	"context"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

const (
	// previewDelay gathers deltas and holds back "typing",
	// so that an answer which is there at once costs one packet.
	previewDelay = 60 * time.Millisecond
	// activityRepeat is inside the time after which connectors let activity lapse.
	activityRepeat = 20 * time.Second
)

// chat shows a turn's progress in the conversation that asked.
// All of it may be lost: the final reply is whole in itself.
type chat struct {
	mu           sync.Mutex
	open         func() (fleet.Channel, error) // nil if the turn was not asked in a chat
	conversation string
	active       bool
}

// connectChat points the turn's progress at the chat that has asked the present question, if one has.
func (t *turn) connectChat(ctx context.Context) {
	t.chat.mu.Lock()
	defer t.chat.mu.Unlock()
	t.chat.conversation = t.session.Conversation
	t.chat.open = nil
	if t.messages.question().ReplyTarget() == core.ToChat {
		t.chat.open = func() (fleet.Channel, error) { return t.openChat(ctx) }
	}
}

func (t *turn) openChat(ctx context.Context) (fleet.Channel, error) {
	// A new login in mid-turn can move the session to another connection.
	present, err := t.Store.AnySession(ctx, t.ref.ID)
	if err != nil {
		return fleet.Channel{}, err
	}
	connection, err := t.Store.Connection(ctx, present.UserID, present.ConnectionID)
	if err != nil {
		return fleet.Channel{}, err
	}
	return t.Fleet.Open(ctx, connection, 0)
}

// send calls push if there is a chat and its link is up, and reports whether that worked.
func (c *chat) send(push func(ch fleet.Channel, conversation string) error) bool {
	c.mu.Lock()
	open, conversation := c.open, c.conversation
	c.mu.Unlock()
	if open == nil {
		return false
	}
	ch, err := open()
	return err == nil && push(ch, conversation) == nil
}

func (c *chat) show(a protocol.ChatActivity) {
	sent := c.send(
		func(ch fleet.Channel, conversation string) error { return ch.Link.SendActivity(ch.ID, conversation, a) },
	)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active = sent && a.Status != protocol.ActivityIdle
}

// work shows an activity until done is called.
func (c *chat) work(a protocol.ChatActivity) (done func()) {
	return repeat(previewDelay, activityRepeat, func() { c.show(a) })
}

// rest ends the activity, if one is showing.
func (c *chat) rest() {
	c.mu.Lock()
	active := c.active
	c.mu.Unlock()
	if active {
		c.show(protocol.ChatActivity{Status: protocol.ActivityIdle})
	}
}

// repeat calls do after first, and then at an interval. Stop waits for a call that is under way.
func repeat(first, interval time.Duration, do func()) (stop func()) {
	quit, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for wait := first; ; wait = interval {
			select {
			case <-quit:
				return
			case <-time.After(wait):
				do()
			}
		}
	}()
	return func() {
		close(quit)
		<-ended
	}
}
