package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var connectors = newTable("connectors", "connector.not_found", 1, func(s *Store, c *core.Connector) []field {
	return []field{
		{"id", &c.ID},
		{"url", &c.URL},
		{"sealed_key", sealed{s.sealer, (*string)(&c.ID), &c.APIKey}},
		{"card", asJSON{&c.Card}},
		{"skill", asJSON{&c.Skill}},
		{"revision", &c.Revision},
		{"instance_id", &c.InstanceID},
		{"disabled", &c.Disabled},
		{"shared", &c.Shared},
		{"created_at", &c.CreatedAt},
	}
})

// Connector finds a connector by its Card id.
func (r Reader) Connector(ctx context.Context, id core.ConnectorID) (core.Connector, error) {
	return connectors.get(ctx, r, "WHERE id = $1", id)
}

// Connectors lists the connectors, oldest first.
func (r Reader) Connectors(ctx context.Context) ([]core.Connector, error) {
	return connectors.list(ctx, r, "ORDER BY created_at, id")
}

// ConnectorEnabled reports whether a connector is registered, and not disabled.
func (r Reader) ConnectorEnabled(ctx context.Context, id core.ConnectorID) (bool, error) {
	count, err := r.count(ctx, "SELECT COUNT(*) FROM connectors WHERE id = $1 AND NOT disabled", id)
	return count > 0, err
}

// SaveConnector adds or replaces a connector. Its Card and Skill change together.
func (tx *Tx) SaveConnector(ctx context.Context, c core.Connector) error {
	tx.publish(FleetTopic, changed)
	return connectors.save(ctx, tx, OnCatalog(), &c)
}

// DeleteConnector removes a connector and the connections to it.
func (tx *Tx) DeleteConnector(ctx context.Context, id core.ConnectorID) error {
	if err := tx.require(OnCatalog()); err != nil {
		return err
	}
	tx.publish(FleetTopic, changed)
	return tx.exec(ctx, "DELETE FROM connectors WHERE id = $1", id)
}

var connections = newTable("connections", "connection.not_found", 1, func(_ *Store, c *core.Connection) []field {
	return []field{
		{"id", &c.ID},
		{"user_id", &c.UserID},
		{"connector_id", &c.ConnectorID},
		{"channel_id", &c.ChannelID},
		{"authenticated", &c.Authenticated},
		{"descriptor", asJSON{&c.Descriptor}},
		{"flow_id", &c.FlowID},
		{"auth_session_id", &c.AuthSessionID},
		{"created_at", &c.CreatedAt},
	}
})

// Connection finds one of a user's connections.
func (r Reader) Connection(ctx context.Context, userID core.UserID, id core.ConnectionID) (core.Connection, error) {
	return connections.get(ctx, r, "WHERE user_id = $1 AND id = $2", userID, id)
}

// ConnectionTo finds a user's connection to a connector.
func (r Reader) ConnectionTo(ctx context.Context, userID core.UserID, connectorID core.ConnectorID) (core.Connection, error) {
	return cached(r, question{"connection", string(userID), string(connectorID)}, func() (core.Connection, error) {
		return connections.get(ctx, r, "WHERE user_id = $1 AND connector_id = $2", userID, connectorID)
	})
}

// ConnectionOfChannel finds the connection that a connector's channel belongs to.
func (r Reader) ConnectionOfChannel(ctx context.Context, connectorID core.ConnectorID, channelID string) (core.Connection, error) {
	return connections.get(ctx, r, "WHERE connector_id = $1 AND channel_id = $2", connectorID, channelID)
}

// Connections lists a user's connections, those that have never authenticated too.
func (r Reader) Connections(ctx context.Context, userID core.UserID) ([]core.Connection, error) {
	return connections.list(ctx, r, "WHERE user_id = $1 ORDER BY created_at", userID)
}

// ConnectionsTo lists every user's connection to a connector.
func (r Reader) ConnectionsTo(ctx context.Context, connectorID core.ConnectorID) ([]core.Connection, error) {
	return connections.list(ctx, r, "WHERE connector_id = $1", connectorID)
}

// DisabledConnections lists the connections of disabled users to a connector.
func (r Reader) DisabledConnections(ctx context.Context, connectorID core.ConnectorID) ([]core.Connection, error) {
	return connections.list(ctx, r, "WHERE connector_id = $1 AND user_id IN (SELECT id FROM users WHERE disabled)",
		connectorID)
}

// SentCalls lists the ids of the calls that were sent on a connection's channel, and have not finished.
func (r Reader) SentCalls(ctx context.Context, c core.Connection) ([]core.CallID, error) {
	return column[core.CallID](ctx, r, "SELECT id FROM calls WHERE finished_at = 0 AND user_id = $1 AND channel_id = $2",
		c.UserID, c.ChannelID)
}

// ConnectorApprovals lists the pending approvals of calls to a connector.
func (r Reader) ConnectorApprovals(ctx context.Context, connectorID core.ConnectorID) ([]core.Approval, error) {
	return approvals.list(ctx, r, "WHERE status = 'pending' AND connector_id = $1", connectorID)
}

// Channels lists the channels on a connector that have a login, or one in progress.
func (r Reader) Channels(ctx context.Context, connectorID core.ConnectorID) ([]string, error) {
	return column[string](ctx, r, "SELECT channel_id FROM connections WHERE connector_id = $1 AND (authenticated OR auth_session_id <> '')", connectorID)
}

// SaveConnection adds or replaces a connection.
func (tx *Tx) SaveConnection(ctx context.Context, c core.Connection) error {
	tx.publish(UserTopic(c.UserID), changed)
	return connections.save(ctx, tx, OnUser(c.UserID), &c)
}

// DeleteConnection removes a connection. Its sessions stay.
func (tx *Tx) DeleteConnection(ctx context.Context, c core.Connection) error {
	if err := tx.require(OnUser(c.UserID)); err != nil {
		return err
	}
	tx.publish(UserTopic(c.UserID), changed)
	return tx.exec(ctx, "DELETE FROM connections WHERE id = $1", c.ID)
}
