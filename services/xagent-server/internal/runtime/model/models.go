package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	maxModels        = 100
	minContextTokens = 2048
	maxContextTokens = 100_000_000
	modelTestTimeout = time.Minute
)

// HasAny reports whether turns have a model to use.
func (svc *Service) HasAny(ctx context.Context) (bool, error) {
	_, err := svc.store.DefaultModel(ctx)
	if core.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// List is for admins.
func (svc *Service) List(ctx context.Context, by core.User) ([]core.Model, error) {
	if err := by.RequireAdmin(); err != nil {
		return nil, err
	}
	return svc.store.Models(ctx)
}

// Save is for admins. It adds a model, or replaces the one with m's ID, whose key stays if m has
// none and the address is the same. The first model is the default.
func (svc *Service) Save(ctx context.Context, by core.User, m core.Model) (core.Model, error) {
	return svc.saveModel(ctx, by, m, true)
}

// SaveWithKey is SaveModel, except that the stored key is always replaced by m's, even if that is empty.
func (svc *Service) SaveWithKey(ctx context.Context, by core.User, m core.Model) (core.Model, error) {
	return svc.saveModel(ctx, by, m, false)
}

func (svc *Service) saveModel(ctx context.Context, by core.User, m core.Model, keepKey bool) (core.Model, error) {
	if err := by.RequireAdmin(); err != nil {
		return m, err
	}
	if err := normalizeModel(&m); err != nil {
		return m, err
	}
	err := svc.store.Write(ctx, storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
		before, err := placeModel(ctx, tx, &m)
		if err != nil {
			return err
		}
		if keepKey && m.APIKey == "" && before.APIKey != "" {
			// Otherwise any admin could read a stored key by pointing the model at a server of their own.
			if m.BaseURL != before.BaseURL || m.Provider != before.Provider {
				return core.NewError(core.Invalid, "model.key_needed_again")
			}
			m.APIKey = before.APIKey
		}
		if err := tx.SaveModel(ctx, m); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "model.save", m.Name, modelChanges(before, m))
	})
	return m, err
}

// placeModel fills in what the server decides of a model, and returns the stored one that it replaces, if any.
func placeModel(ctx context.Context, tx *storage.Tx, m *core.Model) (before core.Model, err error) {
	if m.ID != "" {
		before, err = tx.Model(ctx, m.ID)
		m.CreatedAt = before.CreatedAt
		m.Default = m.Default || before.Default
		return before, err
	}
	all, err := tx.Models(ctx)
	if err != nil {
		return before, err
	}
	if len(all) >= maxModels {
		return before, core.NewError(core.Conflict, "model.too_many", maxModels)
	}
	m.ID = core.NewModelID()
	m.CreatedAt = tx.Clock.Now()
	m.Default = m.Default || len(all) == 0
	return before, nil
}

func normalizeModel(m *core.Model) error {
	m.Provider = cmp.Or(strings.ToLower(core.Trim(m.Provider)), core.ProviderOpenAI)
	m.Name = core.Trim(m.Name)
	m.APIKey = secret.Value(core.Trim(m.APIKey.Reveal()))
	m.ReplayReasoning = cmp.Or(strings.ToLower(core.Trim(m.ReplayReasoning)), "auto")
	m.ContextTokens = cmp.Or(m.ContextTokens, core.DefaultContextTokens)
	m.BaseURL = core.Trim(m.BaseURL)
	if m.BaseURL != "" {
		u, err := core.ParseModelURL(m.BaseURL)
		if err != nil {
			return err
		}
		m.BaseURL = u.String()
	}
	switch {
	case m.Provider != core.ProviderOpenAI && m.Provider != core.ProviderAnthropic:
		return core.NewError(core.Invalid, "model.bad_provider")
	case m.Name == "" || len(m.Name) > 256:
		return core.NewError(core.Invalid, "model.name_missing")
	case m.ContextTokens < minContextTokens || m.ContextTokens > maxContextTokens || m.MaxOutputTokens < 0 || m.MaxOutputTokens > m.ContextTokens:
		return core.NewError(core.Invalid, "model.bad_limits", minContextTokens)
	case !slices.Contains([]string{"auto", "always", "never"}, m.ReplayReasoning):
		return core.NewError(core.Invalid, "model.bad_replay")
	}
	return nil
}

// Use is for admins. It makes a model the one that turns use.
func (svc *Service) Use(ctx context.Context, by core.User, id core.ModelID) error {
	return svc.administer(ctx, by, func(ctx context.Context, tx *storage.Tx) error {
		m, err := tx.Model(ctx, id)
		if err != nil {
			return err
		}
		m.Default = true
		if err := tx.SaveModel(ctx, m); err != nil {
			return err
		}
		return tx.AuditChange(ctx, by, "model.use", m.Name, m.Provider)
	})
}

// Delete is for admins. If the model was in use, the oldest other one takes over.
func (svc *Service) Delete(ctx context.Context, by core.User, id core.ModelID) (Deletion, error) {
	var deletion Deletion
	err := svc.administer(ctx, by, func(ctx context.Context, tx *storage.Tx) error {
		m, err := tx.Model(ctx, id)
		if err != nil {
			return err
		}
		if err := tx.DeleteModel(ctx, id); err != nil {
			return err
		}
		if err := tx.AuditChange(ctx, by, "model.delete", m.Name, m.Provider); err != nil {
			return err
		}
		deletion.WasInUse = m.Default
		if !m.Default {
			return nil
		}
		heir, err := tx.DefaultModel(ctx)
		if core.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		deletion.Heir = heir.Name
		return tx.AuditChange(ctx, by, "model.use", heir.Name, "takes over from "+m.Name+", which was deleted")
	})
	return deletion, err
}

// Deletion says what deleting a model did to the turns.
type Deletion struct {
	WasInUse bool
	// Heir is the name of the model that took over, if one did.
	Heir string
}

// TestResult is the outcome of one short request to a model.
type TestResult struct {
	OK bool
	// Text is the model's answer, or why there was none.
	Text   string
	Millis int64
}

// Test is for admins. It asks the model for a greeting, through the Planner and with a tool on offer.
func (svc *Service) Test(ctx context.Context, by core.User, id core.ModelID) (TestResult, error) {
	if err := by.RequireAdmin(); err != nil {
		return TestResult{}, err
	}
	m, err := svc.store.Model(ctx, id)
	if err != nil {
		return TestResult{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, modelTestTimeout)
	defer cancel()
	started := svc.store.Clock.Now()
	text, ok := svc.turns.TryModel(ctx, m, by.Language)
	return TestResult{OK: ok, Text: core.Clip(text, 1000), Millis: svc.store.Clock.Now() - started}, nil
}

// administer runs an admin's change.
func (svc *Service) administer(ctx context.Context, by core.User, change storage.Change) error {
	if err := by.RequireAdmin(); err != nil {
		return err
	}
	return svc.store.Write(ctx, storage.OnCatalog(), change)
}
