package connector_test

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

var refusedPassword = connector.Status{State: protocol.StatusExpired, Reason: "the password was refused"}

// Check finds that the red book's password was changed.
func (g *gadget) Check(_ context.Context, b tool.Binding) {
	g.record("check " + b.Resource)
	if b.Resource == "red" {
		g.setStatus("red", refusedPassword)
	}
}

func (g *gadget) Suspend(b tool.Binding) { g.record("suspend " + b.Resource) }

func wantExpired(t *testing.T, ch *connectortest.Channel) {
	t.Helper()
	connection := ch.Descriptor().Connection
	equal(t, "status", connection.Status, protocol.StatusExpired)
	equal(t, "reason", connection.Reason, refusedPassword.Reason)
	_, err := ch.Call(t.Context(), "read", noteArgs{Text: "x"})
	wantCode(t, err, protocol.CodeNotAuthenticated)
}

func TestAnExpiredLoginStaysSoUntilANewOne(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	ch := login(c, "red")
	// With no host to show it to, only Changed tells the kit.
	must(t, ch.Link.CloseChannel(t.Context(), ch.ID))
	g.setStatus("red", refusedPassword)
	g.rt.Changed(ch.ID)
	c.Stop()
	g.setStatus("red", connector.Status{})
	c.Restart()
	ch = c.Reopen(ch.ID, client.Host{})
	wantExpired(t, ch)

	c.Reconfigure("notes_connector:\n  books: [red, green]\n")
	wantExpired(t, ch)

	ch.Login("form", map[string]string{"resource_key": "red", "password": password})
	equal(t, "status after a new login", ch.Descriptor().Connection.Status, protocol.StatusConnected)
	ch.MustCall("read", noteArgs{Text: "x"}, nil)
}

func TestAServiceCanEndAnExpiry(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	ch := login(c, "red")
	g.setStatus("red", refusedPassword)
	wantExpired(t, ch)
	g.setStatus("red", connector.Status{})
	bindings, err := g.rt.Bindings(ch.ID)
	must(t, err)
	reason, _ := g.rt.Expired(bindings[0])
	equal(t, "the remembered reason", reason, refusedPassword.Reason)

	must(t, g.rt.Recovered(bindings[0]))
	c.Restart()
	c.Reopen(ch.ID, client.Host{}).MustCall("read", noteArgs{Text: "x"}, nil)
}

func TestACheckTriesOnlyLoginsThatMayWork(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	ch := login(c, "red").Login("form", map[string]string{"resource_key": "blue", "password": password})
	ch.Descriptor()
	d, checked, err := ch.Link.Check(t.Context(), ch.ID, "red")
	must(t, err)
	equal(t, "checked", checked, true)
	equal(t, "the red book", d.Resources[0].Status, protocol.StatusExpired)

	_, _, err = ch.Link.Check(t.Context(), ch.ID, "")
	must(t, err)
	equal(t, "events", g.recorded(), "bound red, bound blue, check red, check blue")
}

func TestACheckThatRunsOutOfTimeDoesNotPass(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	ch := login(c, "red").Login("form", map[string]string{"resource_key": "blue", "password": password})
	over, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err := g.rt.Check(over, ch.ID, "blue")
	wantCode(t, err, protocol.CodeBusy)

	// A fault that was found in the last moment is an answer.
	_, err = g.rt.Check(over, ch.ID, "red")
	must(t, err)
}

func TestALinkEndsWithTheConnectorsOwnWords(t *testing.T) {
	t.Parallel()
	_, c := startNotes(t)
	link := login(c, "red").Link
	c.Stop()
	<-link.Done()
	equal(t, "reason", link.Err().Error(), "the connector is stopping")
}

func TestAServiceThatCannotCheckSaysSo(t *testing.T) {
	t.Parallel()
	_, c := startNotes(t)
	ch := login(c, "red")
	d, checked, err := ch.Link.Check(t.Context(), ch.ID, "")
	must(t, err)
	equal(t, "checked", checked, false)
	equal(t, "status", d.Connection.Status, protocol.StatusConnected)
}

func TestSuspendingEndsOnlyThatChannelsWork(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	suspended := login(c, "red")
	other := login(c, "blue")
	write := func(ch *connectortest.Channel) <-chan error {
		ended := make(chan error, 1)
		go func() {
			_, err := ch.Call(t.Context(), "write", noteArgs{Text: "wait"})
			ended <- err
		}()
		<-g.started
		return ended
	}
	suspendedCall := write(suspended)
	otherCall := write(other)

	secondHost := c.Reopen(suspended.ID, client.Host{})
	must(t, secondHost.Link.SuspendChannel(t.Context(), suspended.ID))
	wantCode(t, <-suspendedCall, protocol.CodeOutcomeUnknown)
	equal(t, "events", g.recorded(), "bound red, bound blue, suspend red")

	close(g.release)
	must(t, <-otherCall)
	suspended.MustCall("read", noteArgs{Text: "the login stays"}, nil)
}
