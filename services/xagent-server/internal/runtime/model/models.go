package model

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// HasAny reports whether turns have a model to use.
func (svc *Service) HasAny(ctx context.Context) (bool, error) {
	_, err := svc.store.DefaultModel(ctx)
	if core.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// List is for admins.
func (svc *Service) List(ctx context.Context, by core.User) ([]core.Model, error) {
	if err := by.RequireAdmin(); err != nil {
		return nil, err
	}
	return svc.store.Models(ctx)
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

// Deletion says what deleting a model did to the turns.
type Deletion struct {
	WasInUse bool
	// Heir is the name of the model that took over, if one did.
	Heir string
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
		if !m.Default {
			return nil
		}
		deletion.WasInUse = true
		deletion.Heir, err = auditHeir(ctx, tx, by, m)
		return err
	})
	return deletion, err
}

// auditHeir records which model has taken over from a deleted one. It returns that model's name, if there is one.
func auditHeir(ctx context.Context, tx *storage.Tx, by core.User, deleted core.Model) (string, error) {
	heir, err := tx.DefaultModel(ctx)
	if core.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	detail := "takes over from " + deleted.Name + ", which was deleted"
	return heir.Name, tx.AuditChange(ctx, by, "model.use", heir.Name, detail)
}

// administer runs an admin's change. The catalog's lock keeps exactly one model the default.
func (svc *Service) administer(ctx context.Context, by core.User, change storage.Change) error {
	if err := by.RequireAdmin(); err != nil {
		return err
	}
	return svc.store.Write(ctx, storage.OnCatalog(), change)
}
