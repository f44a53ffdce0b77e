package model

import (
	"context"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

// greet asks a model for a greeting, and returns its answer or why there is none. It offers a tool, as every
// turn does, because some models refuse only such requests. The tool never runs.
func (svc *Service) greet(ctx context.Context, m core.Model, language string) (text string, ok bool) {
	req := plan.Request{
		Model:    m,
		Briefing: plan.Briefing{Audience: core.KindConsole, Language: language},
		History:  []plan.Message{{Role: core.FromUser, Text: "Say hello in one short sentence."}},
		Tools: []plan.Tool{{
			ID:          "get_time",
			Description: "Returns the time of day in a time zone.",
			InputSchema: []byte(`{"type":"object","properties":{"zone":{"type":"string"}}}`),
		}},
	}
	step, failure := svc.planner.Plan(ctx, req, func(string) {})
	switch {
	case failure != nil && failure.TimedOut:
		return texts.In(language, "model.test_unanswered"), false
	case failure != nil:
		return failure.Message, false
	case strings.TrimSpace(step.Text) != "":
		return step.Text, true
	case step.Truncated:
		return texts.In(language, "planner.out_of_tokens"), false
	case len(step.Calls) == 0:
		return texts.In(language, "model.test_empty"), false
	case step.Calls[0].Invalid != "":
		return texts.In(language, "model.test_broken_call"), false
	}
	return texts.In(language, "model.test_called", step.Calls[0].ToolID), true
}
