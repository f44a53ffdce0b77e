package rest

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/policy"
)

func (s *server) readyRuleRoutes() {
	answer(s, s.listReadyRules, route{
		pattern: "GET /ready-rules",
		id:      "listReadyRules",
		summary: "List the ready rules, and whether each is switched on",
	})
	act(s, s.switchReadyRule, route{
		pattern: "PUT /ready-rules/{id}",
		id:      "switchReadyRule",
		summary: "Switch a ready rule on or off",
		access:  adminToken,
	})
}

type readyRuleView struct {
	ID          string      `json:"id"`
	Title       string      `json:"title"`
	Description string      `json:"description,omitempty"`
	On          bool        `json:"on"`
	Action      core.Action `json:"action"`
	Tool        string      `json:"tool,omitempty"`
	Connector   string      `json:"connector,omitempty"`
	Operations  []string    `json:"operations,omitempty" doc:"What it allows, exactly as written."`
	OverRows    *int64      `json:"over_rows,omitempty"`
	Offer       *offerView  `json:"offer,omitempty" doc:"What switching it on would store, if that changes anything."`
}

type offerView struct {
	Tool       string   `json:"tool,omitempty"`
	Operations []string `json:"operations,omitempty"`
	Revision   string   `json:"revision"`
}

func viewReadyRule(r policy.ReadyRule) readyRuleView {
	v := readyRuleView{
		ID:          r.Ready,
		Title:       r.Title,
		Description: r.Description,
		On:          r.On,
		Action:      r.Action,
		Tool:        r.Tool,
		Connector:   r.Connector,
		Operations:  r.ListedOperations(),
		OverRows:    r.OverRows,
	}
	if r.Offer != nil {
		v.Offer = &offerView{Tool: r.Offer.Tool, Operations: r.Offer.ListedOperations(), Revision: r.Offer.Revision()}
	}
	return v
}

func (s *server) listReadyRules(ctx context.Context, _ *caller, in *Paging) (list[readyRuleView], error) {
	all, err := s.services.Rules.ReadyRules(ctx, core.English)
	if err != nil {
		return list[readyRuleView]{}, err
	}
	return pageOf(all, *in, viewReadyRule)
}

type switchRequest struct {
	_        struct{} `additionalProperties:"false"`
	On       bool     `json:"on"`
	Revision string   `json:"revision,omitempty" doc:"Of the offer that you read. If that has changed, it is refused."`
}

func (s *server) switchReadyRule(ctx context.Context, c *caller, in *bodyFor[switchRequest]) error {
	if in.Body.On {
		return s.services.Rules.SwitchOn(ctx, c.user, in.ID, in.Body.Revision)
	}
	return s.services.Rules.SwitchOff(ctx, c.user, in.ID)
}
