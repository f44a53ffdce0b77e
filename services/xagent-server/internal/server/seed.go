package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// seedModel adds the model that the environment names, if the server has none.
func (s *Server) seedModel(ctx context.Context) error {
	if has, err := s.App.HasModel(ctx); err != nil || has {
		return err
	}
	openAIKey, err1 := secret.FromEnv("OPENAI_API_KEY")
	anthropicKey, err2 := secret.FromEnv("ANTHROPIC_API_KEY")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	m := core.Model{Provider: core.ProviderOpenAI, Name: s.config.Model, BaseURL: strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), APIKey: openAIKey, Vision: s.config.ModelVision}
	if anthropicKey != "" && m.BaseURL == "" && (openAIKey == "" || strings.HasPrefix(strings.ToLower(m.Name), "claude")) {
		m.Provider, m.BaseURL, m.APIKey = core.ProviderAnthropic, os.Getenv("ANTHROPIC_BASE_URL"), anthropicKey
	}
	switch reachable := m.BaseURL != "" || m.APIKey != ""; {
	case m.Name == "" && reachable:
		s.log.Info("no model was added from the environment, because XAGENT_MODEL does not name one")
	case m.Name != "" && !reachable:
		s.log.Warn("no model was added: XAGENT_MODEL needs OPENAI_BASE_URL, OPENAI_API_KEY or ANTHROPIC_API_KEY beside it")
	case reachable:
		if _, err := s.App.SaveModel(ctx, app.Operator, m); err != nil {
			return fmt.Errorf("the model of XAGENT_MODEL: %w", err)
		}
	}
	return nil
}

// register tries a connector of the config file until it answers: in a fleet that starts together, it may come up last.
func (s *Server) register(ctx context.Context, listed ConnectorConfig) {
	for pause, logged := 100*time.Millisecond, ""; ; pause = min(2*pause, 3*time.Second) {
		var key secret.Value
		var err error
		if listed.APIKeyFile != "" {
			key, err = secret.FromFile(string(listed.APIKeyFile))
		}
		if err == nil {
			_, err = s.App.EnsureConnector(ctx, listed.URL, cmp.Or(key, listed.APIKey))
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		if reason := storage.Reason(err); reason != logged {
			logged = reason
			s.log.Warn("a connector of the config file is not registered yet", zap.Int("line", listed.Line), zap.String("reason", reason))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
