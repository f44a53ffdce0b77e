package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxConnectors = 200

var errNoConnector = core.NewError(core.NotFound, "connector.not_found")

// Connectors is for admins.
func (a *App) Connectors(by core.User) ([]fleet.Status, error) {
	if err := requireAdmin(by); err != nil {
		return nil, err
	}
	return a.fleet.Connectors(), nil
}

// Connector is for admins.
func (a *App) Connector(ctx context.Context, by core.User, id core.ConnectorID) (fleet.Status, error) {
	if err := requireAdmin(by); err != nil {
		return fleet.Status{}, err
	}
	return a.fleet.Find(ctx, id)
}

// AddConnector is for admins. It returns once the connector's Card, Skill and link have been tried.
func (a *App) AddConnector(ctx context.Context, by core.User, baseURL string, key secret.Value) (fleet.Status, error) {
	return a.register(ctx, by, baseURL, key, false)
}

// EnsureConnector registers a connector for the operator, or gives the one with its Card id this address and key.
func (a *App) EnsureConnector(ctx context.Context, baseURL string, key secret.Value) (fleet.Status, error) {
	return a.register(ctx, Operator, baseURL, key, true)
}

func (a *App) register(ctx context.Context, by core.User, baseURL string, key secret.Value, replace bool) (fleet.Status, error) {
	if err := requireAdmin(by); err != nil {
		return fleet.Status{}, err
	}
	c, err := fleet.Inspect(ctx, baseURL, key)
	if err != nil {
		return fleet.Status{}, err
	}
	c.CreatedAt = a.store.Clock.Now()
	err = a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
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
	return a.fleet.Probe(ctx, c.ID, false)
}

// ConnectorChange holds the fields to change; nil leaves one alone.
type ConnectorChange struct {
	URL      *string
	APIKey   *secret.Value
	Disabled *bool
	Shared   *bool
}

// UpdateConnector is for admins. A new address or key is tried first, and must lead to the same Card id.
func (a *App) UpdateConnector(ctx context.Context, by core.User, id core.ConnectorID, change ConnectorChange) (fleet.Status, error) {
	old, err := a.Connector(ctx, by, id)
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
	err = a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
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
	return a.fleet.Probe(ctx, id, false)
}

// ProbeConnector is for admins. It checks the connector's health now, and fetches its Card and Skill again.
func (a *App) ProbeConnector(ctx context.Context, by core.User, id core.ConnectorID) (fleet.Status, error) {
	if err := requireAdmin(by); err != nil {
		return fleet.Status{}, err
	}
	return a.fleet.Probe(ctx, id, true)
}

// RemoveConnector is for admins. Every user's connection to it goes too, and its pending approvals are withdrawn.
// The connector is asked to erase the users' logins. Unerased counts the users whose logins stay in it.
func (a *App) RemoveConnector(ctx context.Context, by core.User, id core.ConnectorID) (unerased int, err error) {
	if err := requireAdmin(by); err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx) // a connector whose logins are erased must not stay
	unerased, err = a.fleet.EraseLogins(ctx, id)
	if err != nil {
		return 0, err
	}
	detail := ""
	if unerased > 0 {
		detail = fmt.Sprintf("logins not erased: %d, because the connector did not answer", unerased)
	}
	err = a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error {
		if err := deleteConnector(ctx, tx, id); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "connector.remove", string(id), detail)
	})
	if err != nil {
		return 0, err
	}
	return unerased, a.fleet.Sync(ctx)
}

func deleteConnector(ctx context.Context, tx *storage.Tx, id core.ConnectorID) error {
	pending, err := tx.ConnectorApprovals(ctx, id)
	if err != nil {
		return err
	}
	for _, approval := range pending {
		if err := executor.Withdraw(ctx, tx, approval, core.ApprovalCanceled); err != nil {
			return err
		}
	}
	connections, err := tx.ConnectionsTo(ctx, id)
	if err != nil {
		return err
	}
	for _, c := range connections {
		if err := fleet.DeleteConnection(ctx, tx, c); err != nil {
			return err
		}
	}
	return tx.DeleteConnector(ctx, id)
}

// Offering is a connector as any user may see it: without its address, key and errors.
type Offering struct {
	Card     *protocol.Card
	Health   core.Health
	Disabled bool
	// WrongKey means that the connector refuses the server's key.
	WrongKey bool
	// Unlinked means that the last attempt at a link failed.
	Unlinked bool
	Tools    []fleet.Tool
}

func offering(s fleet.Status) Offering {
	return Offering{Card: s.Card, Health: s.Health, Disabled: s.Disabled, WrongKey: s.WrongKey,
		Unlinked: s.Unlinked, Tools: s.Tools}
}

// Catalog lists the connectors that users can connect to.
func (a *App) Catalog() []Offering {
	var all []Offering
	for _, s := range a.fleet.Connectors() {
		if !s.Disabled {
			all = append(all, offering(s))
		}
	}
	return all
}

// Card returns a connector's Card, also while it is disabled, or nil if there is no such connector.
func (a *App) Card(connectorID core.ConnectorID) *protocol.Card {
	s, _ := a.fleet.Connector(connectorID)
	return s.Card
}

// FlowDownload fetches the file that a login flow offers, such as the browser extension.
func (a *App) FlowDownload(ctx context.Context, connectorID core.ConnectorID, flowID string) (protocol.File, []byte, error) {
	s, err := a.fleet.Find(ctx, connectorID)
	if err != nil || s.Disabled {
		return protocol.File{}, nil, cmp.Or(err, errNoConnector)
	}
	flow, _ := s.Card.Flow(flowID)
	if flow.Download == nil {
		return protocol.File{}, nil, core.NewError(core.NotFound, "file.not_found")
	}
	f, data, err := s.Client.Download(ctx, protocol.File{DownloadURL: flow.Download.Path}, protocol.MaxFileBytes)
	if err != nil {
		return f, nil, core.NewError(core.Unavailable, "connector.refused", err.Error())
	}
	return f, data, nil
}

// RelayTarget returns the address of a WebSocket path that the connector's Card asks to have relayed. It needs no user.
func (a *App) RelayTarget(connectorID core.ConnectorID, path string) (*url.URL, error) {
	s, ok := a.fleet.Connector(connectorID)
	if !ok || s.Disabled || !slices.ContainsFunc(s.Card.RelayPaths, func(p string) bool { return strings.TrimPrefix(p, "/") == strings.TrimPrefix(path, "/") }) {
		return nil, core.NewError(core.NotFound, "connector.relay_not_found")
	}
	return s.Client.URL(path), nil
}
