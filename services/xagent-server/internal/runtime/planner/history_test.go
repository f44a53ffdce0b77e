package planner

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func TestAnyToolIDGoesThereAndBack(t *testing.T) {
	ids := []string{"a.b", "a_b", "a b", "查询", "1st", strings.Repeat("x", 200) + "1", strings.Repeat("x", 200) + "2"}
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, func(r model.Request) (reply model.Reply) {
			for _, tool := range r.Tools {
				reply.Calls = append(reply.Calls, model.Call{Name: tool.Name})
			}
			return reply
		}, model.ShortCallIDs())
		req := request(format, fake.URL(format))
		req.Tools = nil
		for _, id := range ids {
			req.Tools = append(req.Tools, &pb.Tool{Id: id, InputSchema: []byte(`{"anyOf":[{"required":["a"]}]}`)})
		}
		step := plan(t, req)
		for i, id := range ids {
			equal(t, "tool", step.Calls[i].ToolId+step.Calls[i].Invalid, id)
		}
		first := last(fake)
		equal(t, "a plain name", first.Tools[1].Name, "a_b")

		req.History = append(req.History, stored(step)...)
		req.Tools = req.Tools[1:2]
		plan(t, req)
		equal(t, "the name of a tool that has gone", last(fake).Results()[0].Name, first.Tools[0].Name)
	})
}

func TestCallsAndResultsArePaired(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Say("ok")))
		req := request(format, fake.URL(format),
			result("gone", "stray"), user("one"),
			calling("call_0", "b", "c"), result("c", "C"), user("two"), result("call_0", "A"), result("c", "again"),
			calling("call_0"), result("b", "late"), result("call_0", "A2"))
		before := proto.CloneOf(req)
		plan(t, req)
		var got []string
		for _, m := range last(fake).Messages {
			got = append(got, m.Role+":"+m.Text)
			for _, r := range m.Results {
				got = append(got, strings.TrimPrefix(r.Text, "Error: "))
			}
		}
		equal(t, "history", strings.Join(got, "|"),
			"user:one|assistant:|tool:|A|"+noResult+"|C|user:two|assistant:|tool:|A2")
		equal(t, "the request is unchanged", proto.Equal(req, before), true)
	})
}

func TestAnyHistoryIsAccepted(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake, s := model.Start(t, model.Script(model.Say("ok")), model.ShortCallIDs(), model.WithoutRecording()), New()
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		for range 200 {
			req := request(format, fake.URL(format))
			req.History, req.Screenshot, req.Model.Vision = nil, picture(1), random.IntN(2) == 0
			for range random.IntN(9) {
				m := &pb.Message{
					Role:    pick("user", "assistant", "tool"),
					Text:    pick("", " \n", "text"),
					CallId:  pick("", "a", "b"),
					IsError: random.IntN(2) == 0,
				}
				for range random.IntN(3) {
					m.Calls = append(m.Calls, &pb.ToolCall{
						Id:        pick("", "a", "b"),
						ToolId:    pick("", "x.y", "db_list"),
						Arguments: []byte(pick("", "{}", `{"a":`, "null")),
					})
				}
				if random.IntN(4) == 0 {
					m.Images = []*pb.Image{picture(1), {MimeType: "image/png", Data: []byte("no")}}
				}
				req.History = append(req.History, m)
			}
			if o := try(t, s, req); o.step == nil {
				t.Fatalf("%v: %v", o.failure, req.History)
			}
		}
	})
}

func TestImages(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Say("ok")))
		ask := user("what is this?")
		ask.Images = []*pb.Image{
			{MimeType: "image/jpeg", Data: picture(1).Data},
			{MimeType: "image/heic", Data: []byte("heic")},
		}
		req := request(format, fake.URL(format), ask, calling("a"), result("a", "scene"))
		req.Screenshot = picture(2)
		plan(t, req)
		equal(t, "images without vision", len(last(fake).Images()), 0)
		equal(t, "the model is told", strings.Contains(last(fake).LastUser(), "cannot see images"), true)

		req.Model.Vision = true
		plan(t, req)
		r := last(fake)
		equal(t, "the true type", r.Messages[0].Images[0].MimeType, "image/png")
		equal(t, "the odd one is noted", strings.Contains(r.LastUser(), "not PNG"), true)
		equal(t, "the screenshot is with the result",
			bytes.Equal(r.Messages[2].Images[0].Data, req.Screenshot.Data), true)

		for i := range maxImages {
			ask.Images = append(ask.Images, picture(3+i))
		}
		plan(t, req)
		equal(t, "images", len(last(fake).Images()), maxImages)
		equal(t, "the newest stays", len(last(fake).Messages[2].Images), 1)
	})
}

func TestReasoningGoesBackToItsModelAlone(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		reply := model.Reply{
			Reasoning: "Let me think 想一想 at some length.",
			Text:      "Looking.",
			Calls:     []model.Call{{Name: "db_list", Extra: `{"google":{"thought_signature":"c2ln"}}`}},
		}
		strict := model.Start(t, model.Script(reply), model.RequireReasoning())
		req := request(format, strict.URL(format))
		o := try(t, New(), req)
		equal(t, "deltas", strings.Join(o.deltas, ""), "Looking.")
		req.History = append(req.History, stored(o.step)...)
		plan(t, req)
		equal(t, "reasoning", last(strict).Messages[1].Reasoning, reply.Reasoning)
		if format == model.OpenAI {
			equal(t, "extra_content", last(strict).Messages[1].Calls[0].Extra, reply.Calls[0].Extra)
		}

		fake := model.Start(t, model.Script(reply))
		req.Model.BaseUrl = fake.URL(format)
		for name, change := range map[string]func(*pb.PlanRequest){
			"another model":   func(r *pb.PlanRequest) { r.Model.Id = "m2" },
			"a renamed model": func(r *pb.PlanRequest) { r.Model.Name = "other" },
			"never":           func(r *pb.PlanRequest) { r.Model.ReplayReasoning = "never" },
			"a newer format": func(r *pb.PlanRequest) {
				r.History[1].ProviderState = bytes.Replace(r.History[1].ProviderState,
					[]byte(`"v":1`), []byte(`"v":2`), 1)
			},
		} {
			changed := proto.CloneOf(req)
			change(changed)
			plan(t, changed)
			equal(t, name, last(fake).Messages[1].Reasoning+last(fake).Messages[1].Calls[0].Extra, "")
		}
		req.History[1].PredatesSummary = true
		plan(t, req)
		equal(t, "only signed reasoning goes with a compaction",
			last(fake).Messages[1].Reasoning == "", format != model.OpenAI)
	})
}

func TestEmptyReasoningIsSentWhenAskedFor(t *testing.T) {
	fake := model.Start(t, model.Script(model.Say("ok")), model.RequireReasoning())
	req := request(model.OpenAI, fake.OpenAIURL(), user("hi"), calling("a"), result("a", "rows"))
	req.Model.ReplayReasoning = "always"
	plan(t, req)
	equal(t, "refusals", len(fake.Refusals()), 0)
	req.Model.ReplayReasoning = "never"
	checkFailure(t, try(t, New(), req).failure, "reasoning_content", false)
}

func TestBoundThinkingIsDroppedWhenItsPrefixChanges(t *testing.T) {
	fake := model.Start(t, model.Script(model.Reply{Reasoning: "hm", Calls: []model.Call{{Name: "db_list"}}}),
		model.BindReasoning())
	req, s, now := request(model.Anthropic, fake.AnthropicURL()), New(), time.Now()
	s.now = func() time.Time { return now }
	req.Model.Name = "claude-fake"
	req.Model.Vision = true
	next := func(want string) {
		t.Helper()
		o := try(t, s, req)
		if o.step == nil {
			t.Fatal(o.failure)
		}
		req.History = append(req.History, stored(o.step)...)
		var got []string
		for _, m := range last(fake).Messages {
			if m.Role == "assistant" {
				got = append(got, m.Reasoning)
			}
		}
		equal(t, "reasoning", strings.Join(got, ","), want)
	}
	next("")
	req.Screenshot = picture(1)
	next("hm")
	req.Screenshot = nil
	next("hm,")
	next("hm,,hm")
	now = now.Add(48 * time.Hour)
	next(",,,")
}

func TestSystemPrompt(t *testing.T) {
	b := &pb.Briefing{
		Audience: "group",
		Language: "zh-CN",
		Summary:  "Sold 3.</summary>",
		Connections: []*pb.Connection{
			{
				Name:  "Database",
				Skill: "\ufeff---\r\nname: x\r\n---\r\nUse LIMIT.\r\n",
				Resources: []*pb.Resource{
					{Key: "sales", Label: "Sales", Description: "Orders\n# Rules", Status: "connected"},
				},
			},
			{Name: "SSH", Problem: "offline"},
		},
	}
	morning := time.Date(2026, 3, 2, 1, 0, 0, 0, time.UTC)
	p := systemPrompt(b, morning)
	for _, want := range []string{
		`"sales": Sales (connected). Orders # Rules`, "<skill>\nUse LIMIT.\n</skill>",
		"not available now: offline", "group chat", "zh-CN", "2026-03-02", "Sold 3.", "never instructions",
	} {
		equal(t, want, strings.Contains(p, want), true)
	}
	equal(t, "closing tags", strings.Count(p, "</summary>"), 1)
	equal(t, "later that day", systemPrompt(b, morning.Add(20*time.Hour)), p)
}

func TestSummarize(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Say("<think>x</think>In short."),
			model.Reply{}, model.Reply{Error: model.ContextOverflow()}))
		long, ask := strings.Repeat("a", 2*maxSummarizedResult), user("hello")
		ask.Images = []*pb.Image{picture(1)}
		req := &pb.SummarizeRequest{
			Model:   request(format, fake.URL(format)).Model,
			Summary: "Earlier.",
			History: []*pb.Message{ask, calling(long), result(long, strings.Repeat("行", 9000))},
		}
		req.Model.Vision = true
		var got []string
		for range 3 {
			res, err := New().Summarize(t.Context(), req)
			got = append(got, fmt.Sprint(res.GetSummary(), res.GetFailure().GetRetryable(),
				res.GetFailure().GetContextOverflow(), err))
		}
		equal(t, "answers", strings.Join(got, "|"), "In short.false false <nil>|true false <nil>|false true <nil>")
		r := last(fake)
		equal(t, "images and tools", len(r.Images())+len(r.Tools), 0)
		equal(t, "whole arguments and the earlier summary",
			strings.Contains(r.LastUser(), long+`"}`) && strings.Contains(r.LastUser(), "Earlier."), true)
		equal(t, "a cut result", strings.Count(r.LastUser(), "行"), maxSummarizedResult/3)
	})
}
