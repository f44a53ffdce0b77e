package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// quietTime is how long an error that repeats is not logged again.
const quietTime = time.Minute

// signal wakes a loop. Signals that come while the loop is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// member is the live side of one connector at one address and key.
type member struct {
	fleet  *Fleet
	id     core.ConnectorID
	client *client.Client
	log    *zap.Logger

	// ctx ends when the member is retired: its connector was changed or removed, or the fleet was closed.
	ctx    context.Context
	retire context.CancelFunc

	probeNow, dialNow, channelsChanged signal
	// probing lets one probe run at a time.
	probing sync.Mutex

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
	m := &member{
		fleet:           f,
		id:              record.ID,
		client:          c,
		log:             f.log.With(zap.String("connector", string(record.ID))),
		probeNow:        newSignal(),
		dialNow:         newSignal(),
		channelsChanged: newSignal(),
		linked:          make(chan struct{}),
	}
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

// record returns the connector's record, and whether this member is still the one that serves it.
func (m *member) record() (record core.Connector, current bool) {
	e, _ := m.fleet.roster.Load().find(m.id)
	return e.record, e.member == m
}

// save edits the connector's record in the catalog.
func (m *member) save(edit func(*core.Connector)) error {
	err := m.fleet.store.Write(m.ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		record, err := tx.Connector(ctx, m.id)
		if err != nil {
			return err
		}
		all, err := tx.Connectors(ctx)
		if err != nil {
			return err
		}
		record.ClaimKeys(all) // one that release 0.1 stored has no claims yet, and keeps the keys of its old Card
		edit(&record)
		record.ClaimKeys(all)
		return tx.SaveConnector(ctx, record)
	})
	if err != nil {
		return err
	}
	return m.fleet.Sync(m.ctx)
}

// fail keeps an error for the admin, and logs it unless it repeats the last.
func (m *member) fail(text string) {
	if m.ctx.Err() != nil {
		return
	}
	now := m.fleet.store.Clock.Now()
	m.mu.Lock()
	repeated := m.lastError == text && now-m.lastErrorAt < quietTime.Milliseconds()
	m.lastError = text
	m.lastErrorAt = now
	m.mu.Unlock()
	if !repeated {
		m.log.Warn(text)
	}
}
