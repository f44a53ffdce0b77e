package registry

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxConnectors = 200

// Add is for admins. It returns once the connector's Card, Skill and link have been tried.
func (svc *Service) Add(ctx context.Context, by core.User, baseURL string, key secret.Value) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	found, err := fleet.Inspect(ctx, baseURL, key)
	if err != nil {
		return fleet.Status{}, err
	}
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		return add(ctx, tx, by, found)
	})
	if err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, found.ID, false)
}

func add(ctx context.Context, tx *storage.Tx, by core.User, c core.Connector) error {
	all, err := tx.Connectors(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(all, func(known core.Connector) bool { return known.ID == c.ID }) {
		return core.NewError(core.Conflict, "connector.already_registered", c.ID)
	}
	if len(all) >= maxConnectors {
		return core.NewError(core.Conflict, "connector.too_many", maxConnectors)
	}
	c.CreatedAt = tx.Clock.Now()
	if err := tx.SaveConnector(ctx, c); err != nil {
		return err
	}
	return tx.AuditChange(ctx, by, "connector.add", string(c.ID), c.URL)
}

// ensure registers a connector for the operator, or gives the one with its Card id this address and key.
func (svc *Service) ensure(ctx context.Context, baseURL string, key secret.Value) error {
	found, err := fleet.Inspect(ctx, baseURL, key)
	if err != nil {
		return err
	}
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		known, err := tx.Connector(ctx, found.ID)
		if core.IsNotFound(err) {
			return add(ctx, tx, core.Operator, found)
		}
		if err != nil {
			return err
		}
		return readdress(ctx, tx, known, found)
	})
	if err != nil {
		return err
	}
	_, err = svc.fleet.Probe(ctx, found.ID, false)
	return err
}

func readdress(ctx context.Context, tx *storage.Tx, known, found core.Connector) error {
	if known.URL == found.URL && known.APIKey == found.APIKey {
		return nil
	}
	known.URL = found.URL
	known.APIKey = found.APIKey
	if err := tx.SaveConnector(ctx, known); err != nil {
		return err
	}
	return tx.AuditChange(ctx, core.Operator, "connector.update", string(known.ID), "address or key")
}
