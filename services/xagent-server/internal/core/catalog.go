package core

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Connector is a registered connector, with the Card and Skill last fetched from it.
type Connector struct {
	// ID is the Card id.
	ID     ConnectorID
	URL    string
	APIKey secret.Value
	Card   *protocol.Card
	// Skill holds the Skill's files by path.
	Skill map[string]string
	// Revision changes when the connector's health says that its Card or Skill has.
	Revision string
	// InstanceID is the protocol's connector_id.
	InstanceID string
	Disabled   bool
	// Shared means that a chat message with no sender is not taken for the owner's.
	Shared    bool
	CreatedAt int64
}

// Health is a connector's place on the ladder.
type Health string

// The health ladder.
const (
	Online   Health = "online"
	Degraded Health = "degraded"
	Offline  Health = "offline"
)

// HealthAfter gives the health after so many failed probes in a row.
func HealthAfter(failures int) Health {
	switch {
	case failures == 0:
		return Online
	case failures < 3:
		return Degraded
	}
	return Offline
}

// Connection is a user's channel on a connector.
type Connection struct {
	ID          ConnectionID
	UserID      UserID
	ConnectorID ConnectorID
	ChannelID   string
	// Authenticated is set once a login has succeeded. Until then this is only a login in progress.
	Authenticated bool
	// Descriptor is the last one seen, and may be nil.
	Descriptor *protocol.Descriptor
	// FlowID and AuthSessionID name the login in progress. Its input is never stored.
	FlowID        string
	AuthSessionID string
	CreatedAt     int64
}

// Status is the connection's last known status.
func (c Connection) Status() protocol.Status {
	switch {
	case c.Descriptor != nil:
		return c.Descriptor.Connection.Status
	case c.Authenticated:
		return protocol.StatusConnected
	}
	return protocol.StatusCreated
}

// Resources lists the resources that are, or were until a revocation, bound on the channel.
func (c Connection) Resources() []protocol.ResourceState {
	if c.Descriptor == nil {
		return nil
	}
	return c.Descriptor.Resources
}
