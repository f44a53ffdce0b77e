package planner

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	maxStreamBytes = 128 << 20 // an event takes some 300 bytes for one token
	maxErrorBytes  = 64 << 10
	// drainTime and drainBytes bound what is read after the last event.
	drainTime  = 50 * time.Millisecond
	drainBytes = 4096
)

var (
	errIdle    = transient("planner.silent")
	errTooSlow = permanent("planner.too_slow")
	errTooLong = permanent("planner.too_long")
)

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
			TLSHandshakeTimeout: 15 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConns:        256,
			MaxIdleConnsPerHost: 128,
			IdleConnTimeout:     50 * time.Second,
		},
		// A redirect would carry the key and the conversation to a place that no admin chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// exchange is the HTTP client that an SDK gets for one request. It keeps the
// time and size limits, and lets through only an answer that is an event stream.
type exchange struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	client *http.Client

	// silence is how long the stream may be silent at present: idle, or reading while the model reasons.
	silence, idle, reading time.Duration
	idleTimer, deadline    *time.Timer

	body io.ReadCloser
	read int
}

// firstSilence is how long the first byte may take. llama.cpp sends not even a header until it has read the
// whole prompt, which takes minutes on a CPU.
func (s *Service) firstSilence(to endpoint) time.Duration {
	if to.selfHosted() {
		return s.reading
	}
	return s.idle
}

// begin starts the time limits of one request. The caller must call end.
func (s *Service) begin(ctx context.Context, to endpoint) *exchange {
	x := &exchange{client: s.client, silence: s.idle, idle: s.idle, reading: s.reading}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.idleTimer = time.AfterFunc(s.firstSilence(to), func() { x.cancel(errIdle) })
	x.deadline = time.AfterFunc(s.total, func() { x.cancel(errTooSlow) })
	return x
}

// end reads the last bytes of the body, if they come at once, so that the connection is used again.
func (x *exchange) end() {
	if x.body != nil {
		x.idleTimer.Reset(drainTime)
		_, _ = io.CopyN(io.Discard, x.body, drainBytes)
		_ = x.body.Close()
	}
	x.idleTimer.Stop()
	x.deadline.Stop()
	x.cancel(nil)
}

// expectSilence says whether the model is doing work that the stream does not show.
func (x *exchange) expectSilence(expected bool) {
	x.silence = x.idle
	if expected {
		x.silence = x.reading
	}
	x.idleTimer.Reset(x.silence)
}

// cause replaces an error that a time limit brought about.
func (x *exchange) cause(err error) error {
	if err != nil && x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	return err
}

// Do sends the SDK's request.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	res, err := x.client.Do(req)
	if err != nil {
		return nil, err
	}
	x.body = res.Body
	r := bufio.NewReaderSize(x, 512)
	// The first byte tells more than Content-Type does, which proxies get wrong.
	first, _ := r.Peek(1)
	if res.StatusCode != http.StatusOK || bytes.ContainsAny(first, "{[<") {
		body, _ := io.ReadAll(io.LimitReader(r, maxErrorBytes))
		return nil, apiFailure(res.StatusCode, res.Header, body)
	}
	// The blank line ends a last event that lacks one.
	res.Body = io.NopCloser(io.MultiReader(r, strings.NewReader("\n\n")))
	return res, nil
}

// Read reads the body, and counts each byte as a sign of life.
func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.body.Read(p)
	x.idleTimer.Reset(x.silence)
	x.read += n
	if x.read > maxStreamBytes {
		return 0, errTooLong
	}
	return n, err
}
