package storage

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var models = newTable("models", "model.not_found", 1, func(s *Store, m *core.Model) []field {
	return []field{
		{"id", &m.ID},
		{"provider", &m.Provider},
		{"name", &m.Name},
		{"base_url", &m.BaseURL},
		{"sealed_key", sealed{s.sealer, (*string)(&m.ID), &m.APIKey}},
		{"vision", &m.Vision},
		{"context_tokens", &m.ContextTokens},
		{"max_output_tokens", &m.MaxOutputTokens},
		{"replay_reasoning", &m.ReplayReasoning},
		{"is_default", &m.Default},
		{"created_at", &m.CreatedAt},
	}
})

// Model finds a model by id.
func (r Reader) Model(ctx context.Context, id core.ModelID) (core.Model, error) {
	return models.get(ctx, r, "WHERE id = $1", id)
}

// Models lists the models, oldest first.
func (r Reader) Models(ctx context.Context) ([]core.Model, error) {
	return models.list(ctx, r, "ORDER BY created_at, id")
}

// DefaultModel finds the model that turns use.
func (r Reader) DefaultModel(ctx context.Context) (core.Model, error) {
	return models.get(ctx, r, "WHERE is_default")
}

// SaveModel adds or replaces a model, and keeps exactly one the default.
func (tx *Tx) SaveModel(ctx context.Context, m core.Model) error {
	if m.Default {
		if err := tx.exec(ctx, "UPDATE models SET is_default = FALSE"); err != nil {
			return err
		}
	}
	if err := models.save(ctx, tx, OnCatalog(), &m); err != nil {
		return err
	}
	return tx.keepDefaultModel(ctx)
}

// DeleteModel removes a model. If it was the default, the oldest one becomes that.
func (tx *Tx) DeleteModel(ctx context.Context, id core.ModelID) error {
	if err := tx.require(OnCatalog()); err != nil {
		return err
	}
	if err := tx.exec(ctx, "DELETE FROM models WHERE id = $1", id); err != nil {
		return err
	}
	return tx.keepDefaultModel(ctx)
}

func (tx *Tx) keepDefaultModel(ctx context.Context) error {
	const query = `UPDATE models SET is_default = TRUE
		WHERE id = (SELECT id FROM models ORDER BY is_default DESC, created_at, id LIMIT 1)`
	return tx.exec(ctx, query)
}
