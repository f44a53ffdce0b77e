package egress

import (
	"io"
	"net"
	"testing"
	"time"
)

// greeted opens a connection that the proxy has accepted and answered. It names no target.
func greeted(t *testing.T, proxy *Proxy) {
	t.Helper()
	conn, err := net.Dial("tcp", proxy.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := conn.Write([]byte{socksVersion, 1, noAuthentication}); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(conn, make([]byte, 2)); err != nil {
		t.Fatal(err)
	}
}

func TestEachBrowserHasItsOwnConnections(t *testing.T) {
	for range 2 {
		proxy, err := Listen(Rules{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(proxy.Close)
		for range maxConnections {
			greeted(t, proxy)
		}
	}
}
