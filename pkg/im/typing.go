package im

import (
	"cmp"
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// typingLife is how long typing goes on after the host's last word of activity.
const typingLife = 2 * time.Minute

// typing is guarded by its login's mu.
type typing struct {
	until time.Time
	idle  chan struct{}
}

// Activity implements connector.Chat.
func (e *Engine) Activity(b tool.Binding, conversation string, a protocol.ChatActivity) {
	l := e.login(b.ID)
	if l == nil {
		return
	}
	typist, ok := l.account.client.(platform.Typist)
	if !ok {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.enter(conversation)
	defer l.leave(c)
	switch until := time.Now().Add(typingLife); {
	case a.Status == protocol.ActivityIdle && c.typing != nil:
		c.typing.until = time.Time{}
		signal(c.typing.idle)
	case a.Status == protocol.ActivityIdle:
	case c.typing != nil:
		c.typing.until = until
	default:
		t := &typing{until: until, idle: make(chan struct{}, 1)}
		c.typing = t
		l.enter(conversation)
		e.spawn(func() { l.keepTyping(typist, c, t) })
	}
}

// keepTyping never takes the conversation's turn, so it holds up no message.
func (l *login) keepTyping(typist platform.Typist, c *conversation, t *typing) {
	to, err := l.chat(c.key)
	if err != nil {
		l.locked(func() { l.endTyping(c) })
		return
	}
	shown := false
	for {
		on, ended := l.nextTyping(c, shown)
		if ended {
			return
		}
		if _, blocked := l.account.pacer.state(to); blocked == 0 {
			_ = l.account.call(l.ctx, to, quickTimeout, func(ctx context.Context) error {
				return typist.Typing(ctx, to, on)
			})
		}
		shown = on
		if on {
			select {
			case <-time.After(cmp.Or(l.e.traits.TypingGap, 5*time.Second)):
			case <-t.idle:
			case <-l.ctx.Done():
			}
		}
	}
}

// nextTyping reports whether typing should show. It ends the typing once that is neither wanted nor shown.
func (l *login) nextTyping(c *conversation, shown bool) (on, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	on = time.Now().Before(c.typing.until)
	if (on || shown) && l.ctx.Err() == nil {
		return on, false
	}
	l.endTyping(c)
	return false, true
}

// endTyping needs mu held.
func (l *login) endTyping(c *conversation) {
	c.typing = nil
	l.leave(c)
}
