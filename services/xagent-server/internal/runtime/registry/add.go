package registry

import (
	"context"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxConnectors = 200

// Entry is a connector to register, as an admin or the config file gives it.
type Entry struct {
	URL    string
	APIKey secret.Value
	// Name may be empty for the first connector of a kind.
	Name string
}

// inspect checks the entry, and returns the record of the connector that answers at its address.
func (entry Entry) inspect(ctx context.Context) (core.Connector, error) {
	name, err := core.CleanConnectorName(entry.Name)
	if err != nil {
		return core.Connector{}, err
	}
	found, err := fleet.Inspect(ctx, entry.URL, entry.APIKey)
	found.Name = name
	return found, err
}

// Add is for admins. It returns once the connector's Card, Skill and link have been tried.
func (svc *Service) Add(ctx context.Context, by core.User, entry Entry) (fleet.Status, error) {
	if err := by.RequireAdmin(); err != nil {
		return fleet.Status{}, err
	}
	found, err := entry.inspect(ctx)
	if err != nil {
		return fleet.Status{}, err
	}
	var id core.ConnectorID
	err = svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) (err error) {
		id, err = add(ctx, tx, by, found)
		return err
	})
	if err != nil {
		return fleet.Status{}, err
	}
	return svc.fleet.Probe(ctx, id, false)
}

func add(ctx context.Context, tx *storage.Tx, by core.User, c core.Connector) (core.ConnectorID, error) {
	all, err := tx.Connectors(ctx)
	if err != nil {
		return "", err
	}
	siblings := ofKind(all, c.Card.ID)
	c.ID, err = chooseID(c, siblings)
	if err != nil {
		return "", err
	}
	if len(all) >= maxConnectors {
		return "", core.NewError(core.Conflict, "connector.too_many", maxConnectors)
	}
	c.ClaimKeys(siblings)
	c.CreatedAt = tx.Clock.Now()
	if err := tx.SaveConnector(ctx, c); err != nil {
		return "", err
	}
	if err := keepRulesFrom(ctx, tx, c.ID, all); err != nil {
		return "", err
	}
	detail := c.URL
	if c.Name != "" {
		detail = fmt.Sprintf("%s, name %q", c.URL, c.Name)
	}
	if err := noteName(ctx, tx, c); err != nil {
		return "", err
	}
	return c.ID, tx.AuditChange(ctx, by, "connector.add", string(c.ID), detail)
}

func ofKind(all []core.Connector, kind string) []core.Connector {
	return slices.DeleteFunc(slices.Clone(all), func(c core.Connector) bool { return c.ID.Kind() != kind })
}

// chooseID gives a new connector its id, or says why it cannot stand beside the others of its kind.
func chooseID(c core.Connector, siblings []core.Connector) (core.ConnectorID, error) {
	first := core.ConnectorID(c.Card.ID)
	for _, other := range siblings {
		switch {
		case other.URL == c.URL:
			return "", core.NewError(core.Conflict, "connector.address_registered", other.ID)
		case c.Name == "" && other.ID == first:
			return "", core.NewError(core.Conflict, "connector.already_registered", first)
		case c.Name != "" && other.IsCalled(c.Name):
			return "", core.NewError(core.Conflict, "connector.name_taken", c.Name)
		}
	}
	if core.NameInID(c.Name) == c.Card.ID { // it stands for a first one that has no name
		return "", core.NewError(core.Conflict, "connector.name_taken", c.Name)
	}
	if c.Name == "" || len(siblings) == 0 {
		return first, nil
	}
	return core.LaterConnectorID(c.Card.ID, c.Name), nil
}

// keepRulesFrom keeps the rules that allow calls to a kind from spreading to a new connector of that kind.
// Before are the connectors without the new one.
func keepRulesFrom(ctx context.Context, tx *storage.Tx, added core.ConnectorID, before []core.Connector) error {
	rules, err := tx.Rules(ctx, "")
	if err != nil {
		return err
	}
	removed := func(id core.ConnectorID) bool {
		return !slices.ContainsFunc(before, func(c core.Connector) bool { return c.ID == id })
	}
	joinsOthers := len(ofKind(before, added.Kind())) > 0
	for i, rule := range rules {
		notFor := slices.DeleteFunc(slices.Clone(rule.NotFor), removed)
		if joinsOthers && rule.MightSpread() {
			notFor = append(notFor, added)
		}
		rules[i].NotFor = notFor
	}
	return tx.ReplaceRules(ctx, "", rules)
}
