package turn

import (
	"cmp"
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"google.golang.org/protobuf/proto"
)

const (
	// bytesPerToken is cautious for English and JSON, and about right for Chinese.
	bytesPerToken = 3
	maxSkillBytes = 24 << 10
)

func tokensOf(m proto.Message) int { return proto.Size(m) / bytesPerToken }

// textTokens leaves out a request's images, whose bytes say nothing of their tokens.
func textTokens(req *xagentv1.PlanRequest) int {
	size := proto.Size(req) - len(req.GetScreenshot().GetData())
	for _, m := range req.GetHistory() {
		for _, image := range m.GetImages() {
			size -= len(image.GetData())
		}
	}
	return size / bytesPerToken
}

// request builds the Planner's request within a budget of tokens, compacting the session first if need be.
func (t *turn) request(ctx context.Context, model core.Model, budget int) (*xagentv1.PlanRequest, error) {
	connections, err := t.Store.Connections(ctx, t.owner.ID)
	if err != nil {
		return nil, err
	}
	req := &xagentv1.PlanRequest{Model: modelOf(model), Briefing: t.briefing(connections)}
	for _, tool := range slices.Concat(t.Fleet.Offered(connections), t.builtins(connections)) {
		req.Tools = append(req.Tools, &xagentv1.Tool{Id: tool.ID, Description: cmp.Or(tool.Description, tool.Title), InputSchema: tool.InputSchema})
	}
	// A quarter is left for the answer, the summary and the error of the estimate.
	room := max(budget*3/4-tokensOf(req), budget/4) * bytesPerToken
	if req.History, err = t.history(ctx, model, room); err != nil {
		return nil, err
	}
	req.Briefing.Summary = t.session.Summary
	return req, nil
}

// builtins leaves out skill_read unless some Skill has more than its main text.
func (t *turn) builtins(connections []core.Connection) []fleet.Tool {
	hasMore := slices.ContainsFunc(connections, func(c core.Connection) bool {
		connector, _ := t.Fleet.Connector(c.ConnectorID)
		return len(connector.Skill) > 1 || len(connector.Skill[client.MainSkillFile]) > maxSkillBytes
	})
	return slices.DeleteFunc(slices.Clone(executor.Builtins()), func(tool fleet.Tool) bool { return tool.ID == fleet.SkillRead && !hasMore })
}

func (t *turn) briefing(connections []core.Connection) *xagentv1.Briefing {
	b := &xagentv1.Briefing{Audience: core.KindConsole, Language: t.owner.Language}
	if t.messages[0].Origin == core.OriginChat {
		b.Audience = t.session.Kind
	}
	for _, c := range connections {
		connector, ok := t.Fleet.Connector(c.ConnectorID)
		if !ok || !c.Authenticated {
			continue
		}
		told := &xagentv1.Connection{Name: connector.Card.Connector.Name}
		if connector.Health == core.Offline {
			told.Problem = connector.Problem().Error()
		} else {
			told.Skill = core.Storable(core.Clip(connector.Skill[client.MainSkillFile], maxSkillBytes))
		}
		for _, r := range c.Resources() {
			told.Resources = append(told.Resources, &xagentv1.Resource{Key: r.Key, Label: r.Label, Status: string(r.Status), Description: describe(connector.Card, r.Key)})
		}
		b.Connections = append(b.Connections, told)
	}
	return b
}

func describe(card *protocol.Card, resourceKey string) string {
	for _, flow := range card.AuthFlows {
		if i := slices.IndexFunc(flow.Resources, func(r protocol.Resource) bool { return r.Key == resourceKey }); i >= 0 {
			return flow.Resources[i].Description
		}
	}
	return ""
}
