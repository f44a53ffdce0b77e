package fleet

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Tool is one connector's tool, as users and models see it. Its schema has no channel id.
// The connectors of one kind have their tools under the same ids.
type Tool struct {
	protocol.Tool
	// RemoteID is the connector's own id. ID differs only where another kind of connector declares that too,
	// or the server has a tool of that name: it is then "<Card id>.<RemoteID>".
	RemoteID string
	// DeclaredFirst is as in core.NamedTool.
	DeclaredFirst bool
	ConnectorID   core.ConnectorID
	// TakesResource means that a call runs on one of the channel's resources.
	TakesResource bool
	// PickedByName means that the tool takes no resource, and its kind has several connectors.
	// A call then names one of those in resource_key.
	PickedByName bool

	// ownsResourceKey means that the connector has declared an argument of that name.
	ownsResourceKey bool
	checker         *tool.Checker
}

// NewTool prepares a declared tool. Multiple says that a channel of its connector has several resources.
func NewTool(declared protocol.Tool, connectorID core.ConnectorID, multiple bool) Tool {
	t := Tool{Tool: declared, RemoteID: declared.ID, ConnectorID: connectorID}
	input := parseSchema(declared.InputSchema)
	t.ownsResourceKey = input.has(protocol.ArgResourceKey)
	t.TakesResource = multiple && t.ownsResourceKey
	if input.has(protocol.ArgChannelID) {
		t.InputSchema = input.without(protocol.ArgChannelID)
	}
	t.checker, _ = tool.NewChecker(t.InputSchema) // see Check
	return t
}

func toolsOf(c core.Connector) []Tool {
	var tools []Tool
	for _, declared := range c.Card.Tools {
		tools = append(tools, NewTool(declared, c.ID, c.Card.Multiple()))
	}
	return tools
}

// Check reports why arguments do not fit. A schema that cannot be compiled leaves that to the connector.
func (t Tool) Check(arguments json.RawMessage) error {
	if t.checker == nil {
		return nil
	}
	return t.checker.Check(arguments)
}

// Named is the tool as rules see it.
func (t Tool) Named() core.NamedTool {
	return core.NamedTool{
		ID:            t.ID,
		DeclaredFirst: t.DeclaredFirst,
		Connector:     t.ConnectorID,
		Effect:        t.Effect,
		TakesResource: t.TakesResource,
		Traits:        t.Traits,
	}
}

// Tool finds any connector's tool. Of several with one id, it prefers one whose arguments may hold secrets.
func (f *Fleet) Tool(id string) (Tool, bool) {
	routes := f.roster.Load().routes[id]
	if len(routes) == 0 {
		return Tool{}, false
	}
	for _, route := range routes {
		if route.Tool.Describable {
			return route.Tool, true
		}
	}
	return routes[0].Tool, true
}

// ToolOf finds one connector's tool by the id that a stored call has, which may be one that the tool had then.
func (f *Fleet) ToolOf(connectorID core.ConnectorID, id string) (Tool, bool) {
	e, _ := f.roster.Load().find(connectorID)
	unqualified := strings.TrimPrefix(id, connectorID.Kind()+".")
	for _, isIt := range []func(Tool) bool{
		func(t Tool) bool { return t.ID == id },
		func(t Tool) bool { return t.RemoteID == id },
		func(t Tool) bool { return t.RemoteID == unqualified },
	} {
		if i := slices.IndexFunc(e.tools, isIt); i >= 0 {
			return e.tools[i], true
		}
	}
	return Tool{}, false
}

// Offered lists the tools of these connections, each id once, as far as their connectors are not offline.
// Whether a login still holds is the connector's to say, on each call.
func (f *Fleet) Offered(connections []core.Connection) []Tool {
	var tools []Tool
	// handles has, by tool id, the connectors that a call could go to.
	handles := map[string][]string{}
	offered := map[string]bool{}
	for _, c := range connections {
		s, known := f.Connector(c.ConnectorID)
		if !known || !c.Authenticated {
			continue
		}
		for _, t := range s.Tools {
			if t.PickedByName {
				handles[t.ID] = append(handles[t.ID], s.Handle())
			}
			if s.Health != core.Offline && !offered[t.ID] {
				offered[t.ID] = true
				tools = append(tools, t)
			}
		}
	}
	for i, t := range tools {
		if t.PickedByName && len(handles[t.ID]) > 1 {
			tools[i].InputSchema = parseSchema(t.InputSchema).withChoice(protocol.ArgResourceKey, handles[t.ID])
		}
	}
	return tools
}
