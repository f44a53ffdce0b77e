package server

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// listedAttempt bounds one attempt to register a connector of the config file.
const listedAttempt = 30 * time.Second

// ConnectorURLs lists the addresses of the config file's connectors.
func (c *Config) ConnectorURLs() []string {
	var urls []string
	for _, listed := range c.Connectors {
		urls = append(urls, listed.URL)
	}
	return urls
}

// registerAllListed registers the connectors of the config file side by side, and tells each when its turn has come.
func (s *Server) registerAllListed(ctx context.Context) {
	var registering sync.WaitGroup
	defer registering.Wait()
	done := make([]atomic.Bool, len(s.config.Connectors))
	for i, listed := range s.config.Connectors {
		inTurn := func() bool {
			for above := range i {
				if !done[above].Load() {
					return false
				}
			}
			return true
		}
		registering.Go(func() {
			s.registerListed(ctx, listed, inTurn)
			done[i].Store(true)
		})
	}
}

// registerListed tries a connector of the config file until it answers:
// in a fleet that starts together, it may come up last.
func (s *Server) registerListed(ctx context.Context, listed ConnectorConfig, inTurn func() bool) {
	log := s.log.With(zap.Int("line", listed.Line))
	logged := ""
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		err := s.tryListed(ctx, listed, inTurn())
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.Is(err, registry.ErrRemoved) || core.KindOf(err) == core.Conflict {
			log.Warn("a connector of the config file is not registered", zap.Error(err))
			return
		}
		if reason := storage.Reason(err); reason != logged {
			logged = reason
			log.Warn("a connector of the config file is not registered yet", zap.String("reason", reason))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (s *Server) tryListed(ctx context.Context, listed ConnectorConfig, inTurn bool) error {
	ctx, cancel := context.WithTimeout(ctx, listedAttempt)
	defer cancel()
	var inFile secret.Value
	if listed.APIKeyFile != "" {
		var err error
		inFile, err = secret.FromFile(string(listed.APIKeyFile))
		if err != nil {
			return err
		}
	}
	entry := registry.Entry{URL: listed.URL, APIKey: cmp.Or(inFile, listed.APIKey), Name: listed.Name}
	return s.Connectors.RegisterListed(ctx, entry, s.config.ConnectorURLs(), inTurn)
}
