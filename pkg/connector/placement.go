package connector

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	// stallPause is how long a link that has stopped acking is passed over, unless it acks after all.
	stallPause = 30 * time.Second
	// A conversation that has been quiet for placeLife is forgotten, and counts for no link.
	placeLife = 10 * time.Minute
	// maxPlaces bounds the conversations that are remembered. At the limit, all are placed anew.
	maxPlaces = 100_000
)

// conversationID names a conversation among those of all channels.
type conversationID struct {
	channel, key string
}

// placement decides which link gets a conversation's inbound messages. Each replica of the host has
// a link of its own and runs the turns of the messages that it takes, so this spreads the host's work.
// The zero value is ready to use.
type placement struct {
	mu     sync.Mutex
	places map[conversationID]place
	pruned time.Time
}

type place struct {
	link *link
	used time.Time
}

// chatLoad is what the placement knows of one link. The placement's mu guards it.
type chatLoad struct {
	conversations int
	// acked is when the link last settled a message.
	acked time.Time
	// missed is when it was sent the latest message that it did not ack in time.
	missed time.Time
}

func (c chatLoad) stalled() bool {
	return c.acked.Before(c.missed) && time.Since(c.missed) < stallPause
}

// choose places a conversation on one of the links, which are in the order in which they opened its channel.
// A conversation stays where it is, unless its link has stalled or a move makes the shares more even.
func (p *placement) choose(conversation conversationID, links []*link) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prune()
	working := slices.DeleteFunc(slices.Clone(links), func(l *link) bool { return l.load.stalled() })
	if len(working) == 0 {
		working = slices.Clone(links)
	}
	// Of equals the newest wins, since an older one may be what is left of a host that has reconnected.
	slices.Reverse(working)
	chosen := slices.MinFunc(working, func(a, b *link) int {
		return cmp.Compare(a.load.conversations, b.load.conversations)
	})
	present := p.places[conversation].link
	if slices.Contains(working, present) && present.load.conversations <= chosen.load.conversations+1 {
		chosen = present
	}
	p.move(conversation, chosen)
	return chosen
}

// assign places a conversation on the link that has settled its message.
func (p *placement) assign(conversation conversationID, l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.move(conversation, l)
}

// move needs mu held.
func (p *placement) move(conversation conversationID, to *link) {
	if p.places == nil {
		p.places = map[conversationID]place{}
	}
	if from := p.places[conversation].link; from != nil {
		from.load.conversations--
	}
	to.load.conversations++
	p.places[conversation] = place{link: to, used: time.Now()}
}

// prune forgets quiet conversations, once a minute. It needs mu held.
func (p *placement) prune() {
	full := len(p.places) >= maxPlaces
	if !full && time.Since(p.pruned) < time.Minute {
		return
	}
	p.pruned = time.Now()
	for conversation, at := range p.places {
		if full || time.Since(at.used) > placeLife {
			at.link.load.conversations--
			delete(p.places, conversation)
		}
	}
}

func (p *placement) noteAck(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.load.acked = time.Now()
}

// noteOverdue stalls a link, unless it has acked some other message since this one was sent.
func (p *placement) noteOverdue(l *link, sent time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sent.After(l.load.missed) {
		l.load.missed = sent
	}
}
