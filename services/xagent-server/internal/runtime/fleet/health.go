package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	probeTimeout   = 5 * time.Second
	inspectTimeout = 15 * time.Second
	keptProbes     = 60
)

// Inspect fetches the Card and Skill at an address, and tries the key and the handshake.
func Inspect(ctx context.Context, baseURL string, key secret.Value) (core.Connector, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	record := core.Connector{APIKey: secret.Value(core.Trim(key.Reveal()))}
	c, err := client.New(baseURL, record.APIKey)
	if err == nil {
		base, _ := protocol.ParseBaseURL(baseURL)
		record.URL = base.String()
		err = fetch(ctx, c, &record)
	}
	if err == nil {
		var l *client.Link
		if l, err = c.Dial(ctx, record.Card, client.Host{}); err == nil {
			record.InstanceID = l.ConnectorID()
			l.Close()
		}
	}
	if err != nil {
		return record, core.NewError(core.Invalid, "connector.refused", err.Error())
	}
	return record, nil
}

// fetch fills in the Card, Skill and revision: all of them, or none.
func fetch(ctx context.Context, c *client.Client, record *core.Connector) error {
	// Health comes first, so that a change in between leaves an old revision, and is fetched at the next probe.
	health, healthErr := c.Health(ctx)
	card, err := c.Card(ctx)
	if _, answered := errors.AsType[*client.StatusError](err); answered {
		return texts.Catalog.Error("link.no_card", err)
	}
	switch {
	case err != nil:
		return err
	case healthErr != nil:
		return healthErr
	case record.ID != "" && core.ConnectorID(card.ID) != record.ID:
		return texts.Catalog.Error("link.other_connector", card.ID)
	}
	skill, err := c.Skill(ctx, card)
	if err != nil {
		return err
	}
	record.ID, record.Card, record.Skill, record.Revision = core.ConnectorID(card.ID), card, skill, revision(health)
	return nil
}

func revision(h protocol.Health) string {
	return fmt.Sprint(h.CardVersion, "|", h.ProtocolVersion, "|", h.Build, "|", h.CardRevision)
}

// Probe checks a connector now, and waits a moment for its link. With refetch it takes the Card and Skill even if they seem unchanged.
func (f *Fleet) Probe(ctx context.Context, id core.ConnectorID, refetch bool) (Status, error) {
	if err := f.Sync(ctx); err != nil {
		return Status{}, err
	}
	e, err := f.entry(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if !e.record.Disabled && e.member.probe(refetch) {
		_, _ = e.member.awaitLink(ctx, probeTimeout)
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

func (m *member) probe(refetch bool) bool {
	m.probing.Lock()
	defer m.probing.Unlock()
	record, current := m.record()
	if !current {
		return false
	}
	ctx, cancel := context.WithTimeout(m.ctx, probeTimeout)
	defer cancel()
	started := time.Now()
	health, err := m.client.Health(ctx)
	if err == nil && health.CardID != "" && core.ConnectorID(health.CardID) != m.id {
		err = texts.Catalog.Error("link.other_connector", health.CardID)
	}
	m.noteProbe(Probe{At: started.UnixMilli(), Took: time.Since(started), OK: err == nil}, errors.Is(err, client.ErrWrongKey))
	if err != nil {
		m.fail(err.Error())
		return false
	}
	if refetch || revision(health) != record.Revision {
		if err := m.refresh(record); err != nil {
			m.fail(texts.English("link.card_kept", storage.Reason(err)))
		}
	}
	poke(m.dialNow)
	return true
}

func (m *member) noteProbe(p Probe, wrongKey bool) {
	m.mu.Lock()
	m.probes = append(slices.Clone(m.probes[max(0, len(m.probes)-keptProbes+1):]), p)
	m.mu.Unlock()
	m.note(func(c *condition) {
		c.probeRefused = wrongKey
		switch {
		case p.OK:
			c.failures = 0
		case !wrongKey:
			c.failures++
		}
	})
}

func (m *member) refresh(fetched core.Connector) error {
	ctx, cancel := context.WithTimeout(m.ctx, inspectTimeout)
	defer cancel()
	if err := fetch(ctx, m.client, &fetched); err != nil {
		return err
	}
	return m.save(func(c *core.Connector) { c.Card, c.Skill, c.Revision = fetched.Card, fetched.Skill, fetched.Revision })
}

func (m *member) save(edit func(*core.Connector)) error {
	err := m.fleet.store.Write(m.ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connector(ctx, m.id)
		if err != nil {
			return err
		}
		edit(&c)
		return tx.SaveConnector(ctx, c)
	})
	if err != nil {
		return err
	}
	return m.fleet.Sync(m.ctx)
}
