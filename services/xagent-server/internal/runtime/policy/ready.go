package policy

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// ReadyRule is a rule that an admin can switch on. It is stored as it was then, whatever its Card says later.
type ReadyRule struct {
	// Rule is the stored rule if it is On, and otherwise the one on offer. Its Ready is the ready rule's id.
	core.Rule
	Title, Description string
	On                 bool
	// Offer is what switching it on would store. It is nil if that would change nothing, or nobody offers it now.
	Offer *core.Rule
}

// ReadyRules lists the ready rules that are on offer or switched on, with their texts in a language.
func (svc *Service) ReadyRules(ctx context.Context, language string) ([]ReadyRule, error) {
	stored, err := svc.store.Rules(ctx, "")
	if err != nil {
		return nil, err
	}
	all := svc.offers(language)
	for _, rule := range stored {
		if rule.Ready == "" {
			continue
		}
		i := slices.IndexFunc(all, func(r ReadyRule) bool { return r.Ready == rule.Ready })
		if i < 0 {
			withdrawn := texts.In(language, "rule.ready_withdrawn")
			all = append(all, ReadyRule{Rule: rule, Title: rule.Ready, Description: withdrawn, On: true})
			continue
		}
		all[i].Rule = rule
		all[i].On = true
		if all[i].Offer.Revision() == rule.Revision() {
			all[i].Offer = nil
		}
	}
	return all, nil
}

// offers lists the server's own ready rule, and then those of the connectors.
func (svc *Service) offers(language string) []ReadyRule {
	own := core.ManyRowsRule()
	all := []ReadyRule{{
		Rule:        own,
		Title:       texts.In(language, "rule.many_rows_title", core.ManyRows),
		Description: texts.In(language, "rule.many_rows_description", core.ManyRows),
		Offer:       &own,
	}}
	for _, c := range svc.fleet.Connectors() {
		for _, offer := range c.Card.ReadyRules {
			rule, usable := cardRule(offer, c.Tools)
			isRepeat := slices.ContainsFunc(all, func(r ReadyRule) bool { return r.Ready == rule.Ready })
			if !usable || isRepeat {
				continue
			}
			all = append(all, ReadyRule{
				Rule:        rule,
				Title:       c.WithName(c.Card.Translate(language, offer.Title)),
				Description: c.Card.Translate(language, offer.Description),
				Offer:       &rule,
			})
		}
	}
	return all
}

func cardRule(offer protocol.ReadyRule, tools []fleet.Tool) (rule core.Rule, usable bool) {
	i := slices.IndexFunc(tools, func(t fleet.Tool) bool { return t.RemoteID == offer.ToolID })
	if i < 0 {
		return core.Rule{}, false
	}
	return core.CardRule(offer, tools[i].Named())
}

// SwitchOn stores a ready rule as it is offered now. A revision, if given, must be that of the offer,
// so that an admin switches on only what they have seen.
func (svc *Service) SwitchOn(ctx context.Context, u core.User, id, revision string) error {
	return svc.editList(ctx, u, "", func(ctx context.Context, l *list) error {
		offers := svc.offers(core.English)
		found := slices.IndexFunc(offers, func(r ReadyRule) bool { return r.Ready == id })
		if found < 0 {
			return errNoRule
		}
		rule := offers[found].Rule
		if revision != "" && revision != rule.Revision() {
			return core.NewError(core.Conflict, "rule.ready_changed")
		}
		old, wasOn := l.removeReady(id)
		if wasOn && old.Revision() == rule.Revision() {
			return nil
		}
		if len(l.rules) >= maxRules {
			return errTooMany
		}
		rule.ID = core.NewRuleID()
		l.rules = append(l.rules, rule)
		if wasOn {
			return l.save(ctx, "rule.update", rule)
		}
		return l.save(ctx, "rule.add", rule)
	})
}

// SwitchOff removes a ready rule from the admins' list. One that is off stays so.
func (svc *Service) SwitchOff(ctx context.Context, u core.User, id string) error {
	return svc.editList(ctx, u, "", func(ctx context.Context, l *list) error {
		if old, wasOn := l.removeReady(id); wasOn {
			return l.save(ctx, "rule.delete", old)
		}
		if !slices.ContainsFunc(svc.offers(core.English), func(r ReadyRule) bool { return r.Ready == id }) {
			return errNoRule
		}
		return nil
	})
}

func (l *list) removeReady(id string) (removed core.Rule, found bool) {
	i := slices.IndexFunc(l.rules, func(r core.Rule) bool { return r.IsReady() && r.Ready == id })
	if i < 0 {
		return core.Rule{}, false
	}
	removed = l.rules[i]
	l.rules = slices.Delete(l.rules, i, i+1)
	return removed, true
}
