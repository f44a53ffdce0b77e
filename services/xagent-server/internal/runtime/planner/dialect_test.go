package planner

import (
	"bytes"
	"testing"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func TestATurnGoesOnWithoutItsProviderState(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		call := model.Call{Name: "db_query", Arguments: `{"sql":"x"}`, Extra: `{"google":{"thought_signature":"c2ln"}}`}
		reply := model.Reply{Reasoning: "hm", Calls: []model.Call{call}}
		fake := model.Start(t, model.Script(reply), model.RequireReasoning(), model.RequireSignatures())
		for name, lose := range map[string]func(*pb.Message){
			"dropped":          func(m *pb.Message) { m.ProviderState = nil },
			"predates summary": func(m *pb.Message) { m.PredatesSummary = true },
		} {
			req := request(format, fake.URL(format))
			req.History = append(req.History, stored(plan(t, req))...)
			lose(req.History[1])
			req.History[1].Calls[0].Arguments = []byte(`{"sql":"[hidden secret]"}`)
			for range 2 {
				step := plan(t, req)
				equal(t, name, runnable(step), `db_query{"sql":"x"}`)
				req.History = append(req.History, stored(step)...)
			}
		}
	})
}

func TestReasoningThatCannotBeReadIsLeftOut(t *testing.T) {
	reply := model.Reply{Reasoning: "hm", Calls: []model.Call{{Name: "db_list"}}}
	req := request(model.Responses, model.Start(t, model.Script(reply)).URL(model.Responses))
	req.History = append(req.History, stored(plan(t, req))...)
	otherAccount := model.Start(t, model.Script(reply))
	req.Model.BaseUrl = otherAccount.URL(model.Responses)
	plan(t, req)
	equal(t, "reasoning", last(otherAccount).Messages[1].Reasoning, "")
}

func TestARefusalThatNamesItsCauseIsMended(t *testing.T) {
	for _, c := range []struct {
		format, cause, refusal string
		limit                  int32
	}{
		{model.OpenAI, `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 99},
		{model.OpenAI, `"call_own"`, "Tool call id was call_own but must be a-z, A-Z, 0-9, with a length of 9.", 0},
		{model.OpenAI, `"messages"`, "This model is only supported in v1/responses and not in v1/chat/completions.", 0},
		{model.Responses, `"include"`, "Encrypted content is not supported with this model.", 0},
		{model.Responses, `"include"`, "Unknown parameter: 'include'.", 0},
		{model.Responses, `"input"`, "The requested operation is unsupported.", 0},
		{model.Anthropic, `"signature"`, "messages.1.content.0: Invalid `signature` in `thinking` block", 0},
		{model.Anthropic, `"max_tokens":32000`, "max_tokens: 32000 > 8192, which is the maximum allowed", 0},
	} {
		fake := model.Start(t, func(r model.Request) model.Reply {
			if len(r.Results()) > 0 && bytes.Contains(r.Body, []byte(c.cause)) {
				return model.Reply{Error: &model.Error{Status: 400, Message: c.refusal}}
			}
			return model.Reply{Reasoning: "hm", Calls: []model.Call{{ID: "call_own", Name: "db_list"}}}
		})
		req := request(c.format, fake.URL(c.format))
		req.Model.MaxOutputTokens = c.limit
		req.History = append(req.History, stored(plan(t, req))...)
		equal(t, c.refusal, try(t, New(), req).failure.GetMessage(), "")
		equal(t, c.refusal, len(fake.Requests()), 3)
	}
}

func TestMendingHasAnEnd(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		const everything = "Use /v1/responses. The requested operation is unsupported. Invalid signature, " +
			"encrypted content, thinking block, reasoning_content, call id, max_completion_tokens, image."
		fake := model.Start(t, model.Script(model.Reply{Error: &model.Error{Status: 400, Message: everything}}))
		req := request(format, fake.URL(format), user("hi"), calling("a"), result("a", "rows"))
		equal(t, "retryable", try(t, New(), req).failure.Retryable, false)
		equal(t, "few requests", len(fake.Requests()) < 10, true)
	})
}

func TestClaudeHasRoomToThink(t *testing.T) {
	fake := model.Start(t, func(r model.Request) model.Reply {
		return model.Reply{Reasoning: "long", Text: "done", TokenLimit: r.MaxTokens < 30000}
	})
	req := request(model.Anthropic, fake.AnthropicURL())
	req.Model.Name = "claude-opus-5"
	equal(t, "cut off", plan(t, req).Truncated, false)
}
