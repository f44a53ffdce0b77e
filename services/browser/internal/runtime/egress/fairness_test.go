package egress

import (
	"context"
	"net"
	"testing"
	"time"

	"golang.org/x/net/proxy"
)

// holdTunnels starts a browser's proxy, and opens tunnels through it to the server.
// They last until the test ends, whereas a connection that names no target would time out and free its place.
func holdTunnels(t *testing.T, server net.Listener, count int) {
	t.Helper()
	target := server.Addr().String()
	p, err := Listen(rules(t, false, target), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	browser, err := proxy.SOCKS5("tcp", p.Addr(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for i := range count {
		near, err := browser.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
		if err != nil {
			t.Fatalf("tunnel %d of %d: %v", i+1, count, err)
		}
		t.Cleanup(func() { _ = near.Close() })
		far, err := server.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = far.Close() })
	}
}

func TestEachBrowserHasItsOwnConnections(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	holdTunnels(t, server, maxConnections)
	holdTunnels(t, server, 1)
}
