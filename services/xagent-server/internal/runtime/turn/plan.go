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
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errStopped = errors.New("the turn was stopped")

// plan asks the model for the next step, and commits that or the reason why there is none.
func (t *turn) plan() error {
	model, err := t.Store.DefaultModel(t.ctx)
	if core.IsNotFound(err) {
		return t.fail("no_model", "turn.no_model")
	} else if err != nil {
		return err
	}
	ctx, cancel := t.Store.UntilStopped(t.ctx, t.session.ID, errStopped)
	defer cancel()
	limited, cancelLimit := context.WithTimeout(ctx, maxStepTime)
	defer cancelLimit()
	rest := t.chat.work(protocol.ChatActivity{Status: protocol.ActivityThinking})
	answer, err := t.ask(limited, model)
	rest()
	switch {
	case errors.Is(context.Cause(ctx), errStopped):
		return t.stopAfter(answer)
	case answer.timedOut, err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		return t.fail("model_failed", "turn.model_failed", texts.In(t.owner.Language, "planner.too_slow"))
	case err != nil:
		return err
	case answer.failure != nil:
		return t.fail("model_failed", "turn.model_failed", core.Clip(answer.failure.GetMessage(), 1000))
	}
	return t.take(model, answer)
}

// attempt is the end of one Planner request.
type attempt struct {
	messageID core.MessageID
	// shown is the text that was streamed, under messageID.
	shown   string
	step    *xagentv1.Step
	failure *xagentv1.Failure
	// unreached means that the Planner itself failed, not the model, and timedOut that the caller's time ran out.
	unreached, timedOut bool
}

// ask tries the Planner until it has a step, or a failure that another try would not mend.
// With an error it returns the last attempt too.
func (t *turn) ask(ctx context.Context, model core.Model) (attempt, error) {
	w, stopWaiting := t.beginWait(ctx)
	defer stopWaiting()
	budget := model.ContextTokens
	req, err := t.request(ctx, model, budget)
	if err != nil {
		return attempt{}, err
	}
	for tries := 1; ; tries++ {
		req.Screenshot = t.screenshot
		t.screenshot = nil
		a := t.try(ctx, req, w)
		if a.failure == nil {
			return a, nil
		}
		pause, again := nextAttempt(a, tries, time.Since(w.began))
		if !again || a.timedOut || ctx.Err() != nil {
			return a, ctx.Err()
		}
		if a.failure.GetContextOverflow() {
			budget = smallerBudget(budget, req, a.failure)
		}
		w.pause(ctx, a.failure.GetMessage(), pause)
		next, err := t.request(ctx, model, budget)
		if err != nil {
			return a, err
		}
		if a.failure.GetTokensRead() > 0 && textTokens(next) >= textTokens(req) {
			return a, nil // nothing is left to compact, and such a server is slow to read it all again
		}
		req = next
	}
}

// try makes one attempt, and streams its text to the user.
func (t *turn) try(ctx context.Context, req *xagentv1.PlanRequest, w *wait) attempt {
	p := &preview{turn: t, messageID: core.NewMessageID()}
	stop := p.start()
	a := t.stream(ctx, req, func(text string) {
		w.heard()
		p.add(text)
	})
	stop()
	a.messageID = p.messageID
	a.shown = p.soFar()
	return a
}

func (r *Runner) stream(ctx context.Context, req *xagentv1.PlanRequest, onDelta func(string)) attempt {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := r.Planner.Plan(ctx, req)
	for err == nil {
		var e *xagentv1.PlanResponse
		e, err = events.Recv()
		if e.GetStep() != nil || e.GetFailure() != nil {
			return attempt{step: e.GetStep(), failure: e.GetFailure()}
		}
		if e.GetDelta() != "" {
			onDelta(e.GetDelta())
		}
	}
	code := status.Code(err)
	return attempt{unreached: true, timedOut: code == codes.DeadlineExceeded, failure: &xagentv1.Failure{
		Message:         texts.In(req.GetBriefing().GetLanguage(), "planner.no_answer", code),
		Retryable:       code != codes.Unauthenticated,
		ContextOverflow: code == codes.ResourceExhausted,
	}}
}

// stopAfter ends a turn that was stopped while the model wrote. What the user has read of the answer stays.
func (t *turn) stopAfter(a attempt) error {
	text := strings.TrimSpace(a.shown)
	if text != "" {
		err := t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
			return t.reply(ctx, tx, s, core.Message{ID: a.messageID, Text: text})
		})
		if err != nil {
			return err
		}
	}
	return t.fail("stopped", "turn.stopped")
}

// take commits a step: calls to run, or the final answer with the files that were attached to it.
func (t *turn) take(model core.Model, a attempt) error {
	step := a.step
	m := core.Message{ID: a.messageID, Text: step.GetText(), Detail: core.Detail{ModelID: model.ID, ProviderState: step.GetProviderState()}}
	m.Calls = t.plannedCalls(step.GetCalls())
	store := func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		return errors.Join(t.reply(ctx, tx, s, m), tx.AddUsage(ctx, s.Ref(), model.Name, step.GetUsage().GetInputTokens(), step.GetUsage().GetOutputTokens()))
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
	case step.GetTruncated() && m.Text == "" && len(m.Files) == 0:
		m.Text, m.Failed = texts.In(t.owner.Language, "planner.out_of_tokens"), true
	case step.GetTruncated():
		m.Text = strings.TrimSpace(m.Text + "\n\n" + texts.In(t.owner.Language, "turn.answer_cut"))
	case strings.TrimSpace(m.Text) == "" && len(m.Files) == 0:
		m.Text, m.Failed = texts.In(t.owner.Language, "turn.empty_answer"), true
	}
	return t.end("answered", store)
}

func modelOf(m core.Model) *xagentv1.Model {
	return &xagentv1.Model{Id: string(m.ID), Provider: m.Provider, BaseUrl: m.BaseURL, ApiKey: m.APIKey.Reveal(), Name: m.Name,
		Vision: m.Vision, MaxOutputTokens: int32(m.MaxOutputTokens), ReplayReasoning: m.ReplayReasoning}
}
