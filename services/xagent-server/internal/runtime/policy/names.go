package policy

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
)

// catalogNames lists the tools and the resources that rules can name.
func (svc *Service) catalogNames() core.Names {
	var names core.Names
	tools := slices.Clone(executor.Builtins())
	for _, c := range svc.fleet.Connectors() {
		tools = append(tools, c.Tools...)
		names.Resources = append(names.Resources, resourcesOf(c)...)
	}
	for _, t := range tools {
		named := core.NamedTool{ID: t.ID, Connector: t.ConnectorID, Effect: t.Effect, TakesResource: t.TakesResource}
		names.Tools = append(names.Tools, named)
	}
	return names
}

// resourcesOf lists each of a connector's resources once, though several flows may offer it.
func resourcesOf(c fleet.Status) []core.NamedResource {
	var resources []core.NamedResource
	listed := map[string]bool{}
	for _, flow := range c.Card.AuthFlows {
		for _, r := range flow.Resources {
			if !listed[r.Key] {
				resources = append(resources, core.NamedResource{Key: r.Key, Label: r.Label, Connector: c.ID})
			}
			listed[r.Key] = true
		}
	}
	return resources
}

// Warnings says, by rule id, why rules that the user can change apply to no call today.
func (svc *Service) Warnings(ctx context.Context, u core.User) (map[core.RuleID][]error, error) {
	admin, personal, err := svc.List(ctx, u)
	if err != nil {
		return nil, err
	}
	names := svc.catalogNames()
	lists := [][]core.Rule{personal}
	// The warnings of the admins' rules would tell anyone else which user names exist.
	if u.IsAdmin() {
		lists = append(lists, admin)
		names.Users, err = svc.store.Usernames(ctx)
		if err != nil {
			return nil, err
		}
	}
	byID := map[core.RuleID][]error{}
	for _, list := range lists {
		for i, warnings := range core.Warnings(list, names) {
			byID[list[i].ID] = warnings
		}
	}
	return byID, nil
}
