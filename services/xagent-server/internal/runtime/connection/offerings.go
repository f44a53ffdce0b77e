package connection

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

var errNoConnector = core.NewError(core.NotFound, "connector.not_found")

// Offering is a connector as any user may see it: without its address, key and errors.
type Offering struct {
	Card     *protocol.Card
	Health   core.Health
	Disabled bool
	// WrongKey means that the connector refuses the server's key.
	WrongKey bool
	// Unlinked means that the last attempt at a link failed.
	Unlinked bool
	Tools    []fleet.Tool
}

func offering(s fleet.Status) Offering {
	return Offering{Card: s.Card, Health: s.Health, Disabled: s.Disabled, WrongKey: s.WrongKey,
		Unlinked: s.Unlinked, Tools: s.Tools}
}

// Catalog lists the connectors that users can connect to.
func (svc *Service) Catalog() []Offering {
	var all []Offering
	for _, s := range svc.fleet.Connectors() {
		if !s.Disabled {
			all = append(all, offering(s))
		}
	}
	return all
}

// Card returns a connector's Card, also while it is disabled, or nil if there is no such connector.
func (svc *Service) Card(connectorID core.ConnectorID) *protocol.Card {
	s, _ := svc.fleet.Connector(connectorID)
	return s.Card
}

// FlowDownload fetches the file that a login flow offers, such as the browser extension.
func (svc *Service) FlowDownload(ctx context.Context, connectorID core.ConnectorID, flowID string) (protocol.File, []byte, error) {
	s, err := svc.fleet.Find(ctx, connectorID)
	if err != nil || s.Disabled {
		return protocol.File{}, nil, cmp.Or(err, errNoConnector)
	}
	flow, _ := s.Card.Flow(flowID)
	if flow.Download == nil {
		return protocol.File{}, nil, core.NewError(core.NotFound, "file.not_found")
	}
	f, data, err := s.Client.Download(ctx, protocol.File{DownloadURL: flow.Download.Path}, protocol.MaxFileBytes)
	if err != nil {
		return f, nil, core.NewError(core.Unavailable, "connector.refused", err.Error())
	}
	return f, data, nil
}

// RelayTarget returns the address of a WebSocket path that the connector's Card asks to have relayed. It needs no user.
func (svc *Service) RelayTarget(connectorID core.ConnectorID, path string) (*url.URL, error) {
	s, ok := svc.fleet.Connector(connectorID)
	if !ok || s.Disabled || !slices.ContainsFunc(s.Card.RelayPaths, func(p string) bool { return strings.TrimPrefix(p, "/") == strings.TrimPrefix(path, "/") }) {
		return nil, core.NewError(core.NotFound, "connector.relay_not_found")
	}
	return s.Client.URL(path), nil
}
