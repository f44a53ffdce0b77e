package model

import (
	"cmp"
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	maxModels        = 100
	maxNameBytes     = 256
	minContextTokens = 2048
	maxContextTokens = 100_000_000
)

var replayChoices = []string{"auto", "always", "never"}

// emptyKey says what it means that a model is saved without a key.
type emptyKey int

const (
	keepsStoredKey emptyKey = iota
	removesStoredKey
)

// Save is for admins. It adds a model, or replaces the one with m's ID, whose key stays if m has
// none and the address is the same. The first model is the default.
func (svc *Service) Save(ctx context.Context, by core.User, m core.Model) (core.Model, error) {
	return svc.save(ctx, by, m, keepsStoredKey)
}

// SaveWithKey is Save, except that the stored key is always replaced by m's, even if that is empty.
func (svc *Service) SaveWithKey(ctx context.Context, by core.User, m core.Model) (core.Model, error) {
	return svc.save(ctx, by, m, removesStoredKey)
}

// Edit changes some settings of a stored model.
type Edit struct {
	// Apply gets the stored model without its key, and returns the new one.
	Apply func(core.Model) core.Model
	// ReplacesKey treats the key as SaveWithKey does, and not as Save does.
	ReplacesKey bool
}

// Update is for admins. It reads and saves a model in one transaction, so that two edits do not undo each other.
func (svc *Service) Update(ctx context.Context, by core.User, id core.ModelID, edit Edit) (core.Model, error) {
	empty := keepsStoredKey
	if edit.ReplacesKey {
		empty = removesStoredKey
	}
	var m core.Model
	err := svc.administer(ctx, by, func(ctx context.Context, tx *storage.Tx) error {
		stored, err := tx.Model(ctx, id)
		if err != nil {
			return err
		}
		stored.APIKey = ""
		m = edit.Apply(stored)
		if err := normalize(&m); err != nil {
			return err
		}
		return replace(ctx, tx, by, &m, empty)
	})
	return m, err
}

func (svc *Service) save(ctx context.Context, by core.User, m core.Model, empty emptyKey) (core.Model, error) {
	err := svc.administer(ctx, by, func(ctx context.Context, tx *storage.Tx) error {
		if err := normalize(&m); err != nil {
			return err
		}
		if m.ID == "" {
			return add(ctx, tx, by, &m)
		}
		return replace(ctx, tx, by, &m, empty)
	})
	return m, err
}

func add(ctx context.Context, tx *storage.Tx, by core.User, m *core.Model) error {
	all, err := tx.Models(ctx)
	if err != nil {
		return err
	}
	if len(all) >= maxModels {
		return core.NewError(core.Conflict, "model.too_many", maxModels)
	}
	m.ID = core.NewModelID()
	m.CreatedAt = tx.Clock.Now()
	if len(all) == 0 {
		m.Default = true
	}
	if err := tx.SaveModel(ctx, *m); err != nil {
		return err
	}
	return tx.AuditChange(ctx, by, "model.save", m.Name, describeAdded(*m))
}

func replace(ctx context.Context, tx *storage.Tx, by core.User, m *core.Model, empty emptyKey) error {
	before, err := tx.Model(ctx, m.ID)
	if err != nil {
		return err
	}
	m.CreatedAt = before.CreatedAt
	if before.Default {
		m.Default = true
	}
	if empty == keepsStoredKey && m.APIKey == "" && before.APIKey != "" {
		// Otherwise any admin could read a stored key by pointing the model at a server of their own.
		if m.BaseURL != before.BaseURL || m.Provider != before.Provider {
			return core.NewError(core.Invalid, "model.key_needed_again")
		}
		m.APIKey = before.APIKey
	}
	if err := tx.SaveModel(ctx, *m); err != nil {
		return err
	}
	return tx.AuditChange(ctx, by, "model.save", m.Name, describeChanges(before, *m))
}

// normalize cleans a model as it was typed, fills in its defaults, and reports why it cannot be used.
func normalize(m *core.Model) error {
	m.Provider = cmp.Or(core.Keyword(m.Provider), core.ProviderOpenAI)
	m.Name = core.Trim(m.Name)
	m.APIKey = secret.Value(core.Trim(m.APIKey.Reveal()))
	m.ReplayReasoning = cmp.Or(core.Keyword(m.ReplayReasoning), "auto")
	m.ContextTokens = cmp.Or(m.ContextTokens, core.DefaultContextTokens)
	m.BaseURL = core.Trim(m.BaseURL)
	if m.BaseURL != "" {
		parsed, err := core.ParseModelURL(m.BaseURL)
		if err != nil {
			return err
		}
		m.BaseURL = parsed.String()
	}
	return check(*m)
}

func check(m core.Model) error {
	contextFits := minContextTokens <= m.ContextTokens && m.ContextTokens <= maxContextTokens
	outputFits := 0 <= m.MaxOutputTokens && m.MaxOutputTokens <= m.ContextTokens
	switch {
	case m.Provider != core.ProviderOpenAI && m.Provider != core.ProviderAnthropic:
		return core.NewError(core.Invalid, "model.bad_provider")
	case m.Name == "" || len(m.Name) > maxNameBytes:
		return core.NewError(core.Invalid, "model.name_missing")
	case !contextFits || !outputFits:
		return core.NewError(core.Invalid, "model.bad_limits", minContextTokens)
	case !slices.Contains(replayChoices, m.ReplayReasoning):
		return core.NewError(core.Invalid, "model.bad_replay")
	}
	return nil
}

// AddFirst adds the operator's model, unless there is a model already. Replicas that start together add one.
func (svc *Service) AddFirst(ctx context.Context, m core.Model) error {
	return svc.administer(ctx, core.Operator, func(ctx context.Context, tx *storage.Tx) error {
		_, err := tx.DefaultModel(ctx)
		if !core.IsNotFound(err) {
			return err
		}
		if err := normalize(&m); err != nil {
			return err
		}
		return add(ctx, tx, core.Operator, &m)
	})
}
