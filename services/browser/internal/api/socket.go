package api

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	files "github.com/xagent-fleet/xagent/services/browser/extension"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/extension"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pairing"
	"go.uber.org/zap"
)

const (
	// socketVersion is the version of the messages between the extension and the connector.
	socketVersion = 1
	maxGreetings  = 1024
	maxHelloBytes = 4096
	helloLimit    = 10 * time.Second
)

// hello is the extension's first message. It has a pairing code, or the token that one was traded for.
type hello struct {
	Version int          `json:"version"`
	Code    string       `json:"code"`
	Token   secret.Value `json:"token"`
	Browser string       `json:"browser"`
}

// verdict is "welcome", or "refused" with a reason. A refusal may also come later.
type verdict struct {
	Type   string `json:"type"`
	Token  string `json:"token,omitempty"`
	Reason string `json:"reason,omitempty"`
}

var (
	errVersion = errors.New("the extension speaks another version")
	refusals   = map[error]string{errVersion: "version", pairing.ErrWrongCode: "wrong_code", pairing.ErrRevoked: "revoked"}
)

func (s *service) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /" + socketPath: http.HandlerFunc(s.serveSocket),
		"GET /" + downloadPath: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/zip")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": downloadPath}))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.archive))
		}),
	}
}

func (s *service) serveSocket(w http.ResponseWriter, r *http.Request) {
	// Any web page can dial this route, but none can claim the extension's origin.
	if r.Header.Get("Origin") != files.Origin {
		http.Error(w, "this route is for the xAgent extension", http.StatusForbidden)
		return
	}
	if !s.sockets.TryRLock() {
		http.Error(w, "the connector is stopping", http.StatusServiceUnavailable)
		return
	}
	defer s.sockets.RUnlock()
	select {
	case s.greeting <- struct{}{}:
	default:
		http.Error(w, "too many extensions are connecting", http.StatusServiceUnavailable)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // the origin is checked above
	if err != nil {
		<-s.greeting
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx := s.rt.Context()
	binding, err := s.greet(ctx, conn)
	<-s.greeting
	if err == nil {
		conn.SetReadLimit(extension.MaxFrameBytes)
		err = s.extensions.Serve(ctx, binding, extension.New(socket{conn}, s.rt.MaxFileBytes))
	}
	if errors.Is(err, extension.ErrUnpaired) {
		err = s.rt.Revoke(binding, reasonUnpaired)
	}
	if err != nil {
		s.rt.Log.Debug("an extension's socket ended", zap.String("reason", secret.Reason(err)))
	}
	for cause, reason := range refusals {
		if errors.Is(err, cause) {
			ctx, cancel := context.WithTimeout(ctx, helloLimit)
			_ = wsjson.Write(ctx, conn, verdict{Type: "refused", Reason: reason})
			cancel()
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	}
}

func (s *service) greet(ctx context.Context, conn *websocket.Conn) (b tool.Binding, err error) {
	first, cancel := context.WithTimeout(ctx, helloLimit)
	defer cancel()
	conn.SetReadLimit(maxHelloBytes)
	var h hello
	if wsjson.Read(first, conn, &h) != nil {
		return b, errors.New("no hello")
	}
	if h.Version != socketVersion {
		return b, errVersion
	}
	welcome := verdict{Type: "welcome"}
	if h.Token == "" {
		if h.Token, err = s.extensions.Redeem(ctx, h.Code, core.Clip(core.Flatten(h.Browser), 80)); err != nil {
			return b, err
		}
		welcome.Token = h.Token.Reveal()
	}
	if b, err = s.extensions.Find(h.Token); err != nil {
		return b, err
	}
	last, cancelLast := context.WithTimeout(ctx, helloLimit)
	defer cancelLast()
	return b, wsjson.Write(last, conn, welcome)
}

// socket is an extension.Socket.
type socket struct{ conn *websocket.Conn }

func (s socket) Read(ctx context.Context) ([]byte, error) {
	_, frame, err := s.conn.Read(ctx)
	return frame, err
}

func (s socket) Write(ctx context.Context, frame []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, frame)
}
