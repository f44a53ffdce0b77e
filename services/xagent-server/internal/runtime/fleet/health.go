package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	probeTimeout = 5 * time.Second
	keptProbes   = 60
)

// Probe is one health check.
type Probe struct {
	At   int64
	Took time.Duration
	OK   bool
}

// Probe checks a connector now, and waits a moment for its link.
// With refetch it takes the Card and Skill even if they seem unchanged.
func (f *Fleet) Probe(ctx context.Context, id core.ConnectorID, refetch bool) (Status, error) {
	if err := f.Sync(ctx); err != nil {
		return Status{}, err
	}
	e, err := f.entry(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if !e.record.Disabled {
		healthy := e.member.probe(refetch)
		if healthy {
			_, _ = e.member.awaitLink(ctx, probeTimeout) // the status says whether one came
		}
	}
	return f.Find(ctx, id)
}

func (m *member) keepProbing() {
	tick := time.NewTicker(m.fleet.probeInterval)
	defer tick.Stop()
	for {
		m.probe(false)
		select {
		case <-m.ctx.Done():
			return
		case <-tick.C:
		case <-m.probeNow:
		}
	}
}

func (m *member) probe(refetch bool) (healthy bool) {
	m.probing.Lock()
	defer m.probing.Unlock()
	record, current := m.record()
	if !current {
		return false
	}
	started := time.Now()
	health, err := m.askHealth(record.Card.ID)
	m.noteProbe(started, err)
	if err != nil {
		m.fail(err.Error())
		return false
	}
	if refetch || revision(health) != record.Revision {
		if err := m.refetchDocuments(record.Card.ID); err != nil {
			m.fail(texts.English("link.card_kept", storage.Reason(err)))
		}
	}
	m.dialNow.send()
	return true
}

func (m *member) askHealth(cardID string) (protocol.Health, error) {
	ctx, cancel := context.WithTimeout(m.ctx, probeTimeout)
	defer cancel()
	health, err := m.client.Health(ctx)
	if err != nil {
		return health, err
	}
	if health.CardID != "" && health.CardID != cardID {
		return health, texts.Catalog.Error("link.other_connector", health.CardID)
	}
	return health, nil
}

func (m *member) noteProbe(started time.Time, err error) {
	p := Probe{At: started.UnixMilli(), Took: time.Since(started), OK: err == nil}
	m.mu.Lock()
	m.probes = slices.Concat(m.probes, []Probe{p})
	if len(m.probes) > keptProbes {
		m.probes = m.probes[1:]
	}
	m.mu.Unlock()

	m.note(func(c *condition) {
		c.probeRefused = errors.Is(err, client.ErrWrongKey)
		switch {
		case p.OK:
			c.failures = 0
		case !c.probeRefused:
			c.failures++
		}
	})
}

func (m *member) refetchDocuments(cardID string) error {
	ctx, cancel := context.WithTimeout(m.ctx, inspectTimeout)
	defer cancel()
	docs, err := fetchDocuments(ctx, m.client)
	if err != nil {
		return err
	}
	if docs.card.ID != cardID {
		return texts.Catalog.Error("link.other_connector", docs.card.ID)
	}
	return m.save(docs.putIn)
}
