package console

import "github.com/xagent-fleet/xagent/pkg/protocol"

// cardOfTool returns the Card of the connector that has a tool, or nil.
func (v *visit) cardOfTool(toolID string) *protocol.Card {
	for _, offering := range v.services.Connections.Catalog() {
		for _, tool := range offering.Tools {
			if tool.ID == toolID {
				return offering.Card
			}
		}
	}
	return nil
}
