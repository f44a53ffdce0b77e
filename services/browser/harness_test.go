package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/services/browser/internal/api"
)

type (
	args   = browsertest.Args
	result = browsertest.Result
)

// resolver knows the names under .test, all of them 127.0.0.1, and no other.
type resolver struct{}

func (resolver) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if strings.HasSuffix(host, ".test") {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	return nil, &net.DNSError{IsNotFound: true}
}

// rig is a connector with a site, and a stand-in for the server's relay.
type rig struct {
	*connectortest.Connector
	t        *testing.T
	site     *browsertest.Site
	server   string
	upstream atomic.Pointer[url.URL]
}

func newRig(t *testing.T, config func(*browsertest.Site) string) *rig {
	r := &rig{t: t, site: browsertest.NewSite(t)}
	r.Connector = connectortest.Start(t, api.Definition(version, skill, resolver{}), config(r.site))
	r.route()
	mux := http.NewServeMux()
	mux.Handle("/relay/device.browser/", http.StripPrefix("/relay/device.browser", &httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.SetURL(r.upstream.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }}))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Console</title><button>Approve</button>")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.server = server.URL
	return r
}

func start(t *testing.T) *rig { return newRig(t, (*browsertest.Site).Config) }

func (r *rig) route() { r.upstream.Store(must(url.Parse(r.URL))) }

func (r *rig) restart(users ...*user) {
	r.Restart()
	r.route()
	for _, u := range users {
		u.Channel = r.Reopen(u.ID, client.Host{})
	}
}

func (r *rig) get(path string) (int, []byte) {
	response, err := http.Get(r.URL + path)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// user is a logged-in channel. Its chrome is nil with the headless driver.
type user struct {
	*connectortest.Channel
	*rig
	t      *testing.T
	chrome *browsertest.Chrome
}

func (r *rig) headless() *user {
	return &user{Channel: r.Open().Login("browser_headless", nil), rig: r, t: r.t}
}

// unpaired has a browser with the extension that the connector serves, and a pairing code.
func (r *rig) unpaired(language string, others ...string) (*user, protocol.AuthState) {
	u := &user{Channel: r.Open(), rig: r, t: r.t}
	flow, _ := must(r.Card(r.t.Context())).Flow("browser_extension_pairing")
	_, archive := r.get("/" + flow.Download.Path)
	u.chrome = browsertest.StartChrome(r.t, archive, language, others...)
	return u, u.TryLogin(flow.ID, nil)
}

func (r *rig) extension() *user { return r.extensionBeside() }

func (r *rig) extensionBeside(others ...string) *user {
	u, login := r.unpaired("", others...)
	u.chrome.Pair(r.server, login.PairingCode)
	u.awaitStatus(protocol.StatusConnected)
	return u
}

func (u *user) in(t *testing.T) *user { return &user{u.Channel, u.rig, t, u.chrome} }

func (u *user) awaitStatus(want protocol.Status) {
	u.t.Helper()
	connectortest.Eventually(u.t, "the status "+string(want), func() bool {
		return u.Descriptor().Connection.Status == want
	})
}

func (u *user) invoke(toolID string, a args, c protocol.CallContext) (protocol.InvokeAck, error) {
	c.CallID = protocol.NewID("call")
	return u.Link.Invoke(u.t.Context(), u.ID, "",
		protocol.Invoke{ToolID: toolID, Arguments: must(json.Marshal(a)), Context: c})
}

func (u *user) raw(toolID string, a args) json.RawMessage {
	u.t.Helper()
	ack, err := u.invoke(toolID, a, protocol.CallContext{})
	if err != nil {
		u.t.Fatalf("%s %v: %s: %v", toolID, a, protocol.CodeOf(err), err)
	}
	return ack.Result
}

func (u *user) do(toolID string, a args) (r result) {
	u.t.Helper()
	if err := json.Unmarshal(u.raw(toolID, a), &r); err != nil {
		u.t.Fatal(err)
	}
	return r
}

// fails checks that a call is refused, in words that hold want.
func (u *user) fails(toolID string, a args, want string) {
	u.t.Helper()
	if ack, err := u.invoke(toolID, a, protocol.CallContext{}); err == nil || !strings.Contains(err.Error(), want) {
		u.t.Fatalf("%s %v: got %s and error %v, want an error with %q", toolID, a, ack.Result, err, want)
	}
}

func (u *user) describe(toolID string, a args) protocol.Description {
	u.t.Helper()
	d, err := u.Link.Describe(u.t.Context(), u.ID, "",
		protocol.Invoke{ToolID: toolID, Arguments: must(json.Marshal(a))})
	if err != nil {
		u.t.Fatalf("describing %s: %v", toolID, err)
	}
	return d
}

func (u *user) visit(html string) result {
	u.t.Helper()
	return u.do("browser_navigate", args{"url": u.site.URL + u.site.Page(html)})
}

func (u *user) click(r result, control string) result {
	u.t.Helper()
	return u.do("browser_click", args{"ref": r.Ref(u.t, control)})
}

func (u *user) await(text string) result {
	u.t.Helper()
	r := u.do("browser_wait", args{"text": text, "timeout_seconds": 60})
	if r.TimedOut {
		u.t.Fatalf("%q did not appear in:\n%s", text, r.Scene.Text)
	}
	return r
}

func (u *user) has(r result, texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Scene.Text, text) {
			u.t.Fatalf("the scene lacks %q (notes: %q):\n%s", text, r.Notes, r.Scene.Text)
		}
	}
}

func (u *user) lacks(r result, text string) {
	u.t.Helper()
	if all := string(must(json.Marshal(r))); strings.Contains(all, text) {
		u.t.Fatalf("the result holds %q: %s", text, all)
	}
}

func (u *user) tabs() string {
	u.t.Helper()
	return string(u.raw("browser_tabs", args{}))
}

func (u *user) upload(name, content string) string {
	return must(u.Upload(u.t.Context(), u.ID, name, "text/plain", strings.NewReader(content))).Ref
}

func (u *user) content(f protocol.File) string {
	_, data := u.get("/files/refs/" + f.Ref)
	return string(data)
}

// trigger is a script that runs code in a page once fire is called. Fire returns when that is done.
func (u *user) trigger(code string) (script string, fire func()) {
	var fired, ran atomic.Bool
	path := u.site.Handle(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			ran.Store(true)
		} else if !fired.Load() {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	// Beacons and images, because a page that polls with fetch never looks settled.
	script = `<script>(function poll() {
		const image = new Image();
		image.src = "` + path + `?" + Math.random();
		image.onerror = () => {
			if (performance.getEntriesByName(image.src)[0]?.responseStatus !== 200) {
				performance.clearResourceTimings();
				setTimeout(poll, 100);
				return;
			}
			` + code + `;
			navigator.sendBeacon("` + path + `");
		};
	})()</script>`
	return script, func() {
		fired.Store(true)
		connectortest.Eventually(u.t, "the page to change", ran.Load)
	}
}
