package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// refreshWait is how long a view waits for a connector before it shows what was last known.
const refreshWait = 2 * time.Second

// Connection is a user's connection with all that tells whether it works.
type Connection struct {
	core.Connection
	Connector Offering
	// Held lists the connection's sessions whose replies wait for the user to write.
	Held []storage.Held
}

// Status is the Descriptor's, or offline while the connector is.
func (c Connection) Status() protocol.Status {
	if c.Connector.Health == core.Offline || c.Connector.Disabled {
		return protocol.StatusOffline
	}
	return c.Connection.Status()
}

// Connections lists the channels on which the user has logged in, as last known.
func (a *App) Connections(ctx context.Context, u core.User) ([]Connection, error) {
	stored, err := a.store.Read(ctx).Connections(u.ID)
	if err != nil {
		return nil, err
	}
	return a.describe(ctx, u, slices.DeleteFunc(stored, func(c core.Connection) bool { return !c.Authenticated })...)
}

func (a *App) describe(ctx context.Context, u core.User, stored ...core.Connection) ([]Connection, error) {
	held, err := a.store.Read(ctx).HeldReplies(u.ID)
	if err != nil {
		return nil, err
	}
	var all []Connection
	for _, c := range stored {
		s, err := a.fleet.Find(ctx, c.ConnectorID)
		if err != nil {
			return nil, err
		}
		all = append(all, Connection{c, offering(s), slices.DeleteFunc(slices.Clone(held), func(h storage.Held) bool { return h.ConnectionID != c.ID })})
	}
	return all, nil
}

// Connection returns a connection, or the channel of a first login, freshly asked of its connector if that answers.
func (a *App) Connection(ctx context.Context, u core.User, id string) (Connection, error) {
	c, err := a.store.Read(ctx).Connection(u.ID, id)
	if err != nil {
		return Connection{}, err
	}
	ask, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	if ch, err := a.fleet.Open(ask, c, 0); err == nil {
		if d, err := ch.Link.Descriptor(ask, ch.ID); err == nil {
			a.fleet.Note(ctx, c.ConnectorID, ch.ID, d)
		}
	}
	if c, err = a.store.Read(ctx).Connection(u.ID, id); err != nil {
		return Connection{}, err
	}
	all, err := a.describe(ctx, u, c)
	if err != nil {
		return Connection{}, err
	}
	return all[0], nil
}

// Disconnect erases the connector's credentials for one resource, or with no key for all, and then
// removes the connection unless other resources remain. It fails while the connector cannot be reached,
// because the credentials would stay there.
func (a *App) Disconnect(ctx context.Context, u core.User, id, resourceKey string) error {
	c, err := a.store.Read(ctx).Connection(u.ID, id)
	if err != nil {
		return err
	}
	resourceKey = core.Trim(resourceKey)
	if resourceKey != "" && !slices.ContainsFunc(c.Resources(), func(r protocol.ResourceState) bool { return r.Key == resourceKey }) {
		return core.Errorf(core.NotFound, "there is no such resource")
	}
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	var left *protocol.Descriptor
	ch, err := a.fleet.Open(ctx, c, linkWait)
	if err == nil {
		left, err = ch.Link.Logout(ctx, ch.ID, resourceKey)
	}
	nothingThere := errors.Is(err, fleet.ErrForgotten) || protocol.CodeOf(err) == protocol.CodeNotAuthenticated || protocol.CodeOf(err) == protocol.CodeConnectionNotFound
	if err != nil && !nothingThere {
		return connectorError(err)
	}
	remains := resourceKey != "" && left != nil && len(left.Resources) > 0
	if !remains && err == nil {
		ch.Close(ctx)
	}
	return a.store.Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Connection(u.ID, id)
		if err != nil {
			return err
		}
		if c.Descriptor = left; remains {
			err = tx.SaveConnection(c)
		} else {
			err = tx.DeleteConnection(c)
		}
		return errors.Join(err, tx.Audit(core.AuditEntry{UserID: u.ID, Username: u.Username, Action: "connection.logout", Subject: c.ConnectorID, Connector: c.ConnectorID, Resource: resourceKey}))
	})
}

// connectorError makes a failed request to a connector fit to show.
func connectorError(err error) error {
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case core.KindOf(err) != core.Internal:
		return err
	case refused && !refusal.Retryable:
		return core.Errorf(core.Invalid, "%s", cmp.Or(refusal.Message, string(refusal.Code)))
	case refused:
		return core.Errorf(core.Unavailable, "%s", cmp.Or(refusal.Message, string(refusal.Code)))
	}
	return core.Errorf(core.Unavailable, "the connector does not answer; try again when it is back")
}
