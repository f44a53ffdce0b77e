package main

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/services/browser/extension"
)

func TestAUserAtTheirLimitsLeavesRoomForAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *browsertest.Site) string { return s.Config() + "  max_browsers: 2\n" })

	// A new login does not keep the place of the one before it.
	greedy := r.headless()
	greedy.tabs()
	must(greedy.Link.Logout(t.Context(), greedy.ID, ""))
	greedy.Login("browser_headless", nil)
	greedy.tabs()

	var refused atomic.Bool
	var calls sync.WaitGroup
	for range 40 {
		calls.Go(func() {
			_, err := greedy.invoke("browser_wait", args{"timeout_seconds": 120}, protocol.CallContext{})
			if protocol.CodeOf(err) == protocol.CodeBusy {
				refused.Store(true)
			}
		})
	}
	connectortest.Eventually(t, "the greedy user's queue to be full", refused.Load)

	other := r.headless()
	other.has(other.visit("Served"), "Served")

	must(greedy.Link.Logout(t.Context(), greedy.ID, ""))
	calls.Wait()
}

func TestSilentSocketsDoNotKeepAnExtensionOut(t *testing.T) {
	t.Parallel()
	r := start(t)
	dial := func() *websocket.Conn {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {extension.Origin}}}
		conn, _, err := websocket.Dial(t.Context(), r.URL+"/extension", options) //nolint:bodyclose // Dial closes it
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.CloseNow() })
		return conn
	}
	for range 1024 {
		dial()
	}

	login := r.Open().TryLogin("browser_extension_pairing", nil)
	conn := dial()
	if err := wsjson.Write(t.Context(), conn, args{"version": 1, "code": login.PairingCode}); err != nil {
		t.Fatal(err)
	}
	var verdict struct{ Type string }
	if err := wsjson.Read(t.Context(), conn, &verdict); err != nil || verdict.Type != "welcome" {
		t.Fatalf("got %+v and %v, want a welcome", verdict, err)
	}
}
