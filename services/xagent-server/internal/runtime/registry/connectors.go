package registry

import (
	"context"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// List is for admins.
func (svc *Service) List(by core.User) ([]fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return nil, err
	}
	return svc.fleet.Connectors(), nil
}

// Get is for admins.
func (svc *Service) Get(ctx context.Context, by core.User, id core.ConnectorID) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Find(ctx, id)
}

// Probe is for admins. It checks the connector's health now, and fetches its Card and Skill again.
func (svc *Service) Probe(ctx context.Context, by core.User, id core.ConnectorID) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, id, true)
}

// Change holds the fields to change; nil leaves one alone.
type Change struct {
	URL      *string
	APIKey   *secret.Value
	Disabled *bool
	Shared   *bool
}

func (change Change) applyTo(c core.Connector) core.Connector {
	if change.URL != nil {
		c.URL = *change.URL
	}
	if change.APIKey != nil {
		c.APIKey = *change.APIKey
	}
	if change.Disabled != nil {
		c.Disabled = *change.Disabled
	}
	if change.Shared != nil {
		c.Shared = *change.Shared
	}
	return c
}

// Update is for admins. A new address or key is tried first, and must lead to the same Card id.
func (svc *Service) Update(
	ctx context.Context, by core.User, id core.ConnectorID, change Change,
) (fleet.Status, error) {
	known, err := svc.Get(ctx, by, id)
	if err != nil {
		return fleet.Status{}, err
	}
	change, err = tryAddress(ctx, known.Connector, change)
	if err != nil {
		return fleet.Status{}, err
	}
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		old, err := tx.Connector(ctx, id)
		if err != nil {
			return err
		}
		c := change.applyTo(old)
		if c.URL != old.URL {
			if err := checkAddressFree(ctx, tx, c); err != nil {
				return err
			}
		}
		if err := tx.SaveConnector(ctx, c); err != nil {
			return err
		}
		detail := fmt.Sprintf("%s, new key %t, disabled %t, shared %t",
			c.URL, c.APIKey != old.APIKey, c.Disabled, c.Shared)
		return tx.AuditChange(ctx, by, "connector.update", string(id), detail)
	})
	if err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, id, false)
}

// tryAddress tries a new address or key. It returns the change with both as they were tried, or with neither.
func tryAddress(ctx context.Context, known core.Connector, change Change) (Change, error) {
	wanted := change.applyTo(known)
	if wanted.URL == known.URL && wanted.APIKey == known.APIKey {
		return Change{Disabled: change.Disabled, Shared: change.Shared}, nil
	}
	reached, err := fleet.Inspect(ctx, wanted.URL, wanted.APIKey)
	if err != nil {
		return Change{}, err
	}
	if reached.Card.ID != known.Card.ID {
		return Change{}, core.NewError(core.Invalid, "connector.other_at_address", reached.Card.ID, known.Card.ID)
	}
	change.URL = &reached.URL
	change.APIKey = &reached.APIKey
	return change, nil
}

// checkAddressFree refuses to point a connector at another of its kind, whose resources would get its keys.
func checkAddressFree(ctx context.Context, tx *storage.Tx, c core.Connector) error {
	all, err := tx.Connectors(ctx)
	if err != nil {
		return err
	}
	for _, other := range ofKind(all, c.ID.Kind()) {
		if other.ID != c.ID && other.URL == c.URL {
			return core.NewError(core.Conflict, "connector.address_registered", other.ID)
		}
	}
	return nil
}
