package executor

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Users see a key that two connectors share as "sales@eu", while its connector knows only "sales".
// A call's keys are changed on the way out, and back on the way in.

// ownKey is the call's resource as its connector knows it.
func (w *work) ownKey() string { return w.ConnectorID.OwnKey(w.Resource) }

// namesForUsOnly reports whether the call's resource_key is one that its connector does not know.
func (w *work) namesForUsOnly() bool {
	return w.named.resource != "" && (w.tool.PickedByName || w.ownKey() != w.Resource)
}

// withOwnKey returns the arguments for the connector. A resource_key that only picked the connector is left out.
func withOwnKey(w *work, arguments json.RawMessage) (json.RawMessage, error) {
	if !w.namesForUsOnly() {
		return arguments, nil
	}
	if !w.tool.PickedByName {
		return withMember(arguments, protocol.ArgResourceKey, w.ownKey())
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &members); err != nil {
		return nil, err
	}
	delete(members, protocol.ArgResourceKey)
	return json.Marshal(members)
}

// withKeyAsNamed undoes withOwnKey in the arguments that a description shows.
// Otherwise the key would count as a secret that the connector has hidden.
func withKeyAsNamed(w *work, shown json.RawMessage) json.RawMessage {
	if !w.namesForUsOnly() || jsontext.Value(shown).Kind() != '{' {
		return shown
	}
	restored, err := withMember(shown, protocol.ArgResourceKey, w.named.resource)
	if err != nil {
		return shown // hideSecrets refuses it
	}
	return restored
}

// withShownKeys changes the keys in a result: its own resource_key, and that of each item in a listing.
func (s fleetSource) withShownKeys(w *work, result json.RawMessage) json.RawMessage {
	if w.tool.Listing == "" && w.ownKey() == w.Resource {
		return result
	}
	connector, _ := s.fleet.Connector(w.ConnectorID)
	if w.tool.Listing == "" {
		return withShownKey(connector.Connector, result)
	}
	items := listedItems(result, w.tool.Listing)
	renamed := false
	for i, item := range items {
		items[i] = withShownKey(connector.Connector, item)
		renamed = renamed || !bytes.Equal(item, items[i])
	}
	if !renamed {
		return result
	}
	rewritten, _ := withMember(result, w.tool.Listing, items) // listedItems has read it as an object
	return rewritten
}

// withShownKey changes the resource_key of one object. Anything else comes back as it is.
func withShownKey(c core.Connector, object json.RawMessage) json.RawMessage {
	own, err := readNamed(object)
	if err != nil || c.ShownKey(own.resource) == own.resource {
		return object
	}
	rewritten, _ := withMember(object, protocol.ArgResourceKey, c.ShownKey(own.resource)) // readNamed has read it
	return rewritten
}
