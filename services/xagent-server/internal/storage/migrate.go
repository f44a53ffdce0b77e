package storage

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

// migrationLock is the advisory lock of PostgreSQL under which the schema changes.
const migrationLock = 0x78616701

func (s *Store) migrate(ctx context.Context) error {
	if s.Postgres() {
		unlock, err := s.lockSchema(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	provider, err := s.migrationProvider()
	if err != nil {
		return err
	}
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format version: %w", err)
	}
	if err := s.checkFormat(ctx, int(stored)); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	jobs, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: s.riverConfig().Logger})
	if err != nil {
		return err
	}
	_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// lockSchema makes replicas that start together take turns. The lock is the session's, which a pooler must keep.
func (s *Store) lockSchema(ctx context.Context) (unlock func(), err error) {
	conn, err := s.reads.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return func() {
		// A lost connection unlocks too.
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock($1)", migrationLock)
		_ = conn.Close()
	}, nil
}

func (s *Store) migrationProvider() (*goose.Provider, error) {
	dialect, preamble := goose.DialectSQLite3, ""
	if s.Postgres() {
		dialect, preamble = goose.DialectPostgres, limitIdling+";\n"
	}
	var steps []*goose.Migration
	for i, script := range schemaScripts {
		run := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, preamble+s.inDialect(script))
			return err
		}
		steps = append(steps, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: run}, nil))
	}
	return goose.NewProvider(dialect, s.writes.db, nil, goose.WithGoMigrations(steps...))
}

// checkFormat refuses a newer database, and an older one that an older server is still using.
// That server would go on writing by the rules of its own format, and under other locks.
func (s *Store) checkFormat(ctx context.Context, stored int) error {
	ours := Format()
	if stored > ours {
		return fmt.Errorf("the database has format %d, and this release reads up to format %d: "+
			"run the newer release, or restore a backup", stored, ours)
	}
	if stored == ours || stored == 0 {
		return nil
	}
	inUse, err := s.inUse(ctx)
	if err != nil {
		return err
	}
	if inUse {
		return fmt.Errorf("the database has format %d and must move to format %d, but an older server or Executor "+
			"is using it: stop them all, and then start this release", stored, ours)
	}
	return nil
}

// inUse reports whether another process serves from the database. It is for a store that has not started.
func (s *Store) inUse(ctx context.Context) (bool, error) {
	if s.Postgres() {
		return s.hasListeners(ctx)
	}
	return s.fileIsOpenElsewhere(ctx)
}
