package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxConnectors = 200

var errNoConnector = core.NewError(core.NotFound, "connector.not_found")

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

// Add is for admins. It returns once the connector's Card, Skill and link have been tried.
func (svc *Service) Add(ctx context.Context, by core.User, baseURL string, key secret.Value) (fleet.Status, error) {
	return svc.register(ctx, by, baseURL, key, false)
}

// Ensure registers a connector for the operator, or gives the one with its Card id this address and key.
func (svc *Service) Ensure(ctx context.Context, baseURL string, key secret.Value) (fleet.Status, error) {
	return svc.register(ctx, core.Operator, baseURL, key, true)
}

func (svc *Service) register(ctx context.Context, by core.User, baseURL string, key secret.Value, replace bool) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	c, err := fleet.Inspect(ctx, baseURL, key)
	if err != nil {
		return fleet.Status{}, err
	}
	c.CreatedAt = svc.store.Clock.Now()
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		all, err := tx.Connectors(ctx)
		i := slices.IndexFunc(all, func(known core.Connector) bool { return known.ID == c.ID })
		switch {
		case err != nil:
			return err
		case i >= 0 && !replace:
			return core.NewError(core.Conflict, "connector.already_registered", c.ID)
		case i >= 0 && all[i].URL == c.URL && all[i].APIKey == c.APIKey:
			return nil
		case i >= 0:
			all[i].URL, all[i].APIKey = c.URL, c.APIKey
			return errors.Join(tx.SaveConnector(ctx, all[i]), tx.AuditChange(ctx, by, "connector.update", string(c.ID), "address or key"))
		case len(all) >= maxConnectors:
			return core.NewError(core.Conflict, "connector.too_many", maxConnectors)
		}
		return errors.Join(tx.SaveConnector(ctx, c), tx.AuditChange(ctx, by, "connector.add", string(c.ID), c.URL))
	})
	if err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, c.ID, false)
}

// Change holds the fields to change; nil leaves one alone.
type Change struct {
	URL      *string
	APIKey   *secret.Value
	Disabled *bool
	Shared   *bool
}

// Update is for admins. A new address or key is tried first, and must lead to the same Card id.
func (svc *Service) Update(ctx context.Context, by core.User, id core.ConnectorID, change Change) (fleet.Status, error) {
	old, err := svc.Get(ctx, by, id)
	if err != nil {
		return old, err
	}
	reached := old.Connector
	if baseURL, key := *cmp.Or(change.URL, &old.URL), *cmp.Or(change.APIKey, &old.APIKey); baseURL != old.URL || key != old.APIKey {
		if reached, err = fleet.Inspect(ctx, baseURL, key); err != nil {
			return old, err
		}
		if reached.ID != id {
			return old, core.NewError(core.Invalid, "connector.other_at_address", reached.ID, id)
		}
	}
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connector(ctx, id)
		if err != nil {
			return err
		}
		c.URL, c.APIKey, c.Disabled, c.Shared = reached.URL, reached.APIKey, *cmp.Or(change.Disabled, &c.Disabled), *cmp.Or(change.Shared, &c.Shared)
		detail := fmt.Sprintf("%s, new key %t, disabled %t, shared %t", c.URL, c.APIKey != old.APIKey, c.Disabled, c.Shared)
		return errors.Join(tx.SaveConnector(ctx, c), tx.AuditChange(ctx, by, "connector.update", string(id), detail))
	})
	if err != nil {
		return old, err
	}
	return svc.fleet.Probe(ctx, id, false)
}

// Probe is for admins. It checks the connector's health now, and fetches its Card and Skill again.
func (svc *Service) Probe(ctx context.Context, by core.User, id core.ConnectorID) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, id, true)
}

// Remove is for admins. Every user's connection to it goes too, and its pending approvals are withdrawn.
// The connector is asked to erase the users' logins. Unerased counts the users whose logins stay in it.
func (svc *Service) Remove(ctx context.Context, by core.User, id core.ConnectorID) (unerased int, err error) {
	if err := by.RequireAdmin(); err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx) // a connector whose logins are erased must not stay
	unerased, err = svc.fleet.EraseLogins(ctx, id)
	if err != nil {
		return 0, err
	}
	detail := ""
	if unerased > 0 {
		detail = fmt.Sprintf("logins not erased: %d, because the connector did not answer", unerased)
	}
	if err := svc.releaseUsers(ctx, id); err != nil {
		return 0, err
	}
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		if err := tx.DeleteConnector(ctx, id); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "connector.remove", string(id), detail)
	})
	if err != nil {
		return 0, err
	}
	return unerased, svc.fleet.Sync(ctx)
}

// releaseUsers withdraws the approvals that wait for a connector, and removes each user's connection to it.
func (svc *Service) releaseUsers(ctx context.Context, id core.ConnectorID) error {
	pending, err := svc.store.ConnectorApprovals(ctx, id)
	if err != nil {
		return err
	}
	for _, asked := range pending {
		if err := approval.WithdrawIfPending(ctx, svc.store, asked, core.ApprovalCanceled); err != nil {
			return err
		}
	}
	connections, err := svc.store.ConnectionsTo(ctx, id)
	if err != nil {
		return err
	}
	for _, listed := range connections {
		err := svc.store.Write(ctx, storage.OnUser(listed.UserID), func(ctx context.Context, tx *storage.Tx) error {
			c, err := tx.Connection(ctx, listed.UserID, listed.ID)
			if err != nil {
				return err
			}
			return fleet.DeleteConnection(ctx, tx, c)
		})
		if err != nil && !core.IsNotFound(err) {
			return err
		}
	}
	return nil
}
