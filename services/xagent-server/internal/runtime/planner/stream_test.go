package planner

import (
	"context"
	"fmt"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func TestTextArrivesBeforeTheAnswerEnds(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		seen := make(chan struct{}, 100)
		reply := model.Reply{
			Text:         "你好, three rows",
			ChunkSize:    4,
			Noise:        true,
			InputTokens:  70,
			OutputTokens: 9,
			AfterChunk:   func(int) { <-seen },
		}
		fake := model.Start(t, model.Script(reply))
		o := &outcome{ctx: t.Context(), onDelta: func() { seen <- struct{}{} }}
		if err := New().Plan(request(format, fake.URL(format)), o); err != nil {
			t.Fatal(err)
		}
		equal(t, "deltas", strings.Join(o.deltas, "|"), "你好, |thre|e ro|ws")
		equal(t, "text", o.step.GetText(), reply.Text)
		equal(t, "input", o.step.GetUsage().GetInputTokens(), 70)
		equal(t, "output", o.step.GetUsage().GetOutputTokens(), 9)
	})
}

func TestUsageInsideAChoice(t *testing.T) {
	fake := model.Start(t, model.Script(model.Reply{Text: "hi", UsageInChoice: true, InputTokens: 5, OutputTokens: 2}))
	equal(t, "input", plan(t, request(model.OpenAI, fake.OpenAIURL())).Usage.InputTokens, 5)
}

func TestParallelCallsStayApart(t *testing.T) {
	calls := []model.Call{
		{Name: "db_query", Arguments: `{"sql": "select 1", "n": 9007199254740993.10}`},
		{Name: "db_query", Arguments: `{"sql":"二","o":{"a":{"b":1}}}`},
		{Name: "db_list", Arguments: `{}`},
	}
	formats(t, func(t *testing.T, format string) {
		for name, r := range map[string]model.Reply{
			"counted":                   {},
			"after other blocks":        {Text: "Looking.", Reasoning: "hm", Noise: true},
			"interleaved":               {Interleave: true},
			"gaps":                      {Indexes: model.IndexesGapped, Interleave: true},
			"no index":                  {Indexes: model.IndexesMissing},
			"index 0":                   {Indexes: model.IndexesZero},
			"repeated ids":              {RepeatCallIDs: true, ChunkSize: 1},
			"repeated ids with index 0": {RepeatCallIDs: true, Indexes: model.IndexesZero, Interleave: true},
			"no ids":                    {NoCallIDs: true, Interleave: true},
			"no ids and no index":       {NoCallIDs: true, Indexes: model.IndexesMissing},
			"reused ids":                {ReuseCallIDs: true},
		} {
			r.Calls = calls
			step := plan(t, request(format, model.Start(t, model.Script(r)).URL(format)))
			var got []model.Call
			for _, c := range step.Calls {
				got = append(got, model.Call{Name: c.ToolId, Arguments: string(c.Arguments), ID: c.Id + c.Invalid})
			}
			equal(t, name, fmt.Sprint(got), fmt.Sprint(calls))
		}
	})
}

func TestBrokenCallsNeverRun(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		for _, c := range []struct {
			tool, arguments string
			limit           bool
			why             string
		}{
			{"db_query", `{"sql":"delete from t wh`, false, "cut off"},
			{"db_query", `{"sql":"delete from t wh`, true, "token limit"},
			{"db_query", `{"sql":"whole"}`, true, "token limit"},
			{"db_list", ``, true, "token limit"},
			{"db_query", `{"a":1}{"a":2}`, false, "one JSON object"},
			{"db_query", `[1]`, false, "one JSON object"},
			{"no.such tool", `{"a":1}`, false, "no tool named"},
			{"db_list", ``, false, ""},
		} {
			reply := model.Use(c.tool, c.arguments)
			reply.TokenLimit = c.limit
			req := request(format, model.Start(t, model.Script(reply)).URL(format))
			step := plan(t, req)
			if got := step.Calls[0].Invalid; !strings.Contains(got, c.why) || (got == "") != (c.why == "") {
				t.Errorf("%v: invalid is %q", c, got)
			}
			equal(t, "arguments", string(step.Calls[0].Arguments), "{}")
			equal(t, "truncated", step.Truncated, c.limit)
			req.History = append(req.History, stored(step)...)
			plan(t, req) // the session goes on
		}
	})
}

func TestAStreamWithoutItsFinishIsAFailure(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		for want, replies := range map[string][]model.Reply{
			"broke off":  {{Drop: true}, {NoFinish: true}},
			"overloaded": {{StreamError: model.Overloaded()}},
			"rate limit": {{StreamError: model.RateLimited(0)}},
		} {
			for _, r := range replies {
				r.Text = "Deleting."
				r.Calls = model.Use("db_query", "{}").Calls
				o := try(t, New(), request(format, model.Start(t, model.Script(r)).URL(format)))
				if !o.failure.GetRetryable() || !strings.Contains(o.failure.GetMessage(), want) {
					t.Errorf("%s: got %v %v", want, o.step, o.failure)
				}
			}
		}
	})
}

func TestTimeLimits(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		stalled := model.Start(t, model.Script(model.Reply{Text: "a", Stall: true}))
		silent := model.Start(t, func(r model.Request) model.Reply { <-r.Context().Done(); return model.Reply{} })
		for _, fake := range []*model.Server{stalled, silent} {
			s := New()
			s.idle = 50 * time.Millisecond
			s.reading = 50 * time.Millisecond
			equal(t, "idle", try(t, s, request(format, fake.URL(format))).failure.GetMessage(), errIdle.Error())
			s.idle, s.reading, s.total = time.Hour, time.Hour, 50*time.Millisecond
			equal(t, "total", try(t, s, request(format, fake.URL(format))).failure.GetMessage(), errTooSlow.Error())
		}
	})
}

func TestStoppingEndsTheRequest(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Reply{Text: "a", Stall: true}))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := New().Plan(request(format, fake.URL(format)), &outcome{ctx: ctx, onDelta: cancel})
		equal(t, "code", status.Code(err), codes.Canceled)
		<-last(fake).Context().Done()
	})
}

func TestLongLinesAndTheSizeLimit(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		long := strings.Repeat("x", 300<<10)
		fake := model.Start(t, model.Script(model.Reply{Text: long, ChunkSize: 1 << 20},
			model.Reply{Text: strings.Repeat(long, 8), ChunkSize: 1 << 20}))
		equal(t, "text", plan(t, request(format, fake.URL(format))).Text, long)
		equal(t, "failure", try(t, New(), request(format, fake.URL(format))).failure.GetMessage(), errTooLong.Error())
	})
}

func TestOddButWholeStreams(t *testing.T) {
	for name, body := range map[string]string{
		"CRLF, no [DONE] and no last blank line": `data:{"choices":[{"delta":{"tool_calls":[{"id":"a",` +
			`"function":{"name":"db_query","arguments":"{\"n\":1}"}}]}}]}` + "\r\n\r\n" +
			`data: {"choices":[{"finish_reason":"stop"}]}`,
		"arguments as an object": `data: {"choices":[{"delta":{"content":[{"type":"thinking"}],` +
			`"tool_calls":[{"function":{"name":"db_query","arguments":{"n":1}}}]},"finish_reason":"tool_calls"}]}` +
			"\n\n",
	} {
		equal(t, name, string(plan(t, request(model.OpenAI, canned(t, 200, body))).Calls[0].Arguments), `{"n":1}`)
	}
}

func TestConnectionsAreUsedAgain(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake, s, reused := model.Start(t, model.Script(model.Say("hi"))), New(), false
		ctx := httptrace.WithClientTrace(t.Context(),
			&httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused = c.Reused }})
		for i := 0; i < 20 && !reused; i++ {
			if err := s.Plan(request(format, fake.URL(format)), &outcome{ctx: ctx}); err != nil {
				t.Fatal(err)
			}
		}
		equal(t, "reused", reused, true)
	})
}

// BenchmarkPlan includes the work of the fake, which runs in the same process.
func BenchmarkPlan(b *testing.B) {
	for _, format := range []string{model.OpenAI, model.Anthropic} {
		b.Run(format, func(b *testing.B) {
			fake := model.Start(b, model.Script(model.Say(strings.Repeat("word ", 40))), model.WithoutRecording())
			req, s := request(format, fake.URL(format)), New()
			for i := range 10 {
				id := fmt.Sprint("call_", i)
				req.History = append(req.History, calling(id), result(id, strings.Repeat("row ", 100)), user("more"))
				req.Tools = append(req.Tools, &pb.Tool{Id: id, InputSchema: req.Tools[0].InputSchema})
			}
			b.ReportAllocs()
			for b.Loop() {
				if o := try(b, s, req); o.step == nil {
					b.Fatal(o.failure)
				}
			}
		})
	}
}
