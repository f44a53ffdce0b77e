package storage

import (
	"context"
	"database/sql"
	"embed"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// migrations are applied in the order of their names. Their count is the store's format version.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Advisory locks on PostgreSQL.
const (
	migrationLock = 0x78616701
	writeLock     = 0x78616702
)

const (
	metaServerID = "server_id"
	metaKeyCheck = "key_check"
)

func (s *Store) migrate(ctx context.Context) error {
	dialect, types := goose.DialectSQLite3, strings.NewReplacer()
	if s.Postgres() {
		dialect, types = goose.DialectPostgres, strings.NewReplacer(" BLOB ", " BYTEA ")
		// Replicas that start together take turns. The lock is the session's, which a pooler must therefore keep.
		conn, err := s.reads.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
			return err
		}
		defer conn.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock($1)", migrationLock) //nolint:errcheck // a lost connection unlocks too
	}
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	var steps []*goose.Migration
	for i, file := range files {
		steps = append(steps, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			script, err := migrations.ReadFile("migrations/" + file.Name())
			if err != nil {
				return err
			}
			if s.Postgres() {
				if _, err := tx.ExecContext(ctx, "SELECT "+limitIdling); err != nil {
					return err
				}
			}
			_, err = tx.ExecContext(ctx, types.Replace(string(script)))
			return err
		}}, nil))
	}
	provider, err := goose.NewProvider(dialect, s.writes.db, nil, goose.WithGoMigrations(steps...))
	if err != nil {
		return err
	}
	version, err := provider.GetDBVersion(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format version: %w", err)
	}
	if version > int64(len(steps)) {
		return fmt.Errorf("the database has format %d, and this release reads up to format %d: run the newer release, or restore a backup", version, len(steps))
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	jobs, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: s.riverConfig().Logger})
	if err == nil {
		_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// checkIdentity names a new database, and refuses an old one under another sealing key.
func (s *Store) checkIdentity(ctx context.Context, tx *Tx) (err error) {
	if s.ServerID, err = tx.Meta(ctx, metaServerID); err != nil {
		return err
	}
	if s.ServerID == "" {
		s.ServerID = protocol.NewID("srv")
		if err := tx.SetMeta(ctx, metaServerID, s.ServerID); err != nil {
			return err
		}
		return tx.SetMeta(ctx, metaKeyCheck, base64.StdEncoding.EncodeToString(s.sealer.Seal(nil, metaKeyCheck)))
	}
	check, err := tx.Meta(ctx, metaKeyCheck)
	if err != nil {
		return err
	}
	sealed, _ := base64.StdEncoding.DecodeString(check)
	if _, err := s.sealer.Open(sealed, metaKeyCheck); err != nil {
		return fmt.Errorf("the database: %w (replicas share one XAGENT_SECRET_KEY)", secret.ErrWrongKey)
	}
	return nil
}

// Meta returns a named value, or "".
func (r Reader) Meta(ctx context.Context, key string) (string, error) {
	values, err := column[string](ctx, r, "SELECT value FROM meta WHERE key = $1", key)
	return strings.Join(values, ""), err
}

// SetMeta stores a named value.
func (tx *Tx) SetMeta(ctx context.Context, key, value string) error {
	return tx.exec(ctx, "INSERT INTO meta (key, value) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = excluded.value", key, value)
}
