package turn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	maxPlanAttempts = 4
	// maxPlannerAttempts outlasts a restart of a Planner that runs apart.
	maxPlannerAttempts = 8
	firstPlanPause     = 250 * time.Millisecond
	maxPlanPause       = 4 * time.Second
	maxRetryAfter      = time.Minute
)

var errStopped = errors.New("the turn was stopped")

// plan asks the model for the next step, and commits that or the reason why there is none.
func (t *turn) plan() error {
	model, err := t.Store.Read(t.ctx).DefaultModel()
	if core.IsNotFound(err) {
		return t.fail("no_model", notice.NoModel)
	} else if err != nil {
		return err
	}
	ctx, cancel := t.Store.UntilStopped(t.ctx, t.session.ID, errStopped)
	defer cancel()
	rest := t.chat.work(protocol.ChatActivity{Status: protocol.ActivityThinking})
	answer, err := t.ask(ctx, model)
	rest()
	switch {
	case errors.Is(context.Cause(ctx), errStopped):
		return t.fail("stopped", notice.Stopped)
	case err != nil:
		return err
	case answer.failure != nil:
		return t.fail("model_failed", notice.ModelFailed, core.Clip(answer.failure.GetMessage(), 1000))
	}
	return t.take(model, answer)
}

// attempt is the end of one Planner request.
type attempt struct {
	messageID string
	step      *xagentv1.Step
	failure   *xagentv1.Failure
	// unreached means that the Planner itself failed, not the model.
	unreached bool
}

// ask tries the Planner until it has a step, or a failure that another try would not mend.
func (t *turn) ask(ctx context.Context, model core.Model) (attempt, error) {
	budget := model.ContextTokens
	for tries, pause := 1, firstPlanPause; ; tries, pause = tries+1, min(2*pause, maxPlanPause) {
		req, err := t.request(ctx, model, budget)
		if err != nil {
			return attempt{}, err
		}
		req.Screenshot, t.screenshot = t.screenshot, nil
		p := &preview{turn: t, messageID: protocol.NewID("msg")}
		stop := p.start()
		a := t.stream(ctx, req, p.add)
		stop()
		a.messageID = p.messageID
		wait := max(pause, min(maxRetryAfter, time.Duration(a.failure.GetRetryAfterMillis())*time.Millisecond))
		switch {
		case a.failure == nil:
			return a, nil
		case ctx.Err() != nil:
			return a, ctx.Err()
		case tries >= maxPlannerAttempts || (tries >= maxPlanAttempts && !a.unreached):
			return a, nil
		case a.failure.GetContextOverflow():
			budget, wait = min(budget, tokensOf(req))/2, 0
		case !a.failure.GetRetryable():
			return a, nil
		}
		select {
		case <-ctx.Done():
			return a, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (r *Runner) stream(ctx context.Context, req *xagentv1.PlanRequest, onDelta func(string)) attempt {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := r.Planner.Plan(ctx, req)
	for err == nil {
		var e *xagentv1.PlanResponse
		if e, err = events.Recv(); e.GetStep() != nil || e.GetFailure() != nil {
			return attempt{step: e.GetStep(), failure: e.GetFailure()}
		}
		onDelta(e.GetDelta())
	}
	code := status.Code(err)
	return attempt{unreached: true, failure: &xagentv1.Failure{Message: "the Planner did not answer (" + code.String() + ")",
		Retryable: code != codes.Unauthenticated, ContextOverflow: code == codes.ResourceExhausted}}
}

// take commits a step: calls to run, or the final answer with the files that were attached to it.
func (t *turn) take(model core.Model, a attempt) error {
	step := a.step
	m := core.Message{ID: a.messageID, Text: step.GetText(), Detail: core.Detail{ModelID: model.ID, ProviderState: step.GetProviderState()}}
	m.Calls = t.plannedCalls(step.GetCalls())
	store := func(tx *storage.Tx, s *core.Session) error {
		return errors.Join(t.reply(tx, s, m), tx.AddUsage(s.UserID, model.Name, step.GetUsage().GetInputTokens(), step.GetUsage().GetOutputTokens()))
	}
	if len(m.Calls) > 0 {
		return t.commit(store)
	}
	for _, result := range t.messages {
		if result.ToolID == fleet.FileAttach && len(result.Files) == 1 && !slices.Contains(m.Files, result.Files[0]) && len(m.Files) < MaxMessageFiles {
			m.Files = append(m.Files, result.Files[0])
		}
	}
	switch {
	case step.GetTruncated():
		m.Text = strings.TrimSpace(m.Text + "\n\n" + notice.AnswerCut.In(t.owner.Language))
	case strings.TrimSpace(m.Text) == "" && len(m.Files) == 0:
		m.Text, m.Failed = notice.EmptyAnswer.In(t.owner.Language), true
	}
	return t.end("answered", store)
}

// TryModel asks a model for a greeting, and returns its answer or why there is none.
func (r *Runner) TryModel(ctx context.Context, model core.Model) (text string, ok bool) {
	a := r.stream(ctx, &xagentv1.PlanRequest{Model: modelOf(model), Briefing: &xagentv1.Briefing{Audience: core.KindConsole},
		History: []*xagentv1.Message{{Role: core.FromUser, Text: "Say hello in one short sentence."}}}, func(string) {})
	if a.failure != nil {
		return a.failure.GetMessage(), false
	}
	return a.step.GetText(), true
}

func modelOf(m core.Model) *xagentv1.Model {
	return &xagentv1.Model{Id: m.ID, Provider: m.Provider, BaseUrl: m.BaseURL, ApiKey: m.APIKey.Reveal(), Name: m.Name,
		Vision: m.Vision, MaxOutputTokens: int32(m.MaxOutputTokens), ReplayReasoning: m.ReplayReasoning}
}
