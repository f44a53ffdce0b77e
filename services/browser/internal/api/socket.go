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
	// refusals has the reasons that the extension is told, by their words on the socket.
	refusals = map[error]string{
		errVersion:           "version",
		pairing.ErrWrongCode: "wrong_code",
		pairing.ErrRevoked:   "revoked",
	}
)

func (s *service) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /" + socketPath:   http.HandlerFunc(s.serveSocket),
		"GET /" + downloadPath: http.HandlerFunc(s.serveArchive),
	}
}

func (s *service) serveArchive(w http.ResponseWriter, r *http.Request) {
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": downloadPath})
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", disposition)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.archive))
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
	// The library's check of the origin would refuse the extension's.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx := s.rt.Context()
	err = s.converse(ctx, conn)
	if err != nil {
		s.rt.Log.Debug("an extension's socket ended", zap.String("reason", secret.Reason(err)))
	}
	for cause, reason := range refusals {
		if errors.Is(err, cause) {
			_ = sendVerdict(ctx, conn, verdict{Type: "refused", Reason: reason})
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	}
}

// converse serves an extension from its hello until its connection ends, and says why that did.
func (s *service) converse(ctx context.Context, conn *websocket.Conn) error {
	binding, err := s.greet(ctx, conn)
	if err != nil {
		return err
	}
	conn.SetReadLimit(extension.MaxFrameBytes)
	err = s.extensions.Serve(ctx, binding, extension.New(socket{conn}, s.rt.MaxFileBytes))
	if errors.Is(err, extension.ErrUnpaired) {
		return s.rt.Revoke(binding, core.Texts.English("pairing.removed"))
	}
	return err
}

// greet finds the login that an extension belongs to, and welcomes it.
func (s *service) greet(ctx context.Context, conn *websocket.Conn) (tool.Binding, error) {
	h, err := s.readHello(ctx, conn)
	if err != nil {
		return tool.Binding{}, err
	}
	welcome := verdict{Type: "welcome"}
	if h.Token == "" {
		h.Token, err = s.extensions.Redeem(ctx, h.Code, core.Clip(core.Flatten(h.Browser), 80))
		if err != nil {
			return tool.Binding{}, err
		}
		welcome.Token = h.Token.Reveal()
	}
	binding, err := s.extensions.Find(h.Token)
	if err != nil {
		return tool.Binding{}, err
	}
	return binding, sendVerdict(ctx, conn, welcome)
}

func (s *service) readHello(ctx context.Context, conn *websocket.Conn) (hello, error) {
	ctx, leave := s.lobby.enter(ctx)
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, helloLimit)
	defer cancel()
	conn.SetReadLimit(maxHelloBytes)
	var h hello
	if err := wsjson.Read(ctx, conn, &h); err != nil {
		return hello{}, errors.New("no hello") // the decoder's text may quote a token
	}
	if h.Version != socketVersion {
		return hello{}, errVersion
	}
	return h, nil
}

func sendVerdict(ctx context.Context, conn *websocket.Conn, v verdict) error {
	ctx, cancel := context.WithTimeout(ctx, helloLimit)
	defer cancel()
	return wsjson.Write(ctx, conn, v)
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
