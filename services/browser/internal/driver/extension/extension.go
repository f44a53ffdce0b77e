// Package extension is the driver of a user's own Chrome, reached through the extension's socket.
// The extension decides which tabs exist and which commands pass; extension/relay.js is the other end.
package extension

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/devtools"
)

const (
	// MaxFrameBytes bounds one frame of the socket. A longer message comes in parts that start with "+".
	MaxFrameBytes   = 4 << 20
	maxMessageBytes = 128 << 20
	// silenceLimit is three of the pings with which the extension keeps its service worker alive.
	silenceLimit = 70 * time.Second
	requestLimit = 30 * time.Second
)

// Socket carries text frames to and from an extension that has proved who it is.
type Socket interface {
	Read(ctx context.Context) ([]byte, error)
	Write(ctx context.Context, frame []byte) error
}

// The ways in which the user ends a connection.
var (
	ErrStopped  = errors.New("the user pressed Stop")
	ErrUnpaired = errors.New("the user removed the pairing")
)

// Browser is one connection of an extension. After it ends, its calls fail with devtools.ErrLost.
type Browser struct {
	*devtools.Browser
	relay *relay
}

// relay is the devtools.Transport.
type relay struct {
	socket   Socket
	pending  devtools.Pending
	maxBytes int64
}

// New returns the driver on a socket. It works while Serve runs.
func New(socket Socket, maxDownloadBytes int64) *Browser {
	r := &relay{socket: socket, maxBytes: maxDownloadBytes}
	return &Browser{devtools.New(r), r}
}

type request struct {
	Type     string          `json:"type"`
	ID       int64           `json:"id,omitzero"`
	Tab      driver.TabID    `json:"tab,omitzero"`
	Session  string          `json:"session,omitzero"`
	Method   string          `json:"method,omitzero"`
	Params   json.RawMessage `json:"params,omitzero"`
	Download int64           `json:"download,omitzero"`
	Offset   int64           `json:"offset,omitzero"`
}

type message struct {
	Type    string          `json:"type"`
	ID      int64           `json:"id"`
	Tab     driver.TabID    `json:"tab"`
	Session string          `json:"session"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	// Refusal is the extension's own, and Error the browser's.
	Refusal string `json:"refusal"`
	Error   string `json:"error"`
}

var refusals = map[string]error{
	"not_shared":  devtools.ErrNoTab,
	"forbidden":   core.Fail("extension.forbidden"),
	"console":     core.Fail("extension.console"),
	"no_new_tabs": core.Fail("extension.no_new_tabs"),
	"file_access": core.Fail("extension.file_access"),
	"too_large":   core.Fail("page.too_large"),
	"unsupported": core.Fail("extension.unsupported"),
}

// Serve reads the socket until it fails or the user ends the connection.
func (b *Browser) Serve(ctx context.Context) error {
	defer b.relay.pending.Close()
	for {
		m, err := b.relay.read(ctx)
		if err != nil {
			return err
		}
		switch m.Type {
		case "answer":
			b.relay.pending.Answer(m.ID, m.Result, m.failure())
		case "event":
			b.Event(m.Tab, m.Session, m.Method, m.Params)
		case "detached":
			b.Forget(m.Tab)
		case "ping":
			if err := b.relay.write(request{Type: "pong"}); err != nil {
				return err
			}
		case "stop":
			return ErrStopped
		case "unpair":
			return ErrUnpaired
		}
	}
}

func (m message) failure() error {
	switch {
	case refusals[m.Refusal] != nil:
		return refusals[m.Refusal]
	case m.Refusal != "":
		return refusals["unsupported"]
	case m.Error != "":
		return devtools.CommandError(core.Clip(m.Error, 200))
	}
	return nil
}

// read joins the frames of one message. Of a message in parts, the last starts with "=" and the others with "+".
func (r *relay) read(ctx context.Context) (message, error) {
	var data []byte
	for more := true; more; {
		frame, err := r.readFrame(ctx)
		if err != nil {
			return message{}, err
		}
		if len(frame) == 0 || len(data)+len(frame) > maxMessageBytes {
			return message{}, errors.New("a message is empty or too long")
		}
		more = frame[0] == '+'
		if more || frame[0] == '=' {
			frame = frame[1:]
		}
		data = append(data, frame...)
	}
	var m message
	if err := jsonv2.Unmarshal(data, &m, devtools.Lenient); err != nil {
		return message{}, errors.New("a message is malformed") // the decoder's text may quote the page
	}
	return m, nil
}

func (r *relay) readFrame(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	return r.socket.Read(ctx)
}

// write has a time limit of its own, because a write that is canceled would close the socket.
func (r *relay) write(q request) error {
	data, err := jsonv2.Marshal(q, devtools.Lenient)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestLimit)
	defer cancel()
	return r.socket.Write(ctx, data)
}

func (r *relay) send(ctx context.Context, q request) (json.RawMessage, error) {
	return r.pending.Do(ctx, func(id int64) error {
		q.ID = id
		return r.write(q)
	})
}

func ask[R any](ctx context.Context, r *relay, q request) (result R, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	answer, err := r.send(ctx, q)
	if err != nil {
		return result, err
	}
	if err := jsonv2.Unmarshal(answer, &result, devtools.Lenient); err != nil {
		return result, fmt.Errorf("the extension's answer to %s is malformed", q.Type)
	}
	return result, nil
}

func (r *relay) Send(
	ctx context.Context, tab driver.TabID, session, method string, params json.RawMessage,
) (json.RawMessage, error) {
	return r.send(ctx, request{Type: "command", Tab: tab, Session: session, Method: method, Params: params})
}

func (r *relay) Explain(string) string { return "" }

func (r *relay) Forbids(string) string { return "" }

func (r *relay) Tabs(ctx context.Context) ([]driver.Tab, error) {
	return ask[[]driver.Tab](ctx, r, request{Type: "tabs"})
}

func (r *relay) OpenTab(ctx context.Context) (driver.TabID, error) {
	return ask[driver.TabID](ctx, r, request{Type: "open"})
}

func (r *relay) CloseTab(ctx context.Context, tab driver.TabID) error {
	_, err := ask[any](ctx, r, request{Type: "close", Tab: tab})
	return err
}

// download is a file in the user's download folder.
type download struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	Size  int64  `json:"size"`
}

func (r *relay) Downloads(ctx context.Context) (ended []driver.Download, running int, err error) {
	all, err := ask[[]download](ctx, r, request{Type: "downloads"})
	if err != nil {
		return nil, 0, err
	}
	for _, d := range all {
		if d.State == "in_progress" {
			running++
		} else {
			ended = append(ended, r.handOver(d))
		}
	}
	return ended, running, nil
}

func (r *relay) handOver(d download) driver.Download {
	switch {
	case d.State != "complete":
		return driver.Download{Name: d.Name, Problem: "it broke off"}
	case d.Size > r.maxBytes:
		return driver.Download{Name: d.Name, Problem: fmt.Sprintf("it is larger than %d bytes", r.maxBytes)}
	}
	save := func(ctx context.Context, w io.Writer) error { return r.copy(ctx, w, d.ID) }
	return driver.Download{Name: d.Name, Save: save}
}

func (r *relay) copy(ctx context.Context, w io.Writer, id int64) error {
	var offset int64
	for {
		text, err := ask[string](ctx, r, request{Type: "read", Download: id, Offset: offset})
		if err != nil || text == "" {
			return err
		}
		chunk, err := base64.StdEncoding.DecodeString(text)
		if err != nil || len(chunk) == 0 {
			return errors.New("the extension sent a malformed part of a file")
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		offset += int64(len(chunk))
	}
}
