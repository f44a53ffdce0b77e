package imtest

import (
	"strings"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// CheckNow has the connector try the login, and fails the test unless it then has this status, for a reason with
// these parts.
func (h *Host) CheckNow(status protocol.Status, parts ...string) {
	h.t.Helper()
	d, checked, err := h.Link.Check(h.t.Context(), h.ID, "")
	must(h.t, err)
	if !checked || d.Connection.Status != status || !hasAll(d.Connection.Reason, parts) {
		h.t.Fatalf("the check (made: %v) gave %+v, want %s with %q", checked, d.Connection, status, parts)
	}
}

// AwaitReason waits for the connection to have a status, for a reason with these parts.
func (h *Host) AwaitReason(status protocol.Status, parts ...string) {
	h.t.Helper()
	connectortest.Eventually(h.t, string(status)+" with "+strings.Join(parts, ", "), func() bool {
		c := h.Descriptor().Connection
		return c.Status == status && hasAll(c.Reason, parts)
	})
}

// Restart restarts the connector, and opens the channel again.
func (h *Host) Restart() {
	h.t.Helper()
	h.Connector.Restart()
	h.Connect(h.Connector)
}

// CodeHidden accepts a login that waits with no code on the screen, and a message with these parts, for AwaitLogin.
func CodeHidden(parts ...string) func(protocol.AuthState) bool {
	return func(s protocol.AuthState) bool {
		return s.Status == protocol.AuthPending && s.QRText+s.PairingCode == "" && hasAll(s.Message, parts)
	}
}

// CodeShown accepts a login with a code on the screen, for AwaitLogin.
func CodeShown(s protocol.AuthState) bool { return s.QRText+s.PairingCode != "" }

func hasAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}
