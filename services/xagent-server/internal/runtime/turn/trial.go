package turn

import (
	"context"
	"strings"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// TryModel asks a model for a greeting, and returns its answer or why there is none. It offers a tool, as every
// turn does, because some models refuse only such requests. The tool never runs.
func (r *Runner) TryModel(ctx context.Context, model core.Model, language string) (text string, ok bool) {
	a := r.stream(ctx, &xagentv1.PlanRequest{
		Model:    modelOf(model),
		Briefing: &xagentv1.Briefing{Audience: core.KindConsole, Language: language},
		History:  []*xagentv1.Message{{Role: core.FromUser, Text: "Say hello in one short sentence."}},
		Tools: []*xagentv1.Tool{{
			Id:          "get_time",
			Description: "Returns the time of day in a time zone.",
			InputSchema: []byte(`{"type":"object","properties":{"zone":{"type":"string"}}}`),
		}},
	}, func(string) {})
	calls := a.step.GetCalls()
	switch {
	case a.timedOut:
		return texts.In(language, "model.test_unanswered"), false
	case a.failure != nil:
		return a.failure.GetMessage(), false
	case strings.TrimSpace(a.step.GetText()) != "":
		return a.step.GetText(), true
	case a.step.GetTruncated():
		return texts.In(language, "planner.out_of_tokens"), false
	case len(calls) == 0:
		return texts.In(language, "model.test_empty"), false
	case calls[0].GetInvalid() != "":
		return texts.In(language, "model.test_broken_call"), false
	}
	return texts.In(language, "model.test_called", calls[0].GetToolId()), true
}
