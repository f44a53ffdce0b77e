package policy

import (
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Trial is a call that is only imagined.
type Trial struct {
	ToolID string
	// Resource is a key or a label.
	Resource string
	// Effect is needed only for a tool that no connector declares.
	Effect protocol.Effect
	// Username is for admins; empty means the user who asks.
	Username string
	// Shared imagines a session that someone else has written in.
	Shared bool
}

// TrialResult is policy's verdict, with the effect and the resource that the call was judged by.
type TrialResult struct {
	core.Verdict
	Effect   protocol.Effect
	Resource string
	// Warnings say why the real call would fail before policy saw it.
	Warnings []error
}

// Test says what would happen to a call in a session that has no grants.
func (svc *Service) Test(ctx context.Context, u core.User, t Trial) (TrialResult, error) {
	caller, err := trialUser(ctx, svc.store.Reader, u, t.Username)
	if err != nil {
		return TrialResult{}, err
	}
	result := TrialResult{Effect: t.Effect}
	result.Resource, err = svc.catalogNames().ResourceKey(core.Trim(t.Resource))
	if err != nil {
		return TrialResult{}, err
	}
	toolID := core.Trim(t.ToolID)
	tool, declared := executor.FindTool(svc.fleet, toolID)
	switch {
	case declared:
		result.Effect = tool.Effect
		if err := svc.settleTrial(ctx, caller, tool, &result); err != nil {
			return TrialResult{}, err
		}
	case t.Effect == "":
		return TrialResult{}, core.NewError(core.Invalid, "rule.trial_unknown_tool", core.Clip(toolID, 80))
	default:
		result.Warnings = []error{core.NewError(core.Invalid, "rule.matches_no_tool", core.Clip(toolID, 80))}
	}
	rules, err := svc.store.Rules(ctx, caller.ID)
	if err != nil {
		return TrialResult{}, err
	}
	result.Verdict = core.Evaluate(rules, core.Question{
		User:      caller,
		Tool:      toolID,
		Connector: tool.ConnectorID,
		Effect:    result.Effect,
		Resource:  result.Resource,
		InSession: true,
		Shared:    t.Shared,
	})
	return result, nil
}

func trialUser(ctx context.Context, r storage.Reader, asker core.User, username string) (core.User, error) {
	name := core.NormalUsername(username)
	if name == "" || name == asker.Username {
		return asker, nil
	}
	if err := asker.RequireAdmin(); err != nil {
		return core.User{}, err
	}
	return r.UserByName(ctx, name)
}

// settleTrial chooses the resource as a real call does. For a user with no login, it imagines the login.
func (svc *Service) settleTrial(ctx context.Context, caller core.User, tool fleet.Tool, result *TrialResult) error {
	if !tool.TakesResource {
		result.Resource = ""
	}
	if tool.ConnectorID == "" {
		return nil
	}
	connection, err := svc.store.ConnectionTo(ctx, caller.ID, tool.ConnectorID)
	if err != nil && !core.IsNotFound(err) {
		return err
	}
	settled, err := executor.SettleResource(tool, connection, result.Resource)
	if err == nil && connection.Authenticated {
		result.Resource = settled
		return nil
	}
	var listed []core.NamedResource
	if connector, known := svc.fleet.Connector(tool.ConnectorID); known {
		listed = resourcesOf(connector)
	}
	if tool.TakesResource && result.Resource == "" && len(listed) == 1 {
		result.Resource = listed[0].Key
	}
	warning := core.NewError(core.Invalid, "rule.trial_needs_login")
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Code == protocol.CodeInvalidArguments {
		warning = core.NewError(core.Invalid, "rule.trial_needs_resource")
	}
	result.Warnings = append(result.Warnings, warning)
	return nil
}
