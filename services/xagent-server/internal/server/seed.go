package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// seedModel adds the model that the environment names, if the server has none.
func (s *Server) seedModel(ctx context.Context) error {
	if has, err := s.Models.HasAny(ctx); err != nil || has {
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
		if _, err := s.Models.Save(ctx, core.Operator, m); err != nil {
			return fmt.Errorf("the model of XAGENT_MODEL: %w", err)
		}
	}
	return nil
}
