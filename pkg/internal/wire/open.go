package wire

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Accept makes a link of a request, or answers it with the reason why not. Call Run next.
func Accept(w http.ResponseWriter, r *http.Request) (*Conn, error) {
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{protocol.Subprotocol}})
	if err != nil {
		return nil, err
	}
	return newConn(ws), nil
}

// Dial opens a link. Call Run next. The response is that of the handshake, if there was one, and needs no closing.
func Dial(ctx context.Context, url string, client *http.Client, header http.Header) (*Conn, *http.Response, error) {
	ws, resp, err := websocket.Dial(ctx, url, &websocket.DialOptions{
		HTTPClient:   client,
		HTTPHeader:   header,
		Subprotocols: []string{protocol.Subprotocol},
	})
	if err != nil {
		return nil, resp, err
	}
	return newConn(ws), resp, nil
}
