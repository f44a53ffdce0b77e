package fleet

import (
	"encoding/json"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Tool is a tool as users and models see it. Its schema has no channel id.
type Tool struct {
	protocol.Tool
	// RemoteID is the connector's own id. ID differs only where an older connector has taken that:
	// it is then "<Card id>.<RemoteID>".
	RemoteID    string
	ConnectorID core.ConnectorID
	// TakesResource means that a call runs on one of the channel's resources.
	TakesResource bool

	checker *tool.Checker
}

// Check reports why arguments do not fit. A schema that cannot be compiled leaves that to the connector.
func (t Tool) Check(arguments json.RawMessage) error {
	if t.checker == nil {
		return nil
	}
	return t.checker.Check(arguments)
}

// NewTool prepares a declared tool. Multiple says that a channel of its connector has several resources.
func NewTool(declared protocol.Tool, connectorID core.ConnectorID, multiple bool) Tool {
	t := Tool{Tool: declared, RemoteID: declared.ID, ConnectorID: connectorID}
	input := parseSchema(declared.InputSchema)
	t.TakesResource = multiple && input.has(protocol.ArgResourceKey)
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

// Ids that no connector's tool can take, because the server has tools of these names.
const (
	FileRead   = "file_read"
	FileAttach = "file_attach"
	SkillRead  = "skill_read"
	CallResult = "call_result"
)

var reservedIDs = []string{FileRead, FileAttach, SkillRead, CallResult}

// name gives tools ids that are free in the roster, and adds them to it.
func (r *roster) name(tools []Tool) []Tool {
	tools = slices.Clone(tools)
	for i := range tools {
		t := &tools[i]
		t.ID = t.RemoteID
		for r.tools[t.ID].ID != "" || slices.Contains(reservedIDs, t.ID) {
			t.ID = string(t.ConnectorID) + "." + t.ID
		}
		r.tools[t.ID] = *t
	}
	return tools
}

// Tool finds any connector's tool.
func (f *Fleet) Tool(id string) (Tool, bool) {
	t, ok := f.roster.Load().tools[id]
	return t, ok
}

// Offered lists the tools of these connections, as far as their connectors are not offline.
// Whether a login still holds is the connector's to say, on each call.
func (f *Fleet) Offered(connections []core.Connection) []Tool {
	var tools []Tool
	for _, c := range connections {
		if s, ok := f.Connector(c.ConnectorID); ok && c.Authenticated && s.Health != core.Offline {
			tools = append(tools, s.Tools...)
		}
	}
	return tools
}
