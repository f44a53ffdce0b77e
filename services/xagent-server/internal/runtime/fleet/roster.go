package fleet

import (
	"context"
	"reflect"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// roster is the catalog at one moment. It never changes; Sync replaces it.
type roster struct {
	// entries are the connectors, oldest first.
	entries []entry
	// routes has the connectors of each tool, by the id that users see.
	// A declared id that two kinds share leads to those of both.
	routes map[string][]Route
}

// entry is one connector of a roster.
type entry struct {
	record core.Connector
	tools  []Tool
	member *member
}

func (r *roster) find(id core.ConnectorID) (entry, bool) {
	for _, e := range r.entries {
		if e.record.ID == id {
			return e, true
		}
	}
	return entry{}, false
}

func (r *roster) has(m *member) bool {
	e, _ := r.find(m.id)
	return e.member == m
}

// Sync follows the catalog as it is now.
func (f *Fleet) Sync(ctx context.Context) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	records, err := f.store.Connectors(ctx)
	if err != nil {
		return err
	}
	if f.ctx.Err() != nil {
		return nil // the fleet is closed
	}
	old := f.roster.Load()
	next, err := f.nextRoster(old, records)
	if err != nil {
		return err
	}
	f.roster.Store(next)

	for _, e := range old.entries {
		if !next.has(e.member) {
			e.member.retire()
		}
	}
	for _, e := range next.entries {
		if !old.has(e.member) {
			e.member.start(e.record.Disabled)
		}
		e.member.follow(e.record.Card)
	}
	return nil
}

// nextRoster keeps what still holds of the old one: compiled tools, and members with their links.
func (f *Fleet) nextRoster(old *roster, records []core.Connector) (*roster, error) {
	next := &roster{}
	for _, record := range records {
		e, known := old.find(record.ID)
		if !known || !reflect.DeepEqual(e.record.Card, record.Card) {
			e.tools = toolsOf(record)
		}
		if !known || !reachedAlike(e.record, record) {
			m, err := newMember(f, record)
			if err != nil {
				return nil, err
			}
			e.member = m
		}
		e.record = record
		next.entries = append(next.entries, e)
	}
	next.nameTools()
	return next, nil
}

// reachedAlike reports whether one member can serve both versions of a connector's record.
func reachedAlike(a, b core.Connector) bool {
	return a.URL == b.URL && a.APIKey == b.APIKey && a.Disabled == b.Disabled
}
