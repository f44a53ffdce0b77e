// Package relay joins an outside WebSocket peer, such as the browser extension, to a path that a
// connector's Card asks to have relayed. The connector authenticates the peer.
//
// After the handshake it copies bytes, so pings and close codes pass from end to end, and a
// message of any size takes no memory here. The connector sets the size limit.
package relay

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	maxRelays = 2048
	// maxAddressRelays leaves room for an office behind one address.
	maxAddressRelays = 256
	handshakeTimeout = 10 * time.Second
	// checkInterval is how soon a relay ends after its connector is disabled or removed.
	checkInterval = 2 * time.Second
)

// Only these headers cross, so no cookie or token reaches a connector,
// and a connector sets nothing on the server's origin.
var (
	requestHeaders = []string{
		"Origin", "Sec-WebSocket-Key", "Sec-WebSocket-Version", "Sec-WebSocket-Protocol", "Sec-WebSocket-Extensions",
	}
	responseHeaders = []string{"Sec-WebSocket-Accept", "Sec-WebSocket-Protocol", "Sec-WebSocket-Extensions"}
)

var errNoAnswer = core.NewError(core.Unavailable, "connector.relay_no_answer")

// findTarget returns the address to which a path of a connector is relayed, or why there is none.
type findTarget func(connectorID core.ConnectorID, path string) (*url.URL, error)

type relay struct {
	target    findTarget
	options   web.Options
	quota     *web.Quota
	transport *http.Transport
}

// New returns the handler of /relay/{card id}/{path...}.
func New(services *web.Services, options web.Options) http.Handler {
	return options.Paced(newRelay(services.Connections.RelayTarget, options))
}

func newRelay(target findTarget, options web.Options) *relay {
	return &relay{
		target:  target,
		options: options,
		quota:   web.NewQuota("server.relayed_connections", maxRelays, maxAddressRelays),
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            (&net.Dialer{Timeout: handshakeTimeout}).DialContext,
			TLSHandshakeTimeout:    handshakeTimeout,
			ResponseHeaderTimeout:  handshakeTimeout,
			MaxResponseHeaderBytes: 64 << 10,
		},
	}
}

func (rl *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := rl.serve(w, r); err != nil {
		http.Error(w, web.Message(err), web.Status(err))
	}
}

// serve returns an error only if it has written nothing.
func (rl *relay) serve(w http.ResponseWriter, r *http.Request) error {
	connectorID, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/relay/"), "/")
	target, err := rl.target(core.ConnectorID(connectorID), "/"+path)
	if err != nil {
		return err
	}
	if r.Method != http.MethodGet || !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Upgrade", "websocket")
		const advice = "this route takes only WebSockets; a proxy in front must pass on the Upgrade header"
		http.Error(w, advice, http.StatusUpgradeRequired)
		return nil
	}
	release, err := rl.quota.Take(rl.options.ClientAddress(r))
	if err != nil {
		return err
	}
	defer release()

	answer, err := rl.transport.RoundTrip(rl.handshake(r, *target))
	if err != nil {
		return errNoAnswer
	}
	defer answer.Body.Close()
	if answer.StatusCode >= 400 && answer.StatusCode < 500 {
		http.Error(w, "the connector refused the connection", answer.StatusCode)
		return nil
	}
	far, upgraded := answer.Body.(io.ReadWriteCloser)
	if answer.StatusCode != http.StatusSwitchingProtocols || !upgraded {
		return errNoAnswer
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return core.NewError(core.Invalid, "request.websocket_needs_http1")
	}
	defer near.Close()
	if err := switchProtocols(buffered.Writer, answer.Header); err != nil {
		return nil //nolint:nilerr // the peer has left, so there is nobody to tell
	}
	offered := func() bool {
		current, err := rl.target(core.ConnectorID(connectorID), "/"+path)
		return err == nil && current.String() == target.String()
	}
	rl.join(near, buffered.Reader, far, offered)
	return nil
}

// switchProtocols ends the peer's handshake, with the headers that the connector answered.
func switchProtocols(w *bufio.Writer, answered http.Header) error {
	// Flush reports an error of any of these writes.
	_, _ = w.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = upgradeHeader(answered, responseHeaders).Write(w)
	_, _ = w.WriteString("\r\n")
	return w.Flush()
}

// handshake is the peer's request as the connector gets it.
func (rl *relay) handshake(r *http.Request, target url.URL) *http.Request {
	target.RawQuery = r.URL.RawQuery
	header := upgradeHeader(r.Header, requestHeaders)
	header.Set("X-Forwarded-For", rl.options.ClientAddress(r))
	return (&http.Request{Method: http.MethodGet, URL: &target, Header: header}).WithContext(r.Context())
}

func upgradeHeader(from http.Header, names []string) http.Header {
	header := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	for _, name := range names {
		for _, value := range from.Values(name) {
			header.Add(name, value)
		}
	}
	return header
}

// join copies both ways until either side ends, the server stops, or the relay is no longer offered.
// The caller closes both connections, which ends the copying.
func (rl *relay) join(toNear io.Writer, fromNear io.Reader, far io.ReadWriter, offered func() bool) {
	copying, ended := context.WithCancel(context.Background())
	defer ended()
	pipe := func(to io.Writer, from io.Reader) {
		defer ended()
		_, _ = io.Copy(to, from)
	}
	go pipe(far, fromNear)
	go pipe(toNear, far)
	tick := time.NewTicker(checkInterval)
	defer tick.Stop()
	for offered() {
		select {
		case <-copying.Done():
			return
		case <-rl.options.Closing:
			return
		case <-tick.C:
		}
	}
}
