// Package storage keeps the server's state in SQLite or PostgreSQL, behind one set of queries.
//
// Writes are serial, across replicas too: inside Write, nothing else changes, so the
// runtime reads rows, applies its rules in Go and puts them back. Writes that wait
// together share one commit.
package storage

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
	"modernc.org/sqlite"
)

// FileName is the SQLite database in the data folder.
const FileName = "xagent.db"

// Options says where the state is.
type Options struct {
	// DatabaseURL selects PostgreSQL. Without it the state is in DataDir. Files pass through DataDir either way.
	DatabaseURL secret.Value
	DataDir     string
	Sealer      *secret.Sealer
	Log         *zap.Logger
	// Clock is nil for the system's.
	Clock core.Clock
}

// Store is the server's database. It is safe for concurrent use.
type Store struct {
	// Reader reads committed data.
	Reader
	// ServerID is the same for all replicas of one database.
	ServerID string

	reads, writes *pool
	listeners     *pgxpool.Pool // nil on SQLite
	driver        riverdriver.Driver[*sql.Tx]
	jobs          *river.Client[*sql.Tx]
	sealer        *secret.Sealer
	log           *zap.Logger
	dataDir       string
	bus           bus
	cache         *cache // nil on PostgreSQL
	late          lateWrites
	queue         chan *write
	scrubs        chan struct{} // nil on PostgreSQL

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects, migrates, and checks the format version and the sealing key.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{sealer: opts.Sealer, log: opts.Log, dataDir: opts.DataDir, queue: make(chan *write)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	var err error
	if opts.DatabaseURL == "" {
		err = s.openSQLite(filepath.Join(opts.DataDir, FileName))
	} else {
		err = s.openPostgres(ctx, opts.DatabaseURL)
	}
	if err == nil {
		s.Reader = Reader{Clock: opts.Clock, store: s, pool: s.reads}
		err = s.migrate(ctx)
	}
	if err == nil && !s.Postgres() {
		s.cache, err = openCache(ctx, s.reads.db)
	}
	if err == nil {
		s.jobs, err = river.NewClient(s.driver, s.riverConfig())
	}
	if err == nil {
		s.background.Go(s.commitLoop)
		err = s.Write(ctx, s.checkIdentity)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	if s.Postgres() {
		s.startRelay()
	} else {
		s.background.Go(s.scrubLoop)
		s.Scrub() // a process may have died between a commit and its scrub
	}
	return s, nil
}

// Postgres reports whether the store is one that replicas can share.
func (s *Store) Postgres() bool { return s.listeners != nil }

func (s *Store) openSQLite(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// Made here, so that it and its journal get mode 0600.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	_ = f.Close()
	s.scrubs = make(chan struct{}, 1)
	dsn := (&url.URL{Scheme: "file", Path: path}).String() +
		fmt.Sprintf("?_pragma=busy_timeout(%d)&_pragma=foreign_keys(1)", busyTimeout.Milliseconds())
	connector, err := sqlite.NewConnector(dsn + "&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(67108864)&_pragma=secure_delete(ON)")
	if err != nil {
		return err
	}
	writes := sql.OpenDB(jobConnector{connector})
	s.writes, s.driver = newPool(writes, 1, true), riversqlite.New(writes)
	reads, err := sql.Open("sqlite", dsn+"&_pragma=query_only(1)")
	if err != nil {
		return err
	}
	s.reads = newPool(reads, 5, true) // the cache holds one
	return nil
}

func (s *Store) connectionConfig() *pgx.ConnConfig { return s.listeners.Config().ConnConfig }

// Close commits the late writes and disconnects.
func (s *Store) Close() {
	s.Flush()
	s.stop()
	s.background.Wait()
	if s.cache != nil {
		s.cache.close()
	}
	for _, p := range []*pool{s.reads, s.writes} {
		if p != nil {
			_ = p.db.Close()
		}
	}
	if s.listeners != nil {
		s.listeners.Close()
	}
}

// Sealer is the key that the store's secrets are sealed with.
func (s *Store) Sealer() *secret.Sealer { return s.sealer }

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Meta(ctx, metaServerID)
	return err
}
