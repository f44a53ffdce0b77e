package executor

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// settle is the one step that chooses a call's connector and resource. Every later one goes by what it has set.
func (s fleetSource) settle(ctx context.Context, r storage.Reader, w *work) error {
	usable, err := s.usableRoutes(ctx, r, w, w.ToolID)
	if err != nil {
		return err
	}
	if len(usable) == 1 {
		w.take(usable[0]) // so that the audit row of a refusal names the connector
	}
	chosen, err := fleet.Choose(usable, w.named.resource)
	if err != nil {
		return err
	}
	if len(chosen) > 1 {
		return s.settleListing(ctx, r, w, chosen)
	}
	w.take(chosen[0])
	return nil
}

// usableRoutes lists the connectors that have a tool, and to which the call's user has a login.
// It refuses the call if there is none.
func (s fleetSource) usableRoutes(
	ctx context.Context, r storage.Reader, w *work, toolID string,
) ([]fleet.Route, error) {
	var usable []fleet.Route
	for _, route := range s.fleet.Routes(toolID) {
		connection, err := r.ConnectionTo(ctx, w.UserID, route.Connector.ID)
		if err != nil && !core.IsNotFound(err) {
			return nil, err
		}
		if connection.Authenticated {
			route.Connection = connection
			usable = append(usable, route)
		}
	}
	if len(usable) == 0 {
		kind := w.tool.ConnectorID.Kind()
		return nil, core.WireError(protocol.CodeNotAuthenticated, "call.needs_connection", w.ToolID, kind)
	}
	return usable, nil
}

// take has the call go by a route.
func (w *work) take(route fleet.Route) {
	w.tool = route.Tool
	w.connection = route.Connection
	w.ConnectorID = route.Connector.ID
	w.Effect = route.Tool.Effect
	w.Resource = route.Resource
	w.resourceLabel = route.Connector.WithName(resourceLabel(route.Connection, w.ownKey()))
}

// resourceLabel names a resource in words, or the connection's only target if the key is empty.
func resourceLabel(connection core.Connection, key string) string {
	for _, r := range connection.Resources() {
		if r.Key == key {
			return r.Label
		}
	}
	if key == "" && connection.Descriptor != nil {
		return connection.Descriptor.Target.DisplayName
	}
	return ""
}
