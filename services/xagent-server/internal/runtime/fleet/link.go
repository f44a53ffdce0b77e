package fleet

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"golang.org/x/sync/errgroup"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 3 * time.Second
	// openers is how many channels are restored at once on a new link.
	openers = 16
)

// link is a client.Link with the channels that are open on it.
type link struct {
	*client.Link

	// channels maps an id to true if it is open, and to false if the connector has forgotten it.
	channels  sync.Map
	suspended suspensions
}

func (m *member) keepLinked() {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		started := time.Now()
		l, err := m.dial()
		m.note(func(c *condition) {
			c.dialFailed = err != nil && m.ctx.Err() == nil
			c.dialRefused = errors.Is(err, client.ErrWrongKey)
		})
		if err != nil {
			m.fail(texts.English("link.none", secret.Reason(err)))
		} else {
			m.serve(l)
		}
		if time.Since(started) > maxBackoff {
			backoff = firstBackoff
		}
		select {
		case <-m.ctx.Done():
			return
		case <-time.After(backoff/2 + rand.N(backoff/2)):
		case <-m.dialNow:
			time.Sleep(firstBackoff) // a probe that succeeds must not make a failing hello spin
		}
	}
}

func (m *member) dial() (*link, error) {
	record, current := m.record()
	if !current {
		return nil, context.Canceled
	}
	host := client.Host{ConnectorID: record.InstanceID, OnDescriptor: func(channelID string, d *protocol.Descriptor) {
		m.fleet.Note(m.ctx, m.id, channelID, d)
	}}
	if onChat := m.fleet.onChat; onChat != nil {
		host.OnChat = func(ctx context.Context, channelID, conversation string, message protocol.ChatMessage) protocol.ChatAck {
			return onChat(ctx, m.id, channelID, conversation, message)
		}
	}
	l, err := m.client.Dial(m.ctx, record.Card, host)
	if protocol.CodeOf(err) == protocol.CodeConnectorIDMismatch {
		host.ConnectorID = ""
		l, err = m.client.Dial(m.ctx, record.Card, host)
	}
	if err != nil {
		return nil, err
	}
	if l.ConnectorID() != record.InstanceID {
		m.log.Warn("the connector has a new state; its users must log in again unless the old state is restored")
		if err := m.save(func(c *core.Connector) { c.InstanceID = l.ConnectorID() }); err != nil {
			l.Close()
			return nil, err
		}
	}
	return &link{Link: l}, nil
}

// dialOnce opens a link for one errand, which takes no chat messages. The caller closes it.
func (m *member) dialOnce(ctx context.Context) (*link, error) {
	record, current := m.record()
	if !current {
		return nil, context.Canceled
	}
	l, err := m.client.Dial(ctx, record.Card, client.Host{})
	if err != nil {
		return nil, err
	}
	return &link{Link: l}, nil
}

// serve keeps the channels open on a link, until it ends.
func (m *member) serve(l *link) {
	m.mu.Lock()
	m.link = l
	close(m.linked)
	failing := m.condition.failures > 0 || m.condition.wrongKey()
	m.mu.Unlock()
	if failing {
		poke(m.probeNow)
	}
	ctx, cancel := context.WithCancel(m.ctx)
	var opening sync.WaitGroup
	opening.Go(func() {
		for ctx.Err() == nil {
			m.openAll(ctx, l)
			m.suspendDisabled(ctx, l, "")
			select {
			case <-m.reopen:
			case <-ctx.Done():
			}
		}
	})
	select {
	case <-l.Done():
		m.fail(texts.English("link.ended", secret.Reason(l.Err())))
	case <-m.ctx.Done():
	}
	m.mu.Lock()
	m.link, m.linked = nil, make(chan struct{})
	m.mu.Unlock()
	cancel()
	l.Close()
	opening.Wait()
	// A restart may have brought a new Card.
	time.AfterFunc(time.Second, func() { poke(m.probeNow) })
}

// openAll opens every stored channel, so that chat messages and Descriptors arrive unasked.
func (m *member) openAll(ctx context.Context, l *link) {
	ids, err := m.fleet.store.Channels(ctx, m.id)
	if err != nil {
		return // tried again at the next Sync
	}
	var g errgroup.Group
	g.SetLimit(openers)
	for _, id := range ids {
		if _, known := l.channels.Load(id); !known {
			g.Go(func() error { return m.open(ctx, l, id) })
		}
	}
	if err := g.Wait(); err != nil && ctx.Err() == nil && protocol.CodeOf(err) != protocol.CodeNotAuthenticated {
		m.fail(texts.English("link.channel_not_opened", secret.Reason(err)))
	}
}

// presentLink returns nil if there is none.
func (m *member) presentLink() *link {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.link
}

func (m *member) awaitLink(ctx context.Context, wait time.Duration) (*link, error) {
	var deadline <-chan time.Time
	for {
		m.mu.Lock()
		l, linked := m.link, m.linked
		m.mu.Unlock()
		if l != nil {
			return l, nil
		}
		if deadline == nil {
			deadline = time.After(wait)
		}
		select {
		case <-linked:
		case <-deadline:
			return nil, ErrOffline
		case <-m.ctx.Done():
			return nil, ErrOffline
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// follow gives the link the present Card, and has it open any new channels.
func (m *member) follow(card *protocol.Card) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.link != nil {
		m.link.SetTools(card.Tools)
	}
	poke(m.reopen)
}
