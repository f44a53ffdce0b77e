package server

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// seedModel adds the model that the environment names, if the server has none.
func (s *Server) seedModel(ctx context.Context) error {
	has, err := s.Models.HasAny(ctx)
	if err != nil || has {
		return err
	}
	m, err := modelFromEnv(s.config)
	if err != nil {
		return err
	}
	reachable := m.BaseURL != "" || m.APIKey != ""
	switch {
	case m.Name == "" && reachable:
		s.log.Info("no model was added from the environment, because XAGENT_MODEL does not name one")
	case m.Name != "" && !reachable:
		s.log.Warn("no model was added: " +
			"XAGENT_MODEL needs OPENAI_BASE_URL, OPENAI_API_KEY or ANTHROPIC_API_KEY beside it")
	case reachable:
		if err := s.Models.AddFirst(ctx, m); err != nil {
			return fmt.Errorf("the model of XAGENT_MODEL: %w", err)
		}
	}
	return nil
}

// modelFromEnv reads the providers' usual variables. If both have a key, the model's name decides.
func modelFromEnv(c Config) (core.Model, error) {
	openAIKey, err := secret.FromEnv("OPENAI_API_KEY")
	if err != nil {
		return core.Model{}, err
	}
	anthropicKey, err := secret.FromEnv("ANTHROPIC_API_KEY")
	if err != nil {
		return core.Model{}, err
	}
	m := core.Model{
		Provider: core.ProviderOpenAI,
		Name:     c.Model,
		BaseURL:  strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")),
		APIKey:   openAIKey,
		Vision:   c.ModelVision,
	}
	isClaude := strings.HasPrefix(strings.ToLower(m.Name), "claude")
	if anthropicKey != "" && m.BaseURL == "" && (openAIKey == "" || isClaude) {
		m.Provider = core.ProviderAnthropic
		m.BaseURL = os.Getenv("ANTHROPIC_BASE_URL")
		m.APIKey = anthropicKey
	}
	return m, nil
}
