package wire

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Accept makes a link of a request, or answers it with the reason why not. Call Run next.
func Accept(w http.ResponseWriter, r *http.Request) (*Conn, error) {
	out := &batch{}
	ws, err := websocket.Accept(batchingResponse{w, out}, r, &websocket.AcceptOptions{Subprotocols: []string{protocol.Subprotocol}})
	if err != nil {
		return nil, err
	}
	return newConn(ws, out), nil
}

type batchingResponse struct {
	http.ResponseWriter
	out *batch
}

func (b batchingResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(b.ResponseWriter).Hijack()
	if err == nil {
		b.out.attach(conn)
		buffers.Writer.Reset(b.out)
	}
	return conn, buffers, err
}

// Dial opens a link. Call Run next. The response is that of the handshake, if there was one, and needs no closing.
func Dial(ctx context.Context, url string, client http.Client, header http.Header) (*Conn, *http.Response, error) {
	out := &batch{}
	client.Transport = batchingTransport{client.Transport, out}
	ws, resp, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &client, HTTPHeader: header, Subprotocols: []string{protocol.Subprotocol}})
	if err != nil {
		return nil, resp, err
	}
	return newConn(ws, out), resp, nil
}

type batchingTransport struct {
	next http.RoundTripper
	out  *batch
}

func (b batchingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := b.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if conn, upgraded := resp.Body.(io.ReadWriteCloser); upgraded {
		b.out.attach(conn)
		resp.Body = struct {
			io.ReadCloser
			io.Writer
		}{conn, b.out}
	}
	return resp, nil
}
