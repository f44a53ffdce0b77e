package core

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Connector is a registered connector, with the Card and Skill last fetched from it.
type Connector struct {
	ID ConnectorID
	// Name is what an admin called it, to tell it from others of its kind. The first of a kind may have none.
	Name   string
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
	Shared bool
	// BareKeys says, for each resource key that its Card has listed, whether users see it as it is. See ClaimKeys.
	BareKeys  map[string]bool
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

// offlineAfter is how many probes in a row must fail before a connector is offline.
const offlineAfter = 3

// HealthAfter gives the health after so many failed probes in a row.
func HealthAfter(failures int) Health {
	switch {
	case failures == 0:
		return Online
	case failures < offlineAfter:
		return Degraded
	}
	return Offline
}
