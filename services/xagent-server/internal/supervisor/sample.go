package supervisor

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
	_ "modernc.org/sqlite" // the driver
)

const (
	sampleFile   = "shop.db"
	sampleConfig = `  databases:
    - id: shop
      display_name: Sample shop
      description: Made-up customers, products and orders, to try things on
      type: sqlite
      path: ` + sampleFile + `
      writable: true
`
)

//go:embed sample.sql
var sampleSQL string

func createSample(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	partial := path + ".partial"
	_ = os.Remove(partial)
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: partial}).String())
	if err != nil {
		return err
	}
	_, err = db.ExecContext(context.Background(), sampleSQL)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// ConnectSample logs the first admin in to the sample database. It does so once, so a user who unbinds it is left in peace.
func (s *Supervisor) ConnectSample(ctx context.Context, admin core.User) {
	dir := filepath.Join(s.dir, "database")
	marker := filepath.Join(dir, "sample-connected")
	_, sampleErr := os.Stat(filepath.Join(dir, sampleFile))
	if _, err := os.Stat(marker); err == nil || sampleErr != nil {
		return
	}
	login, err := s.services.Connections.Connect(ctx, admin, "resource.database", "database_login", map[string]string{protocol.ArgResourceKey: "shop"})
	if err == nil && login.Status != protocol.AuthAuthenticated {
		err = errors.New(login.Message)
	}
	if err == nil {
		err = os.WriteFile(marker, nil, 0o600)
	}
	if err != nil {
		s.log.Warn("the sample database was not connected", zap.Error(err))
	}
}
