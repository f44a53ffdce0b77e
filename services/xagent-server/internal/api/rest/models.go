package rest

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/model"
)

func (s *server) modelRoutes() {
	answer(s, s.listModels, route{
		pattern: "GET /models",
		id:      "listModels",
		summary: "List the models",
		access:  adminToken,
	})
	answer(s, s.addModel, route{
		pattern: "POST /models",
		id:      "addModel",
		summary: "Add a model; the first is the default",
		access:  adminToken,
	})
	answer(s, s.updateModel, route{
		pattern: "PATCH /models/{id}",
		id:      "updateModel",
		summary: "Change a model, or make it the default",
		access:  adminToken,
	})
	act(s, s.deleteModel, route{
		pattern: "DELETE /models/{id}",
		id:      "deleteModel",
		summary: "Delete a model; if it was the default, the oldest other one becomes that",
		access:  adminToken,
	})
	answer(s, s.testModel, route{
		pattern: "POST /models/{id}/test",
		id:      "testModel",
		summary: "Send a model one short request",
		access:  adminToken,
	})
}

type modelView struct {
	ID              core.ModelID `json:"id"`
	Provider        string       `json:"provider"`
	Name            string       `json:"name"`
	BaseURL         string       `json:"base_url,omitempty"`
	HasAPIKey       bool         `json:"has_api_key"`
	Vision          bool         `json:"vision"`
	ContextTokens   int          `json:"context_tokens"`
	MaxOutputTokens int          `json:"max_output_tokens,omitempty"`
	ReplayReasoning string       `json:"replay_reasoning"`
	Default         bool         `json:"default"`
	CreatedAt       int64        `json:"created_at"`
}

func viewModel(m core.Model) modelView {
	return modelView{
		ID:              m.ID,
		Provider:        m.Provider,
		Name:            m.Name,
		BaseURL:         m.BaseURL,
		HasAPIKey:       m.APIKey != "",
		Vision:          m.Vision,
		ContextTokens:   m.ContextTokens,
		MaxOutputTokens: m.MaxOutputTokens,
		ReplayReasoning: m.ReplayReasoning,
		Default:         m.Default,
		CreatedAt:       m.CreatedAt,
	}
}

// modelSettings takes no other field: with base_url misspelt, the key would go to the provider's own address.
type modelSettings struct {
	_               struct{} `additionalProperties:"false"`
	Provider        *string  `json:"provider,omitempty"`
	Name            *string  `json:"name,omitempty" doc:"As the API spells it. A new model needs one."`
	BaseURL         *string  `json:"base_url,omitempty" doc:"Empty for the provider's own."`
	APIKey          *string  `json:"api_key,omitempty"`
	Vision          *bool    `json:"vision,omitempty"`
	ContextTokens   *int     `json:"context_tokens,omitempty"`
	MaxOutputTokens *int     `json:"max_output_tokens,omitempty"`
	ReplayReasoning *string  `json:"replay_reasoning,omitempty" doc:"auto, always or never."`
	Default         bool     `json:"default,omitempty" doc:"True makes it the model that turns use."`
}

func (modelSettings) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	describe(s, "provider", "openai (the default, for any compatible API) or anthropic.")
	describe(s, "api_key", "Never shown again. Another address needs it anew. An empty one removes it.")
	return s
}

func (in modelSettings) applyTo(m core.Model) core.Model {
	m.Default = in.Default
	set(&m.Provider, in.Provider)
	set(&m.Name, in.Name)
	set(&m.BaseURL, in.BaseURL)
	set(&m.APIKey, (*secret.Value)(in.APIKey))
	set(&m.Vision, in.Vision)
	set(&m.ContextTokens, in.ContextTokens)
	set(&m.MaxOutputTokens, in.MaxOutputTokens)
	set(&m.ReplayReasoning, in.ReplayReasoning)
	return m
}

// set changes a field if the request gave a value for it.
func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (s *server) listModels(ctx context.Context, c *caller, in *Paging) (list[modelView], error) {
	all, err := s.services.Models.List(ctx, c.user)
	if err != nil {
		return list[modelView]{}, err
	}
	return pageOf(all, *in, viewModel)
}

func (s *server) addModel(ctx context.Context, c *caller, in *body[modelSettings]) (modelView, error) {
	m, err := s.services.Models.Save(ctx, c.user, in.Body.applyTo(core.Model{}))
	if err != nil {
		return modelView{}, err
	}
	return viewModel(m), nil
}

func (s *server) updateModel(ctx context.Context, c *caller, in *bodyFor[modelSettings]) (modelView, error) {
	edit := model.Edit{Apply: in.Body.applyTo, ReplacesKey: in.Body.APIKey != nil}
	m, err := s.services.Models.Update(ctx, c.user, core.ModelID(in.ID), edit)
	if err != nil {
		return modelView{}, err
	}
	return viewModel(m), nil
}

func (s *server) deleteModel(ctx context.Context, c *caller, in *Path) error {
	_, err := s.services.Models.Delete(ctx, c.user, core.ModelID(in.ID))
	return err
}

type modelTestView struct {
	OK     bool   `json:"ok"`
	Text   string `json:"text" doc:"The model's answer, or why there was none."`
	Millis int64  `json:"millis"`
}

func (s *server) testModel(ctx context.Context, c *caller, in *Path) (modelTestView, error) {
	outcome, err := s.services.Models.Test(ctx, c.user, core.ModelID(in.ID))
	if err != nil {
		return modelTestView{}, err
	}
	return modelTestView(outcome), nil
}
