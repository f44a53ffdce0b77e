package conformance

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// fault is how a proxy changes the sound connector behind it.
type fault struct {
	// route answers a request itself, by returning true.
	route func(http.ResponseWriter, *http.Request) bool
	// document, request and answer rewrite HTTP bodies, frames from the host and frames to it.
	document, request, answer func(string) string

	noSubprotocol bool
	neverCloses   bool
}

// edit replaces patterns with their replacements.
func edit(pairs ...string) func(string) string {
	var patterns []*regexp.Regexp
	for i := 0; i < len(pairs); i += 2 {
		patterns = append(patterns, regexp.MustCompile(pairs[i]))
	}
	return func(s string) string {
		for i, p := range patterns {
			s = p.ReplaceAllString(s, pairs[2*i+1])
		}
		return s
	}
}

func apply(change func(string) string, data []byte) []byte {
	if change == nil {
		return data
	}
	return []byte(change(string(data)))
}

func (f fault) before(t *testing.T, upstream string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.route != nil && f.route(w, r) {
			return
		}
		if r.URL.Path == "/ws" && r.Header.Get("Authorization") == "Bearer "+key {
			f.relay(w, r, upstream)
			return
		}
		req, _ := http.NewRequestWithContext(r.Context(), r.Method, upstream+r.URL.Path, nil)
		req.Header = r.Header
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(res.Body)
		w.WriteHeader(res.StatusCode)
		_, _ = w.Write(apply(f.document, body))
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func (f fault) relay(w http.ResponseWriter, r *http.Request, upstream string) {
	ctx, options := context.Background(), &websocket.AcceptOptions{}
	if !f.noSubprotocol {
		options.Subprotocols = []string{protocol.Subprotocol}
	}
	host, err := websocket.Accept(w, r, options)
	if err != nil {
		return
	}
	defer func() { _ = host.CloseNow() }()
	//nolint:bodyclose // the library closes it
	up, _, err := websocket.Dial(ctx, strings.Replace(upstream, "http", "ws", 1)+"/ws",
		&websocket.DialOptions{HTTPHeader: bearer(key)})
	if err != nil {
		return
	}
	defer func() { _ = up.CloseNow() }()
	pump := func(from, to *websocket.Conn, change func(string) string) error {
		from.SetReadLimit(-1)
		for {
			kind, frame, err := from.Read(ctx)
			if err != nil {
				return err
			}
			frame = apply(change, frame)
			if len(frame) > 0 {
				_ = to.Write(ctx, kind, frame)
			}
		}
	}
	go func() {
		if status := websocket.CloseStatus(pump(up, host, f.answer)); !f.neverCloses {
			_ = host.Close(max(status, websocket.StatusMessageTooBig), "")
		}
	}()
	_ = pump(host, up, f.request)
}
