package fleet

import (
	"context"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
)

// member is the live side of one connector at one address and key.
type member struct {
	fleet  *Fleet
	id     core.ConnectorID
	client *client.Client
	log    *zap.Logger

	ctx    context.Context
	retire context.CancelFunc
	// Signals of capacity one.
	probeNow, dialNow, reopen chan struct{}
	probing                   sync.Mutex

	mu          sync.Mutex
	condition   condition
	lastError   string
	lastErrorAt int64
	probes      []Probe // replaced, never changed in place
	link        *link
	linked      chan struct{} // closed while link is set
}

func newMember(f *Fleet, record core.Connector) (*member, error) {
	c, err := client.New(record.URL, record.APIKey)
	if err != nil {
		return nil, err
	}
	m := &member{fleet: f, id: record.ID, client: c, log: f.log.With(zap.String("connector", string(record.ID))),
		probeNow: make(chan struct{}, 1), dialNow: make(chan struct{}, 1), reopen: make(chan struct{}, 1), linked: make(chan struct{})}
	m.ctx, m.retire = context.WithCancel(f.ctx)
	return m, nil
}

func (m *member) start(disabled bool) {
	if disabled {
		m.fleet.background.Go(m.keepSuspending)
		return
	}
	m.fleet.background.Go(m.keepProbing)
	m.fleet.background.Go(m.keepLinked)
}

func (m *member) record() (core.Connector, bool) {
	e, ok := m.fleet.roster.Load().find(m.id)
	return e.record, ok && e.member == m
}

// fail keeps an error for the admin, and logs it unless it repeats the last.
func (m *member) fail(text string) {
	if m.ctx.Err() != nil {
		return
	}
	m.mu.Lock()
	repeated := m.lastError == text && m.fleet.store.Clock.Now()-m.lastErrorAt < 60_000
	m.lastError, m.lastErrorAt = text, m.fleet.store.Clock.Now()
	m.mu.Unlock()
	if !repeated {
		m.log.Warn(text)
	}
}
