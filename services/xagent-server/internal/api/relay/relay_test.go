package relay

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const largest = 16 << 20

// rig is a relay in front of a connector that echoes.
type rig struct {
	*relay
	url       string
	connector *httptest.Server
	closing   chan struct{}
	withdrawn atomic.Bool
	seen      atomic.Pointer[http.Request]
}

func start(t *testing.T) (*rig, context.Context) {
	t.Parallel()
	g := &rig{closing: make(chan struct{})}
	g.connector = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.seen.Store(r)
		w.Header().Set("Set-Cookie", "session=forged")
		if r.URL.Query().Has("refuse") {
			http.Error(w, "<script>marked</script>", http.StatusForbidden)
			return
		}
		options := &websocket.AcceptOptions{InsecureSkipVerify: true, Subprotocols: []string{"echo"}}
		conn, err := websocket.Accept(w, r, options)
		if err != nil {
			return
		}
		conn.SetReadLimit(largest)
		for err == nil {
			kind, data, readErr := conn.Read(r.Context())
			if string(data) == "bye" || readErr != nil {
				break
			}
			err = conn.Write(r.Context(), kind, data)
		}
		_ = conn.Close(4001, "revoked")
	}))
	g.relay = newRelay(func(id core.ConnectorID, path string) (*url.URL, error) {
		if id != "device.echo" || path != "/peer/ws" || g.withdrawn.Load() {
			return nil, core.NewError(core.NotFound, "connector.relay_not_found")
		}
		return url.Parse(g.connector.URL + "/prefix" + path)
	}, web.Options{Closing: g.closing})
	front := httptest.NewServer(g.options.Paced(g.relay))
	t.Cleanup(front.Close)
	t.Cleanup(g.connector.Close)
	g.url = front.URL + "/relay/device.echo/peer/ws"
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return g, ctx
}

// dial returns a nil connection if the handshake was refused, and the answer's status, headers and body as text.
func dial(t *testing.T, ctx context.Context, address string) (*websocket.Conn, string) {
	t.Helper()
	conn, resp, err := websocket.Dial(ctx, address, &websocket.DialOptions{
		Subprotocols: []string{"echo"},
		HTTPHeader: http.Header{
			"Origin":          {"chrome-extension://abc"},
			"Cookie":          {"session=marked"},
			"Authorization":   {"Bearer marked"},
			"X-Forwarded-For": {"marked"},
		},
	})
	if resp == nil {
		t.Fatal(err)
	}
	answer := bytes.NewBufferString(resp.Status + "\n")
	_ = resp.Header.Write(answer)
	if err != nil {
		defer resp.Body.Close()
		_, _ = io.Copy(answer, resp.Body)
		return nil, answer.String()
	}
	conn.SetReadLimit(largest)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn, answer.String()
}

func TestMessagesAndCloseCodesPassAndCredentialsDoNot(t *testing.T) {
	g, ctx := start(t)
	conn, answer := dial(t, ctx, g.url+"?v=1")
	if conn == nil || conn.Subprotocol() != "echo" || strings.Contains(answer, "forged") {
		t.Fatalf("the handshake gave %s", answer)
	}
	var sent strings.Builder
	seen := g.seen.Load()
	_ = seen.Header.Write(&sent)
	passed := seen.RequestURI == "/prefix/peer/ws?v=1" && seen.Header.Get("Origin") == "chrome-extension://abc"
	if !passed || strings.Contains(sent.String(), "marked") {
		t.Errorf("the connector got %s with\n%s", seen.RequestURI, &sent)
	}
	large := bytes.Repeat([]byte("0123456789abcdef"), largest/16)
	if err := conn.Write(ctx, websocket.MessageBinary, large); err != nil {
		t.Fatal(err)
	}
	if kind, got, err := conn.Read(ctx); kind != websocket.MessageBinary || !bytes.Equal(got, large) {
		t.Fatalf("the echo has %d bytes, error %v", len(got), err)
	}
	_ = conn.Write(ctx, websocket.MessageText, []byte("bye"))
	if _, _, err := conn.Read(ctx); websocket.CloseStatus(err) != 4001 {
		t.Errorf("got %v, want the connector's close code", err)
	}
}

func TestRefusalsShowNothingOfTheConnector(t *testing.T) {
	g, ctx := start(t)
	want := func(address, status string) {
		t.Helper()
		_, answer := dial(t, ctx, address)
		if !strings.HasPrefix(answer, status) {
			t.Errorf("%s: got %s, want %s", address, answer, status)
		}
		for _, private := range []string{"marked", "forged", "127.0.0.1"} {
			if strings.Contains(answer, private) {
				t.Errorf("%s: %q shows in %s", address, private, answer)
			}
		}
	}
	want(strings.Replace(g.url, "/peer/ws", "/ws", 1), "404")
	want(g.url+"?refuse", "403")
	g.seen.Store(nil)
	plain := httptest.NewRecorder()
	g.ServeHTTP(plain, httptest.NewRequest("GET", g.url, nil))
	if plain.Code != http.StatusUpgradeRequired || g.seen.Load() != nil {
		t.Errorf("a plain request got %d, or reached the connector", plain.Code)
	}
	g.connector.Close()
	want(g.url, "503")
}

func TestRelaysAreBounded(t *testing.T) {
	g, ctx := start(t)
	g.quota = web.NewQuota("server.relayed_connections", maxRelays, 1)
	first, _ := dial(t, ctx, g.url)
	if _, answer := dial(t, ctx, g.url); !strings.HasPrefix(answer, "429") {
		t.Fatalf("the second got %s", answer)
	}
	_ = first.CloseNow()
	connectortest.Eventually(t, "the place is free again", func() bool {
		conn, _ := dial(t, ctx, g.url)
		return conn != nil
	})
}

func TestARelayEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig){
		"with the server":    func(g *rig) { close(g.closing) },
		"with its connector": func(g *rig) { g.withdrawn.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			g, ctx := start(t)
			conn, _ := dial(t, ctx, g.url)
			end(g)
			if _, _, err := conn.Read(ctx); err == nil || ctx.Err() != nil {
				t.Errorf("the relay stayed open: %v", err)
			}
		})
	}
}
