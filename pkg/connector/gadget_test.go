package connector_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// gadget is notes with every optional interface of a Service.
type gadget struct {
	*notes
	mu       sync.Mutex
	events   []string
	statuses map[string]connector.Status
	// gate, if set, holds each form login until it is closed.
	gate chan struct{}
}

const picture = "\x89PNG\r\n\x1a\nmarked-picture"

func startGadget(t *testing.T, config string) (*gadget, *connectortest.Connector) {
	t.Helper()
	g := &gadget{
		notes:    &notes{started: make(chan struct{}, 100), release: make(chan struct{})},
		statuses: map[string]connector.Status{},
	}
	d := g.definition()
	construct := d.New
	d.New = func(rt *connector.Runtime, s notesSettings) (connector.Service, error) {
		_, err := construct(rt, s)
		return g, err
	}
	return g, connectortest.Start(t, d, config)
}

func (g *gadget) Offer() connector.Offer {
	offer := g.notes.Offer()
	offer.Flows[0].Run = func(ctx context.Context, l *connector.Login) (connector.Grant, error) {
		g.mu.Lock()
		gate := g.gate
		g.mu.Unlock()
		if g.started <- struct{}{}; gate != nil {
			<-gate
		}
		<-g.started
		return formLogin(ctx, l)
	}
	return offer
}

func (g *gadget) record(event string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.events = append(g.events, event)
}

func (g *gadget) recorded() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.events, ", ")
}

func (g *gadget) Bound(b tool.Binding)   { g.record("bound " + b.Resource) }
func (g *gadget) Unbound(b tool.Binding) { g.record("unbound " + b.Resource) }

func (g *gadget) Status(b tool.Binding) connector.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.statuses[b.Resource]
}

func (g *gadget) setStatus(resource string, s connector.Status) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.statuses[resource] = s
}

func (g *gadget) Deliver(
	_ context.Context, _ tool.Binding, conversation string, m protocol.ChatMessage,
) protocol.ChatAck {
	g.record(conversation + ": " + m.Text)
	return protocol.ChatAck{Status: protocol.ChatAccepted}
}

func (g *gadget) Delta(_ tool.Binding, _ string, d protocol.ChatDelta) error {
	g.record("delta " + d.Text)
	return nil
}

func (g *gadget) Activity(_ tool.Binding, _ string, a protocol.ChatActivity) { g.record(a.Status) }

func (g *gadget) Control(ctx context.Context, call *tool.Call, run func(context.Context) error) ([]byte, error) {
	call.Progress("working", 0.5)
	return []byte(picture), run(ctx)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in: %s", want, text)
	}
}

func withKey(key string) http.Header { return http.Header{"Authorization": {"Bearer " + key}} }

func fetch(t *testing.T, method, url string, header http.Header, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	maps.Copy(req.Header, header)
	res, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	must(t, err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	must(t, err)
	return res.StatusCode, string(data)
}
