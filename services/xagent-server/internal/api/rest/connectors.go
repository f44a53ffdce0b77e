package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
)

func (s *server) connectorRoutes() {
	answer(s, s.listConnectors, route{
		pattern: "GET /connectors",
		id:      "listConnectors",
		summary: "List the connectors",
		access:  adminToken,
	})
	answer(s, s.addConnector, route{
		pattern: "POST /connectors",
		id:      "addConnector",
		summary: "Register a connector",
		access:  adminToken,
	})
	answer(s, s.getConnector, route{
		pattern: "GET /connectors/{id}",
		id:      "getConnector",
		summary: "Get a connector, with its Card, Skill and recent probes",
		access:  adminToken,
	})
	answer(s, s.updateConnector, route{
		pattern: "PATCH /connectors/{id}",
		id:      "updateConnector",
		summary: "Change a connector's URL or key, or disable it",
		access:  adminToken,
	})
	register(s, s.removeConnector, route{
		pattern: "DELETE /connectors/{id}",
		id:      "removeConnector",
		access:  adminToken,
		summary: "Remove a connector and its connections; answers 204, or 200 if logins stay in it",
	})
	answer(s, s.probeConnector, route{
		pattern: "POST /connectors/{id}/probe",
		id:      "probeConnector",
		summary: "Check a connector's health now, and fetch its Card again",
		access:  adminToken,
	})
}

type connectorView struct {
	ID          core.ConnectorID `json:"id" doc:"The Card id, and for a later one of a kind also @ and its name."`
	Kind        string           `json:"kind" doc:"The Card id."`
	Name        string           `json:"name" doc:"The name that an admin gave it, or else its Card's."`
	Version     string           `json:"version"`
	Protocol    string           `json:"protocol"`
	Health      core.Health      `json:"health" doc:"online, degraded or offline. One that refuses the key is offline."`
	Tools       []toolView       `json:"tools" nullable:"false"`
	URL         string           `json:"url"`
	Linked      bool             `json:"linked"`
	WrongKey    bool             `json:"wrong_key"`
	Disabled    bool             `json:"disabled"`
	Shared      bool             `json:"shared"`
	LastError   string           `json:"last_error,omitempty"`
	LastErrorAt int64            `json:"last_error_at,omitempty"`
	CreatedAt   int64            `json:"created_at"`

	Card   *protocol.Card    `json:"card,omitempty"`
	Skill  map[string]string `json:"skill,omitempty" doc:"The Skill's files by path."`
	Probes []probeView       `json:"probes,omitempty" doc:"The last 60 by the replica that answers, oldest first."`
}

func (connectorView) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	describe(s, "protocol", "The version that the link negotiated, or while there is no link the Card's.")
	return s
}

type probeView struct {
	At     int64 `json:"at"`
	Millis int64 `json:"millis"`
	OK     bool  `json:"ok"`
}

func viewProbe(p fleet.Probe) probeView {
	return probeView{At: p.At, Millis: p.Took.Milliseconds(), OK: p.OK}
}

func viewConnector(c fleet.Status) connectorView {
	return connectorView{
		ID:          c.ID,
		Kind:        c.Card.ID,
		Name:        cmp.Or(c.Name, c.Card.Connector.Name),
		Version:     c.Card.Connector.Version,
		Protocol:    cmp.Or(c.Protocol, c.Card.ProtocolVersion),
		Health:      c.Health,
		Tools:       views(c.Tools, viewTool),
		URL:         c.URL,
		Linked:      c.Protocol != "",
		WrongKey:    c.WrongKey,
		Disabled:    c.Disabled,
		Shared:      c.Shared,
		LastError:   c.LastError,
		LastErrorAt: c.LastErrorAt,
		CreatedAt:   c.CreatedAt,
	}
}

func (s *server) listConnectors(_ context.Context, c *caller, in *Paging) (list[connectorView], error) {
	all, err := s.services.Connectors.List(c.user)
	if err != nil {
		return list[connectorView]{}, err
	}
	return pageOf(all, *in, viewConnector)
}

type addConnectorRequest struct {
	URL    string `json:"url"`
	APIKey string `json:"api_key,omitempty"`
	Name   string `json:"name,omitempty" doc:"A second connector of one kind needs one. It cannot be changed."`
}

func (s *server) addConnector(ctx context.Context, c *caller, in *body[addConnectorRequest]) (connectorView, error) {
	entry := registry.Entry{URL: in.Body.URL, APIKey: secret.Value(in.Body.APIKey), Name: in.Body.Name}
	status, err := s.services.Connectors.Add(ctx, c.user, entry)
	if err != nil {
		return connectorView{}, err
	}
	return viewConnector(status), nil
}

func (s *server) getConnector(ctx context.Context, c *caller, in *Path) (connectorView, error) {
	status, err := s.services.Connectors.Get(ctx, c.user, core.ConnectorID(in.ID))
	if err != nil {
		return connectorView{}, err
	}
	view := viewConnector(status)
	view.Card = status.Card
	view.Skill = status.Skill
	view.Probes = views(status.Probes, viewProbe)
	return view, nil
}

type updateConnectorRequest struct {
	_        struct{} `additionalProperties:"false"`
	URL      *string  `json:"url,omitempty"`
	APIKey   *string  `json:"api_key,omitempty"`
	Disabled *bool    `json:"disabled,omitempty"`
	Shared   *bool    `json:"shared,omitempty" doc:"A chat message that names no sender is not taken for the owner's."`
}

func (s *server) updateConnector(
	ctx context.Context,
	c *caller,
	in *bodyFor[updateConnectorRequest],
) (connectorView, error) {
	change := registry.Change{
		URL:      in.Body.URL,
		APIKey:   (*secret.Value)(in.Body.APIKey),
		Disabled: in.Body.Disabled,
		Shared:   in.Body.Shared,
	}
	status, err := s.services.Connectors.Update(ctx, c.user, core.ConnectorID(in.ID), change)
	if err != nil {
		return connectorView{}, err
	}
	return viewConnector(status), nil
}

// removal has a body only if the connector did not erase every login.
type removal struct {
	Status int
	Body   *removalView
}

type removalView struct {
	Unerased int    `json:"logins_not_erased" doc:"The number of users whose credentials stay in the connector."`
	Warning  string `json:"warning"`
}

func (s *server) removeConnector(ctx context.Context, c *caller, in *Path) (*removal, error) {
	unerased, err := s.services.Connectors.Remove(ctx, c.user, core.ConnectorID(in.ID))
	if err != nil {
		return nil, err
	}
	if unerased == 0 {
		return &removal{Status: http.StatusNoContent}, nil
	}
	const warning = "the connector did not answer, so users' logins are not erased; stop it and delete its state folder"
	return &removal{Status: http.StatusOK, Body: &removalView{Unerased: unerased, Warning: warning}}, nil
}

func (s *server) probeConnector(ctx context.Context, c *caller, in *Path) (connectorView, error) {
	status, err := s.services.Connectors.Probe(ctx, c.user, core.ConnectorID(in.ID))
	if err != nil {
		return connectorView{}, err
	}
	return viewConnector(status), nil
}
