package console

import "github.com/xagent-fleet/xagent/pkg/protocol"

// The kit words these call errors for every connector. They are in no Card, so they are marked for translation here.
var _ = []string{
	msg("the connector does not know this channel"),
	msg("the connector cannot record the call, so it did not run; its disk may be full"),
	msg("this connector has no tool %.80q"),
	msg("the tool ran, but its result of %d bytes is too large to send"),
	msg("the call was interrupted, and may or may not have taken effect"),
	msg("the call was canceled"),
	msg("the call was canceled, and has not yet ended"),
	msg("the connector cannot read its record of calls"),
	msg("the connector stopped while this call was running, so it may or may not have taken effect"),
	msg("the connector is stopping, or is already running %d requests"),
	msg("the file_ref is unknown or has expired; upload the file again"),
	msg("the file is larger than the limit of %d bytes (max_file_bytes)"),
	msg("the connector's file store is full; try again when older files have expired"),
	msg("%s failed inside the connector; its log has the reason"),
	msg("the arguments do not fit the tool: %v"),
	msg("the target changed after this call was approved, so nothing was done; look again and ask anew"),
}

// cardOfTool returns the Card of the connector that has a tool, or nil.
func (v *visit) cardOfTool(toolID string) *protocol.Card {
	for _, offering := range v.app.Catalog() {
		for _, tool := range offering.Tools {
			if tool.ID == toolID {
				return offering.Card
			}
		}
	}
	return nil
}
