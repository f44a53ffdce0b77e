package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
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

// HasModel reports whether turns have a model to use.
func (a *App) HasModel(ctx context.Context) (bool, error) {
	_, err := a.store.Read(ctx).DefaultModel()
	if core.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Models is for admins.
func (a *App) Models(ctx context.Context, by core.User) ([]core.Model, error) {
	if err := requireAdmin(by); err != nil {
		return nil, err
	}
	return a.store.Read(ctx).Models()
}

// SaveModel is for admins. It adds a model, or replaces the one with m's ID, whose key stays if m has
// none and the address is the same. The first model is the default.
func (a *App) SaveModel(ctx context.Context, by core.User, m core.Model) (core.Model, error) {
	if err := cmp.Or(requireAdmin(by), normalizeModel(&m)); err != nil {
		return m, err
	}
	err := a.store.Write(ctx, func(tx *storage.Tx) error {
		all, err := tx.Models()
		i := slices.IndexFunc(all, func(known core.Model) bool { return known.ID == m.ID })
		switch {
		case err != nil:
			return err
		case i >= 0:
			if m.CreatedAt, m.Default = all[i].CreatedAt, m.Default || all[i].Default; m.APIKey == "" && all[i].APIKey != "" {
				// Otherwise any admin could read a stored key by pointing the model at a server of their own.
				if m.BaseURL != all[i].BaseURL || m.Provider != all[i].Provider {
					return core.Errorf(core.Invalid, "enter the API key again for the new address")
				}
				m.APIKey = all[i].APIKey
			}
		case m.ID != "":
			return core.Errorf(core.NotFound, "there is no such model")
		case len(all) >= maxModels:
			return core.Errorf(core.Conflict, "the server already has %d models", maxModels)
		default:
			m.ID, m.CreatedAt, m.Default = protocol.NewID("model"), core.Now(), m.Default || len(all) == 0
		}
		return errors.Join(tx.SaveModel(m), tx.AuditChange(by, "model.save", m.Name, m.Provider))
	})
	return m, err
}

func normalizeModel(m *core.Model) error {
	m.Provider, m.Name, m.APIKey = cmp.Or(strings.ToLower(core.Trim(m.Provider)), core.ProviderOpenAI), core.Trim(m.Name), secret.Value(core.Trim(m.APIKey.Reveal()))
	m.ReplayReasoning, m.ContextTokens = cmp.Or(strings.ToLower(core.Trim(m.ReplayReasoning)), "auto"), cmp.Or(m.ContextTokens, core.DefaultContextTokens)
	if m.BaseURL = core.Trim(m.BaseURL); m.BaseURL != "" {
		u, err := protocol.ParseBaseURL(m.BaseURL)
		if err != nil {
			return core.Errorf(core.Invalid, "%v", err)
		}
		m.BaseURL = u.String()
	}
	switch {
	case m.Provider != core.ProviderOpenAI && m.Provider != core.ProviderAnthropic:
		return core.Errorf(core.Invalid, "the provider is openai or anthropic")
	case m.Name == "" || len(m.Name) > 256:
		return core.Errorf(core.Invalid, "a model needs its name, as the API spells it")
	case m.ContextTokens < minContextTokens || m.ContextTokens > maxContextTokens || m.MaxOutputTokens < 0 || m.MaxOutputTokens > m.ContextTokens:
		return core.Errorf(core.Invalid, "the context has at least %d tokens, and the output no more than the context", minContextTokens)
	case !slices.Contains([]string{"auto", "always", "never"}, m.ReplayReasoning):
		return core.Errorf(core.Invalid, "reasoning is replayed auto, always or never")
	}
	return nil
}

// UseModel is for admins. It makes a model the one that turns use.
func (a *App) UseModel(ctx context.Context, by core.User, id string) error {
	return a.administer(ctx, by, func(tx *storage.Tx) error {
		m, err := tx.Model(id)
		if err != nil {
			return err
		}
		m.Default = true
		return errors.Join(tx.SaveModel(m), tx.AuditChange(by, "model.use", m.Name, m.Provider))
	})
}

// DeleteModel is for admins.
func (a *App) DeleteModel(ctx context.Context, by core.User, id string) error {
	return a.administer(ctx, by, func(tx *storage.Tx) error {
		m, err := tx.Model(id)
		if err != nil {
			return err
		}
		return errors.Join(tx.DeleteModel(id), tx.AuditChange(by, "model.delete", m.Name, m.Provider))
	})
}

// ModelTest is the outcome of one short request to a model.
type ModelTest struct {
	OK bool
	// Text is the model's answer, or why there was none.
	Text   string
	Millis int64
}

// TestModel is for admins. It asks the model for a greeting, through the Planner.
func (a *App) TestModel(ctx context.Context, by core.User, id string) (ModelTest, error) {
	if err := requireAdmin(by); err != nil {
		return ModelTest{}, err
	}
	m, err := a.store.Read(ctx).Model(id)
	if err != nil {
		return ModelTest{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, modelTestTimeout)
	defer cancel()
	started := core.Now()
	text, ok := a.parts.Turns.TryModel(ctx, m)
	return ModelTest{OK: ok, Text: core.Clip(text, 1000), Millis: core.Now() - started}, nil
}
