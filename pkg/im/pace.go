package im

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"golang.org/x/time/rate"
)

// maxThrottle is the longest retry-after that a delivery waits out.
// After a longer one, the host is told to come back.
const maxThrottle = 3 * time.Minute

// pacer spaces the sends of one account. Threads of a chat share its allowance.
type pacer struct {
	traits   platform.Traits
	settings Settings
	all      *rate.Limiter
	// turns lets the logins wait for all in turn, so that one with many chats cannot book it far ahead.
	turns *fair.Semaphore[string]

	mu      sync.Mutex
	chats   map[string]*chatPace
	pruneAt int
}

type chatPace struct {
	limit   *rate.Limiter
	blocked time.Time
}

func newPacer(t platform.Traits, s Settings) *pacer {
	return &pacer{
		traits:   t,
		settings: s,
		all:      rate.NewLimiter(rate.Every(s.scaled(t.AccountGap)), max(t.Burst, 1)),
		turns:    fair.New[string](fair.Limits{Total: 1, Share: 1, Queue: math.MaxInt}),
		chats:    map[string]*chatPace{},
	}
}

// chat returns a chat's pace. The caller holds mu.
func (p *pacer) chat(to platform.Chat) *chatPace {
	if c := p.chats[to.ID]; c != nil {
		return c
	}
	if len(p.chats) >= p.pruneAt {
		maps.DeleteFunc(p.chats, func(_ string, c *chatPace) bool {
			return rested(c.limit) && time.Now().After(c.blocked)
		})
		p.pruneAt = 2*len(p.chats) + 64
	}
	gap := p.traits.DirectGap
	if to.Group {
		gap = p.traits.GroupGap
	}
	c := &chatPace{limit: rate.NewLimiter(rate.Every(p.settings.scaled(gap)), max(p.traits.Burst, 1))}
	p.chats[to.ID] = c
	return c
}

func rested(l *rate.Limiter) bool { return l.Limit() == rate.Inf || l.Tokens() >= float64(l.Burst()) }

func (p *pacer) block(to platform.Chat, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.chat(to)
	if until := time.Now().Add(d); until.After(c.blocked) {
		c.blocked = until
	}
}

// state returns a chat's limiter, and what is left of its retry-after.
func (p *pacer) state(to platform.Chat) (*rate.Limiter, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.chat(to)
	return c.limit, max(0, time.Until(c.blocked))
}

// wait returns when a login may send a message.
func (p *pacer) wait(ctx context.Context, loginKey string, to platform.Chat) error {
	limit, blocked := p.state(to)
	for blocked > 0 {
		if blocked > maxThrottle {
			return fail(platform.Throttled, "reply.throttled", blocked.Round(time.Second))
		}
		if !sleep(ctx, blocked) {
			return ctx.Err()
		}
		limit, blocked = p.state(to)
	}
	if err := limit.Wait(ctx); err != nil {
		return err
	}
	release, err := p.turns.Acquire(ctx, loginKey)
	if err != nil {
		return err
	}
	defer release()
	return p.all.Wait(ctx)
}

// spare takes a send for a preview, but only one that leaves some for a final.
func (p *pacer) spare(to platform.Chat) bool {
	free := func(l *rate.Limiter) bool { return rested(l) || l.Tokens() >= 2 }
	limit, blocked := p.state(to)
	return blocked == 0 && free(limit) && free(p.all) && limit.Allow() && p.all.Allow()
}
