package rest

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/connection"
)

func (s *server) connectionRoutes() {
	answer(s, route{pattern: "GET /connections", id: "listConnections", summary: "List your connections"}, s.listConnections)
	answer(s, route{pattern: "POST /connections", id: "connect", summary: "Log in to a connector"}, s.connect)
	answer(s, route{pattern: "GET /connections/{id}", id: "getConnection", summary: "Get a connection, as its connector sees it now"}, s.getConnection)
	act(s, route{pattern: "DELETE /connections/{id}", id: "disconnect", summary: "Log out, of one resource or of all"}, s.disconnect)
	answer(s, route{pattern: "POST /connections/{id}/check", id: "checkConnection",
		summary: "Try a connection's logins at their targets now"}, s.checkConnection)
	answer(s, route{pattern: "POST /connections/{id}/auth", id: "continueLogin", summary: "Poll a login, give it more input, or refresh its code", optionalBody: true}, s.continueLogin)
	act(s, route{pattern: "DELETE /connections/{id}/auth", id: "cancelLogin", summary: "Give up the login in progress"}, s.cancelLogin)
}

type authView struct {
	ID           core.ConnectionID   `json:"id" doc:"The connection's id."`
	Connector    core.ConnectorID    `json:"connector"`
	Status       protocol.AuthStatus `json:"status" doc:"pending, scanned, authenticated, unauthenticated, expired, qr_refresh_required or failed."`
	FlowID       string              `json:"flow_id,omitempty"`
	SessionID    string              `json:"auth_session_id,omitempty"`
	Message      string              `json:"message,omitempty"`
	QRText       string              `json:"qr_code_text,omitempty"`
	QRImage      string              `json:"qr_code_image,omitempty"`
	PairingCode  string              `json:"pairing_code,omitempty"`
	Fields       []protocol.Field    `json:"fields,omitempty" doc:"More input that the login waits for."`
	ExpiresAt    int64               `json:"expires_at,omitempty"`
	PollInterval int64               `json:"poll_interval_millis,omitempty"`
}

func viewAuth(l connection.Login) authView {
	return authView{ID: l.ConnectionID, Connector: l.ConnectorID, Status: l.Status, FlowID: l.FlowID, SessionID: l.SessionID, Message: l.Message,
		QRText: l.QRText, QRImage: l.QRImage, PairingCode: l.PairingCode, Fields: l.Fields, ExpiresAt: l.ExpiresAt, PollInterval: l.PollInterval}
}

type connectionView struct {
	ID        core.ConnectionID        `json:"id"`
	Connector core.ConnectorID         `json:"connector"`
	Name      string                   `json:"name" doc:"The connector's name."`
	Health    core.Health              `json:"health" doc:"The connector's health."`
	Status    protocol.Status          `json:"status" doc:"created, authenticating, connected, degraded, offline, expired, revoked or error."`
	Reason    string                   `json:"reason,omitempty"`
	Target    protocol.Target          `json:"target,omitzero"`
	Resources []protocol.ResourceState `json:"resources" nullable:"false"`
	Tools     []protocol.ToolState     `json:"tools" nullable:"false"`
	Held      []heldView               `json:"held,omitempty" doc:"Sessions whose replies wait until you write in the chat again."`
	Auth      *authView                `json:"auth,omitempty" doc:"The last login, until it succeeds or is canceled. Not in a list."`
	CreatedAt int64                    `json:"created_at"`
	Checked   *bool                    `json:"checked,omitempty" doc:"False if the check could try nothing."`
}

type heldView struct {
	SessionID core.SessionID `json:"session_id"`
	Count     int            `json:"count"`
	Reason    string         `json:"reason,omitempty"`
}

func viewConnection(c connection.Connection) connectionView {
	v := connectionView{ID: c.ID, Connector: c.ConnectorID, Name: c.Connector.Card.Connector.Name, Health: c.Connector.Health, Status: c.Status(),
		Resources: append([]protocol.ResourceState{}, c.Resources()...), Tools: []protocol.ToolState{}, CreatedAt: c.CreatedAt}
	v.Reason = c.Reason()
	if c.Descriptor != nil {
		v.Target = c.Descriptor.Target
	}
	for _, t := range c.Connector.Tools {
		v.Tools = append(v.Tools, c.ToolState(t))
	}
	for _, h := range c.Held {
		v.Held = append(v.Held, heldView{SessionID: h.SessionID, Count: h.Count, Reason: h.Reason})
	}
	return v
}

func (s *server) listConnections(ctx context.Context, c *caller, in *Paging) (list[connectionView], error) {
	all, err := s.services.Connections.List(ctx, c.user)
	return cut(all, err, *in, viewConnection)
}

func (s *server) connect(ctx context.Context, c *caller, in *struct {
	Body struct {
		Connector core.ConnectorID      `json:"connector" doc:"The Card id."`
		FlowID    string                `json:"flow_id,omitempty" doc:"May be left out if the connector has one flow."`
		Input     map[string]inputValue `json:"input,omitempty" doc:"The flow's fields, and resource_key. The server stores none of it."`
	}
}) (authView, error) {
	login, err := s.services.Connections.Connect(ctx, c.user, in.Body.Connector, in.Body.FlowID, inputOf(in.Body.Input))
	return viewAuth(login), err
}

// getConnection also polls a login in progress, so that a client which only watches the status sees it end.
func (s *server) getConnection(ctx context.Context, c *caller, in *Path) (connectionView, error) {
	connection, err := s.services.Connections.Get(ctx, c.user, core.ConnectionID(in.ID))
	var auth *authView
	if err == nil && connection.AuthSessionID != "" && connection.Connector.Health != core.Offline {
		switch login, pollErr := s.services.Connections.ContinueLogin(ctx, c.user, core.ConnectionID(in.ID), nil, false); {
		case pollErr != nil: // what was last known still stands
		case login.Status == protocol.AuthAuthenticated:
			connection, err = s.services.Connections.Get(ctx, c.user, core.ConnectionID(in.ID))
		default:
			auth = new(viewAuth(login))
		}
	}
	if err != nil {
		return connectionView{}, err
	}
	v := viewConnection(connection)
	v.Auth = auth
	return v, nil
}

func (s *server) checkConnection(ctx context.Context, c *caller, in *struct {
	Path
	ResourceKey string `query:"resource_key" doc:"Tries only the login to this resource."`
}) (connectionView, error) {
	connection, checked, err := s.services.Connections.Check(ctx, c.user, core.ConnectionID(in.ID), in.ResourceKey)
	if err != nil {
		return connectionView{}, err
	}
	v := viewConnection(connection)
	v.Checked = &checked
	return v, nil
}

func (s *server) disconnect(ctx context.Context, c *caller, in *struct {
	Path
	ResourceKey string `query:"resource_key" doc:"Unbinds only this resource."`
}) error {
	// A script's unset variable must not log out of everything.
	if core.Trim(in.ResourceKey) == "" && c.r.URL.Query().Has(protocol.ArgResourceKey) {
		return core.NewError(core.Invalid, "connection.empty_resource_key")
	}
	return s.services.Connections.Disconnect(ctx, c.user, core.ConnectionID(in.ID), in.ResourceKey)
}

func (s *server) continueLogin(ctx context.Context, c *caller, in *struct {
	Path
	Body struct {
		Input   map[string]inputValue `json:"input,omitempty"`
		Refresh bool                  `json:"refresh,omitempty"`
	}
}) (authView, error) {
	login, err := s.services.Connections.ContinueLogin(ctx, c.user, core.ConnectionID(in.ID), inputOf(in.Body.Input), in.Body.Refresh)
	return viewAuth(login), err
}

func (s *server) cancelLogin(ctx context.Context, c *caller, in *Path) error {
	return s.services.Connections.CancelLogin(ctx, c.user, core.ConnectionID(in.ID))
}
