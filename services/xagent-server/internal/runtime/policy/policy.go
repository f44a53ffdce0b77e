package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const maxRules = 500

// List returns the admin's rules, which every user may read, and the user's own, each in order.
func (svc *Service) List(ctx context.Context, u core.User) (admin, personal []core.Rule, err error) {
	all, err := svc.store.Rules(ctx, u.ID)
	return rulesOf(all, ""), rulesOf(all, u.ID), err
}

func rulesOf(all []core.Rule, ownerID core.UserID) []core.Rule {
	return slices.DeleteFunc(slices.Clone(all), func(r core.Rule) bool { return r.OwnerID != ownerID })
}

// Add appends a rule to the user's own list, or, for an admin and unless personal, to the admin's.
// A Position from 1 puts it there instead.
func (svc *Service) Add(ctx context.Context, u core.User, r core.Rule, personal bool) (core.Rule, error) {
	if r.ID, r.OwnerID = core.NewRuleID(), u.ID; !personal {
		if r.OwnerID = ""; !u.IsAdmin() {
			return r, u.RequireAdmin()
		}
	}
	err := svc.store.Write(ctx, storage.OnRules(r.OwnerID), func(ctx context.Context, tx *storage.Tx) error {
		all, err := tx.Rules(ctx, u.ID)
		if err != nil {
			return err
		}
		list := rulesOf(all, r.OwnerID)
		if len(list) >= maxRules {
			return core.NewError(core.Conflict, "rule.too_many", maxRules)
		}
		return svc.place(ctx, tx, u, "rule.add", list, &r)
	})
	return r, err
}

// Update replaces the rule with r's ID. A Position from 1 also moves it there.
func (svc *Service) Update(ctx context.Context, u core.User, r core.Rule) (core.Rule, error) {
	err := svc.changeRule(ctx, u, r.ID, func(ctx context.Context, tx *storage.Tx, others []core.Rule, old core.Rule) error {
		r.OwnerID, r.Position = old.OwnerID, cmp.Or(r.Position, old.Position)
		return svc.place(ctx, tx, u, "rule.update", others, &r)
	})
	return r, err
}

// Move moves a rule by so many places: -1 is one up.
func (svc *Service) Move(ctx context.Context, u core.User, id core.RuleID, places int) error {
	return svc.changeRule(ctx, u, id, func(ctx context.Context, tx *storage.Tx, others []core.Rule, r core.Rule) error {
		r.Position = max(1, r.Position+places)
		return putRule(ctx, tx, u, "rule.update", others, &r)
	})
}

// Delete removes a rule.
func (svc *Service) Delete(ctx context.Context, u core.User, id core.RuleID) error {
	return svc.changeRule(ctx, u, id, func(ctx context.Context, tx *storage.Tx, others []core.Rule, r core.Rule) error {
		return errors.Join(tx.ReplaceRules(ctx, r.OwnerID, others), auditRule(ctx, tx, u, "rule.delete", r))
	})
}

func (svc *Service) changeRule(ctx context.Context, u core.User, id core.RuleID, change func(ctx context.Context, tx *storage.Tx, others []core.Rule, r core.Rule) error) error {
	scope := storage.OnUser(u.ID)
	if u.IsAdmin() {
		scope = scope.And(storage.OnCatalog())
	}
	return svc.store.Write(ctx, scope, func(ctx context.Context, tx *storage.Tx) error {
		all, err := tx.Rules(ctx, u.ID)
		i := slices.IndexFunc(all, func(r core.Rule) bool { return r.ID == id })
		if err != nil || i < 0 {
			return cmp.Or(err, core.NewError(core.NotFound, "rule.not_found"))
		}
		r := all[i]
		if r.OwnerID == "" && !u.IsAdmin() {
			return u.RequireAdmin()
		}
		return change(ctx, tx, rulesOf(slices.Delete(all, i, i+1), r.OwnerID), r)
	})
}

// place checks a rule as it was typed, and stores it among the others.
func (svc *Service) place(ctx context.Context, tx *storage.Tx, by core.User, action string, others []core.Rule, r *core.Rule) error {
	if err := r.Normalize(); err != nil {
		return err
	}
	keys, err := svc.catalogNames().ResourcePattern(r.Resource)
	if err != nil {
		return err
	}
	r.Resource = keys
	return putRule(ctx, tx, by, action, others, r)
}

func putRule(ctx context.Context, tx *storage.Tx, by core.User, action string, others []core.Rule, r *core.Rule) error {
	if r.Position < 1 || r.Position > len(others) {
		r.Position = len(others) + 1
	}
	return errors.Join(tx.ReplaceRules(ctx, r.OwnerID, slices.Insert(others, r.Position-1, *r)), auditRule(ctx, tx, by, action, *r))
}

func auditRule(ctx context.Context, tx *storage.Tx, by core.User, action string, r core.Rule) error {
	list := "admin rule"
	if r.OwnerID != "" {
		list = "personal rule"
	}
	return tx.AuditChange(ctx, by, action, fmt.Sprint(list, " ", r.Position), fmt.Sprintf("%s tool=%q effect=%q resource=%q user=%q approver=%s no_grant=%t",
		r.Action, r.Tool, r.Effect, r.Resource, r.User, r.Approver, r.NoGrant))
}
