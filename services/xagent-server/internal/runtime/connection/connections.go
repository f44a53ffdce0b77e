package connection

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Connection is a user's connection with all that tells whether it works.
type Connection struct {
	core.Connection
	Connector Offering
	// Held lists the connection's sessions whose replies wait for the user to write.
	Held []storage.Held

	connector fleet.Status
}

// Status is the Descriptor's, as far as the connector can be reached.
func (c Connection) Status() protocol.Status { return c.connector.Limit(c.Connection.Status()) }

// Reason says why the status is not connected, if that is known.
func (c Connection) Reason() string {
	if problem := c.connector.Problem(); problem != nil {
		return problem.Error()
	}
	if c.Descriptor == nil {
		return ""
	}
	return c.Descriptor.Connection.Reason
}

// Resources are the Descriptor's, as far as the connector can be reached.
func (c Connection) Resources() []protocol.ResourceState {
	resources := slices.Clone(c.Connection.Resources())
	for i, r := range resources {
		resources[i].Status = c.connector.Limit(r.Status)
	}
	return resources
}

// ToolState says whether a tool works on the connection. Its id is the one that users see.
func (c Connection) ToolState(t fleet.Tool) protocol.ToolState {
	if c.connector.Problem() != nil {
		return protocol.ToolState{ID: t.ID, Status: protocol.ToolUnavailable, Permission: "unknown"}
	}
	if c.Descriptor != nil {
		for _, state := range c.Descriptor.Tools {
			if state.ID == t.RemoteID {
				state.ID = t.ID
				return state
			}
		}
	}
	if c.Status().NeedsLogin() {
		return protocol.ToolState{ID: t.ID, Status: protocol.ToolRequiresReauth}
	}
	return protocol.ToolState{ID: t.ID, Status: protocol.ToolAvailable}
}

// List lists the channels on which the user has logged in, as last known.
func (svc *Service) List(ctx context.Context, u core.User) ([]Connection, error) {
	stored, err := svc.store.Connections(ctx, u.ID)
	if err != nil {
		return nil, err
	}
	return svc.describe(ctx, u, slices.DeleteFunc(stored, func(c core.Connection) bool { return !c.Authenticated })...)
}

func (svc *Service) describe(ctx context.Context, u core.User, stored ...core.Connection) ([]Connection, error) {
	held, err := svc.store.HeldReplies(ctx, u.ID)
	if err != nil {
		return nil, err
	}
	var all []Connection
	for _, c := range stored {
		s, err := svc.fleet.Find(ctx, c.ConnectorID)
		if err != nil {
			return nil, err
		}
		own := slices.DeleteFunc(slices.Clone(held), func(h storage.Held) bool { return h.ConnectionID != c.ID })
		all = append(all, Connection{Connection: c, Connector: offering(s), Held: own, connector: s})
	}
	return all, nil
}

// Get returns a connection, or the channel of a first login, freshly asked of its connector if that answers.
func (svc *Service) Get(ctx context.Context, u core.User, id core.ConnectionID) (Connection, error) {
	c, err := svc.store.Connection(ctx, u.ID, id)
	if err != nil {
		return Connection{}, err
	}
	svc.fleet.Refresh(ctx, c)
	return svc.storedConnection(ctx, u, id)
}

func (svc *Service) storedConnection(ctx context.Context, u core.User, id core.ConnectionID) (Connection, error) {
	c, err := svc.store.Connection(ctx, u.ID, id)
	if err != nil {
		return Connection{}, err
	}
	all, err := svc.describe(ctx, u, c)
	if err != nil {
		return Connection{}, err
	}
	return all[0], nil
}

// Check has the connector try the user's login to one resource at its target, or with no key all of them.
// If the connector is not one that can, checked is false, and the connection says what it last knew.
func (svc *Service) Check(
	ctx context.Context, u core.User, id core.ConnectionID, resourceKey string,
) (found Connection, checked bool, err error) {
	resourceKey = core.Trim(resourceKey)
	c, err := svc.connectionWith(ctx, u, id, resourceKey)
	if err != nil {
		return found, false, err
	}
	ask, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	var d *protocol.Descriptor
	ch, err := svc.fleet.Open(ask, c, linkWait)
	if err == nil {
		d, checked, err = ch.Link.Check(ask, ch.ID, resourceKey)
	}
	if err != nil && !errors.Is(err, fleet.ErrForgotten) {
		return found, false, connectorError(err)
	}
	svc.fleet.Note(ctx, c.ConnectorID, c.ChannelID, d)
	found, err = svc.storedConnection(ctx, u, id)
	if err != nil || !checked {
		return found, false, err
	}
	err = svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		return auditConnection(ctx, tx, u, c, "connection.check", resourceKey, string(found.Status()))
	})
	return found, true, err
}

// connectionWith finds a user's connection, which must have the resource if one is named.
func (svc *Service) connectionWith(ctx context.Context, u core.User, id core.ConnectionID, resourceKey string) (core.Connection, error) {
	c, err := svc.store.Connection(ctx, u.ID, id)
	if err != nil || resourceKey == "" {
		return c, err
	}
	if !slices.ContainsFunc(c.Resources(), func(r protocol.ResourceState) bool { return r.Key == resourceKey }) {
		return c, core.NewError(core.NotFound, "connection.resource_not_found")
	}
	return c, nil
}

func auditConnection(ctx context.Context, tx *storage.Tx, u core.User, c core.Connection, action, resourceKey, detail string) error {
	return tx.Audit(ctx, core.AuditEntry{UserID: u.ID, Username: u.Username, Action: action,
		Subject: string(c.ConnectorID), Connector: c.ConnectorID, Resource: resourceKey, Detail: detail})
}

// Disconnect erases the connector's credentials for one resource, or with no key for all, and then
// removes the connection unless other resources remain. It fails while the connector cannot be reached,
// because the credentials would stay there.
func (svc *Service) Disconnect(ctx context.Context, u core.User, id core.ConnectionID, resourceKey string) error {
	resourceKey = core.Trim(resourceKey)
	c, err := svc.connectionWith(ctx, u, id, resourceKey)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	var left *protocol.Descriptor
	ch, err := svc.fleet.Open(ctx, c, linkWait)
	if err == nil {
		left, err = ch.Link.Logout(ctx, ch.ID, resourceKey)
	}
	if err != nil && !fleet.IsLoggedOut(err) {
		return connectorError(err)
	}
	remains := resourceKey != "" && left != nil && len(left.Resources) > 0
	if !remains && err == nil {
		ch.Close(ctx)
	}
	return svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connection(ctx, u.ID, id)
		if err != nil {
			return err
		}
		if remains {
			err = fleet.SaveDescriptor(ctx, tx, c, left)
		} else {
			err = fleet.DeleteConnection(ctx, tx, c)
		}
		if err != nil {
			return err
		}
		return auditConnection(ctx, tx, u, c, "connection.logout", resourceKey, "")
	})
}

// connectorError makes a failed request to a connector fit to show.
func connectorError(err error) error {
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case core.KindOf(err) != core.Internal:
		return err
	case refused && !refusal.Retryable:
		return core.NewError(core.Invalid, "connector.refused", cmp.Or(refusal.Message, string(refusal.Code)))
	case refused:
		return core.NewError(core.Unavailable, "connector.refused", cmp.Or(refusal.Message, string(refusal.Code)))
	}
	return core.NewError(core.Unavailable, "connector.no_answer")
}
