// Package servertest runs the whole server inside a test, on a loopback port. Only tests import it.
package servertest

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/settings"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/clocktest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"
)

// Password is that of the user "admin", and of every user that AddUser makes.
const Password = "servertest-password"

// Server is a running server. It stops when the test ends.
type Server struct {
	*web.Services
	// URL is the base URL. It changes at a Restart.
	URL    string
	Config server.Config
	// Clock is the server's, across restarts too. Advance it to make things expire.
	Clock clocktest.Clock
	// Admin and AdminToken are empty if a tweak has cleared Config.AdminPassword. SetupToken is set then.
	Admin                  core.User
	AdminToken, SetupToken string

	t    testing.TB
	stop func()
}

// Start runs a server on SQLite in a temporary folder, after the tweaks have changed its settings.
func Start(t testing.TB, tweaks ...func(*server.Config)) *Server {
	t.Helper()
	s := &Server{t: t, Config: server.Defaults(), stop: func() {}}
	s.Config.Addr, s.Config.DataDir, s.Config.AdminPassword = "127.0.0.1:0", settings.Path(t.TempDir()), Password
	s.Config.Clock = s.Clock.Time
	for _, tweak := range tweaks {
		tweak(&s.Config)
	}
	t.Cleanup(s.Stop)
	s.Restart()
	setup, err := s.Accounts.Bootstrap(t.Context(), s.Config.AdminPassword)
	s.must(err)
	if s.SetupToken = setup.Reveal(); setup == "" {
		s.Admin, s.AdminToken = s.login("admin")
	}
	return s
}

// Restart stops the server if it runs, and starts it on the same data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	running, err := server.Open(
		s.t.Context(),
		s.Config,
		"0.0.0-test",
		zaptest.NewLogger(s.t, zaptest.Level(zap.WarnLevel)),
	)
	s.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Serve(ctx) }()
	s.Services, s.URL = running.Services, running.URL
	s.stop = func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
		running.Close()
	}
}

// Stop drains the server, as SIGTERM does.
func (s *Server) Stop() {
	s.stop()
	s.stop = func() {}
}

// AddUser makes a user, and returns it with the token of a login.
func (s *Server) AddUser(name, role string) (core.User, string) {
	s.t.Helper()
	_, err := s.Accounts.CreateUser(s.t.Context(), core.Operator, name, Password, role)
	s.must(err)
	return s.login(name)
}

// AddConnector registers a connector.
func (s *Server) AddConnector(url string, key secret.Value) {
	s.t.Helper()
	_, err := s.Connectors.Add(s.t.Context(), core.Operator, registry.Entry{URL: url, APIKey: key})
	s.must(err)
}

func (s *Server) login(name string) (core.User, string) {
	s.t.Helper()
	token, err := s.Accounts.Login(s.t.Context(), name, Password, "servertest")
	s.must(err)
	u, _, err := s.Accounts.Authenticate(s.t.Context(), token.Reveal())
	s.must(err)
	return u, token.Reveal()
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
