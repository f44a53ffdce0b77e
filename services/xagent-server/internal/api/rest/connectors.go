package rest

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/connection"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
)

func (s *server) connectorRoutes() {
	answer(s, route{pattern: "GET /connectors", id: "listConnectors", summary: "List the connectors", access: adminToken}, s.listConnectors)
	answer(s, route{pattern: "POST /connectors", id: "addConnector", summary: "Register a connector", access: adminToken}, s.addConnector)
	answer(s, route{pattern: "GET /connectors/{id}", id: "getConnector", summary: "Get a connector, with its Card, Skill and recent probes", access: adminToken}, s.getConnector)
	answer(s, route{pattern: "PATCH /connectors/{id}", id: "updateConnector", summary: "Change a connector's URL or key, or disable it", access: adminToken}, s.updateConnector)
	register(s, route{pattern: "DELETE /connectors/{id}", id: "removeConnector", access: adminToken,
		summary: "Remove a connector and its connections; answers 204, or 200 if logins stay in it"}, s.removeConnector)
	answer(s, route{pattern: "POST /connectors/{id}/probe", id: "probeConnector", summary: "Check a connector's health now, and fetch its Card again", access: adminToken}, s.probeConnector)
	answer(s, route{pattern: "GET /catalog", id: "listCatalog", summary: "List what you can connect to"}, s.listCatalog)
	stream(s, route{pattern: "GET /catalog/{id}/flows/{flow_id}/download", id: "downloadFlowFile", summary: "Download the file that a login flow offers",
		produces: "application/octet-stream"}, s.downloadFlowFile)
}

type connectorView struct {
	ID          core.ConnectorID `json:"id" doc:"The Card id."`
	Name        string           `json:"name"`
	Version     string           `json:"version"`
	Protocol    string           `json:"protocol" doc:"The version that the link negotiated, or while there is no link the Card's."`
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

type probeView struct {
	At     int64 `json:"at"`
	Millis int64 `json:"millis"`
	OK     bool  `json:"ok"`
}

func viewConnector(c fleet.Status) connectorView {
	return connectorView{ID: c.ID, Name: c.Card.Connector.Name, Version: c.Card.Connector.Version, Protocol: cmp.Or(c.Protocol, c.Card.ProtocolVersion),
		Health: c.Health, Tools: views(c.Tools, viewTool), URL: c.URL, Linked: c.Protocol != "", WrongKey: c.WrongKey, Disabled: c.Disabled,
		Shared: c.Shared, LastError: c.LastError, LastErrorAt: c.LastErrorAt, CreatedAt: c.CreatedAt}
}

func connectorAnswer(c fleet.Status, err error) (connectorView, error) {
	if err != nil {
		return connectorView{}, err
	}
	return viewConnector(c), nil
}

func (s *server) listConnectors(_ context.Context, c *caller, in *Paging) (list[connectorView], error) {
	all, err := s.services.Connectors.List(c.user)
	return cut(all, err, *in, viewConnector)
}

func (s *server) addConnector(ctx context.Context, c *caller, in *struct {
	Body struct {
		URL    string `json:"url"`
		APIKey string `json:"api_key,omitempty"`
	}
}) (connectorView, error) {
	return connectorAnswer(s.services.Connectors.Add(ctx, c.user, in.Body.URL, secret.Value(in.Body.APIKey)))
}

func (s *server) getConnector(ctx context.Context, c *caller, in *Path) (connectorView, error) {
	status, err := s.services.Connectors.Get(ctx, c.user, core.ConnectorID(in.ID))
	v, err := connectorAnswer(status, err)
	v.Card, v.Skill = status.Card, status.Skill
	v.Probes = views(status.Probes, func(p fleet.Probe) probeView { return probeView{At: p.At, Millis: p.Took.Milliseconds(), OK: p.OK} })
	return v, err
}

func (s *server) updateConnector(ctx context.Context, c *caller, in *struct {
	Path
	Body struct {
		_        struct{} `additionalProperties:"false"`
		URL      *string  `json:"url,omitempty"`
		APIKey   *string  `json:"api_key,omitempty"`
		Disabled *bool    `json:"disabled,omitempty"`
		Shared   *bool    `json:"shared,omitempty" doc:"A chat message that names no sender is not taken for the owner's."`
	}
}) (connectorView, error) {
	change := registry.Change{URL: in.Body.URL, APIKey: (*secret.Value)(in.Body.APIKey), Disabled: in.Body.Disabled, Shared: in.Body.Shared}
	return connectorAnswer(s.services.Connectors.Update(ctx, c.user, core.ConnectorID(in.ID), change))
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
	if err != nil || unerased == 0 {
		return &removal{Status: http.StatusNoContent}, err
	}
	const warning = "the connector did not answer, so users' logins are not erased; stop it and delete its state folder"
	return &removal{Status: http.StatusOK, Body: &removalView{Unerased: unerased, Warning: warning}}, nil
}

func (s *server) probeConnector(ctx context.Context, c *caller, in *Path) (connectorView, error) {
	return connectorAnswer(s.services.Connectors.Probe(ctx, c.user, core.ConnectorID(in.ID)))
}

type offeringView struct {
	ID          core.ConnectorID    `json:"id" doc:"The Card id."`
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty"`
	Version     string              `json:"version"`
	Health      core.Health         `json:"health"`
	WrongKey    bool                `json:"wrong_key" doc:"The connector refuses the server's key."`
	Flows       []protocol.AuthFlow `json:"flows" nullable:"false"`
	Resources   []protocol.Resource `json:"resources" nullable:"false" doc:"Those of all the flows."`
	Tools       []toolView          `json:"tools" nullable:"false"`
}

func viewOffering(o connection.Offering) offeringView {
	v := offeringView{ID: core.ConnectorID(o.Card.ID), Name: o.Card.Connector.Name, Description: o.Card.Connector.Description, Version: o.Card.Connector.Version,
		Health: o.Health, WrongKey: o.WrongKey,
		Flows: append([]protocol.AuthFlow{}, o.Card.AuthFlows...), Resources: []protocol.Resource{},
		Tools: views(o.Tools, viewTool)}
	for i, flow := range v.Flows {
		for _, r := range flow.Resources {
			if i == 0 || !slices.Contains(v.Resources, r) {
				v.Resources = append(v.Resources, r)
			}
		}
	}
	return v
}

func (s *server) listCatalog(_ context.Context, _ *caller, in *Paging) (list[offeringView], error) {
	return cut(s.services.Connections.Catalog(), nil, *in, viewOffering)
}

func (s *server) downloadFlowFile(ctx context.Context, c *caller, in *struct {
	Path
	FlowID string `path:"flow_id"`
}) error {
	f, data, err := s.services.Connections.FlowDownload(ctx, core.ConnectorID(in.ID), in.FlowID)
	if err == nil {
		web.ServeFile(c.w, c.r, core.File{Name: f.Name, MIMEType: f.MIMEType, Size: int64(len(data))}, bytes.NewReader(data))
	}
	return err
}
