package imtest

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// AwaitLogin polls a login until ok accepts its state, and fails the test if it ends in any other.
func AwaitLogin(
	t testing.TB, ch *connectortest.Channel, state protocol.AuthState, ok func(protocol.AuthState) bool,
) protocol.AuthState {
	t.Helper()
	connectortest.Eventually(t, "the next state of the login", func() bool {
		var err error
		state, err = ch.Link.AuthStatus(t.Context(), ch.ID,
			protocol.AuthRequest{FlowID: state.FlowID, SessionID: state.SessionID})
		must(t, err)
		if !ok(state) && !state.Status.Waiting() {
			t.Fatalf("the login ended as %s: %s", state.Status, state.Message)
		}
		return ok(state)
	})
	return state
}

// LoginIs accepts a state with this status, for AwaitLogin.
func LoginIs(status protocol.AuthStatus) func(protocol.AuthState) bool {
	return func(s protocol.AuthState) bool { return s.Status == status }
}

// Delta sends the next piece of a message that is being written.
func (h *Host) Delta(conversation, id string, sequence int, text string) {
	h.t.Helper()
	must(h.t, h.Link.SendDelta(h.ID, conversation, protocol.ChatDelta{ID: id, Sequence: sequence, Text: text}))
}

// Activity says what the agent is doing.
func (h *Host) Activity(conversation, status string) {
	h.t.Helper()
	must(h.t, h.Link.SendActivity(h.ID, conversation, protocol.ChatActivity{Status: status}))
}
