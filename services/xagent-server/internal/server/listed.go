package server

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// listedAttempt bounds one attempt to register a connector of the config file.
const listedAttempt = 30 * time.Second

// registerListed tries a connector of the config file until it answers:
// in a fleet that starts together, it may come up last.
func (s *Server) registerListed(ctx context.Context, listed ConnectorConfig) {
	log := s.log.With(zap.Int("line", listed.Line))
	logged := ""
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		err := s.tryListed(ctx, listed)
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.Is(err, registry.ErrRemoved) {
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

func (s *Server) tryListed(ctx context.Context, listed ConnectorConfig) error {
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
	return s.Connectors.RegisterListed(ctx, listed.URL, cmp.Or(inFile, listed.APIKey))
}
