// Package client is the host's side of the protocol: a connector's HTTP routes, and a Link to it.
// It keeps no state and never reconnects; that is the host's to decide.
// Its errors never hold the connector's key.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/texts"
	"github.com/xagent-fleet/xagent/pkg/usertext"
)

const (
	maxDocumentBytes = 4 << 20
	maxProblemBytes  = 4 << 10
	maxRedirects     = 5
)

// ErrWrongKey means that the connector answered 401 or 403.
var ErrWrongKey = texts.Error("link.key_refused")

var errRedirected = texts.Error("link.redirected")

// StatusError is an HTTP answer that the protocol does not expect.
type StatusError struct {
	Status int
	// Detail is the message of the connector's error, if it gave one.
	Detail string
}

func (e *StatusError) Error() string {
	text := texts.English("link.http_status", e.Status)
	if e.Detail == "" {
		return text
	}
	return text + ": " + e.Detail
}

// Client reaches one connector. It is safe for concurrent use.
type Client struct {
	base *url.URL
	key  secret.Value
	http *http.Client

	stallTimeout time.Duration
}

// New checks the base URL and returns a client. The key may be empty.
func New(baseURL string, key secret.Value) (*Client, error) {
	base, err := protocol.ParseBaseURL(baseURL)
	if err != nil {
		return nil, err
	}
	trimmedKey := usertext.Trim(key.Reveal())
	if strings.ContainsFunc(trimmedKey, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, texts.Error("link.key_malformed")
	}
	c := &Client{base: base, key: secret.Value(trimmedKey), stallTimeout: stallTimeout}
	c.http = &http.Client{Transport: transport, CheckRedirect: c.checkRedirect}
	return c, nil
}

func (c *Client) checkRedirect(req *http.Request, via []*http.Request) error {
	if !c.sameOrigin(req.URL) || len(via) > maxRedirects {
		return errRedirected
	}
	return nil
}

var transport = &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	ForceAttemptHTTP2:     true,
	MaxIdleConnsPerHost:   4,
	IdleConnTimeout:       30 * time.Second,
	TLSHandshakeTimeout:   10 * time.Second,
	ResponseHeaderTimeout: time.Minute,
}

// URL returns the address of a path under the base URL.
func (c *Client) URL(path string) *url.URL {
	u := *c.base
	u.Path += "/" + strings.TrimPrefix(path, "/")
	u.RawPath = ""
	return &u
}

func (c *Client) sameOrigin(u *url.URL) bool {
	return u.User == nil && origin(u) == origin(c.base)
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
}

func (c *Client) keyHeader() http.Header {
	if c.key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + c.key.Reveal()}}
}

// do returns a 2xx answer, whose body the caller closes. A request that stalls fails as timed out.
func (c *Client) do(
	ctx context.Context, method string, u *url.URL, header http.Header, body io.Reader,
) (*http.Response, error) {
	ctx, watchdog := watch(ctx, c.stallTimeout)
	if body != nil {
		body = watchedReader{body, watchdog}
	}
	resp, err := c.send(ctx, method, u, header, body)
	if err != nil {
		watchdog.stop()
		return nil, unreachable(err)
	}
	resp.Body = watchedBody{watchedReader{resp.Body, watchdog}, resp.Body}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, statusError(resp)
}

func (c *Client) send(
	ctx context.Context, method string, u *url.URL, header http.Header, body io.Reader,
) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		req.Header = header
	}
	return c.http.Do(req)
}

func unreachable(err error) error {
	if errors.Is(err, errRedirected) {
		return errRedirected
	}
	return texts.Error("link.unreachable", secret.Reason(err))
}

func statusError(resp *http.Response) error {
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
		return ErrWrongKey
	}
	var problem struct{ Error protocol.Error }
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxProblemBytes)).Decode(&problem)
	return &StatusError{resp.StatusCode, problem.Error.Message}
}

func (c *Client) get(ctx context.Context, path string, header http.Header) ([]byte, error) {
	resp, err := c.do(ctx, http.MethodGet, c.URL(path), header, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(&boundedBody{ReadCloser: resp.Body, limit: maxDocumentBytes})
}

// ErrTooLarge means that a body is over its limit.
var ErrTooLarge = errors.New("over the size limit")

// boundedBody fails past its limit, and words the errors of the network.
type boundedBody struct {
	io.ReadCloser
	limit, read int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	switch {
	case b.read > b.limit:
		return 0, fmt.Errorf("%w of %d bytes", ErrTooLarge, b.limit)
	case err != nil && !errors.Is(err, io.EOF):
		err = unreachable(err)
	}
	return n, err
}

// Card fetches and validates the Card.
func (c *Client) Card(ctx context.Context) (*protocol.Card, error) {
	data, err := c.get(ctx, "connector-card.json", nil)
	if err != nil {
		return nil, err
	}
	return protocol.ParseCard(usertext.Decode(data))
}

// Health probes the connector, and fails unless its status is ok.
func (c *Client) Health(ctx context.Context) (protocol.Health, error) {
	var h protocol.Health
	data, err := c.get(ctx, "health", c.keyHeader())
	if err != nil {
		return h, err
	}
	if err := json.Unmarshal(usertext.Decode(data), &h); err != nil {
		return h, texts.Error("link.health_malformed", err)
	}
	if h.Status != "ok" {
		return h, texts.Error("link.unhealthy", h.Status)
	}
	return h, nil
}
