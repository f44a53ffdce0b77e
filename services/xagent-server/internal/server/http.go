package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/console"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/mcp"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/relay"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/rest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"go.uber.org/zap"
)

// protocolRoutes are those of the server's own connector.
var protocolRoutes = []string{
	"/connector-card.json",
	"/health",
	"/ws",
	"/metrics",
	"/skill.md",
	"/skill.json",
	"/skill/",
	"/files/",
}

func (s *Server) listen(ctx context.Context) error {
	config, err := s.config.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.config.Addr)
	if err != nil {
		return err
	}
	s.onClose(func() { _ = listener.Close() })
	scheme := "http://"
	s.listener = listener
	if config != nil {
		s.listener, scheme = tls.NewListener(listener, config), "https://"
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	s.URL = cmp.Or(s.config.PublicURL, scheme+net.JoinHostPort(host, port))
	return nil
}

func (s *Server) newHTTPServer(own http.Handler, o web.Options) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("/", console.New(s.Services, o))
	mux.Handle("/api/v1/", rest.New(s.Services, o))
	mux.Handle("/mcp", mcp.New(s.Services, o))
	mux.Handle("/relay/", relay.New(s.Services, o))
	for _, route := range protocolRoutes {
		mux.Handle(route, own)
	}
	mux.HandleFunc("/readyz", s.serveReady)
	errorLog, _ := zap.NewStdLogAt(s.log, zap.WarnLevel)
	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          errorLog,
	}
}

// serveReady tells a load balancer, which has no key, whether the database answers.
func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if s.store.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}
