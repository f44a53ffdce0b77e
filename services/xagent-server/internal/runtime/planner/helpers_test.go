package planner

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

// outcome is the stream of one Plan call.
type outcome struct {
	grpc.ServerStream
	ctx     context.Context
	deltas  []string
	step    *pb.Step
	failure *pb.Failure
	onDelta func()
}

func (o *outcome) Context() context.Context { return o.ctx }

func (o *outcome) Send(r *pb.PlanResponse) error {
	if r.GetDelta() != "" {
		o.deltas = append(o.deltas, r.GetDelta())
		if o.onDelta != nil {
			o.onDelta()
		}
	}
	o.step, o.failure = r.GetStep(), r.GetFailure()
	return nil
}

func try(t testing.TB, s *Service, req *pb.PlanRequest) *outcome {
	t.Helper()
	o := &outcome{ctx: t.Context()}
	if err := s.Plan(req, o); err != nil {
		t.Fatal(err)
	}
	return o
}

func plan(t testing.TB, req *pb.PlanRequest) *pb.Step {
	t.Helper()
	o := try(t, New(), req)
	if o.step == nil {
		t.Fatalf("failed: %v", o.failure)
	}
	return o.step
}

func formats(t *testing.T, test func(t *testing.T, format string)) {
	t.Parallel()
	for _, format := range []string{model.OpenAI, model.Responses, model.Anthropic} {
		t.Run(format, func(t *testing.T) { test(t, format) })
	}
}

func request(format, url string, history ...*pb.Message) *pb.PlanRequest {
	if history == nil {
		history = []*pb.Message{user("hello")}
	}
	if format == model.Responses { // its URL tells it apart
		format = model.OpenAI
	}
	return &pb.PlanRequest{
		Model:   &pb.Model{Id: "m1", Provider: format, BaseUrl: url, ApiKey: model.Key, Name: model.Name},
		History: history,
		Tools: []*pb.Tool{
			{
				Id:          "db_query",
				Description: "Reads rows.",
				InputSchema: []byte(`{"type":"object","properties":{"sql":{"type":"string"}}}`),
			},
			{Id: "db_list"},
		},
	}
}

func user(text string) *pb.Message { return &pb.Message{Role: "user", Text: text} }

func calling(ids ...string) *pb.Message {
	m := &pb.Message{Role: "assistant", ModelId: "m1"}
	for _, id := range ids {
		m.Calls = append(m.Calls, &pb.ToolCall{Id: id, ToolId: "db_query", Arguments: []byte(`{"sql":"` + id + `"}`)})
	}
	return m
}

func result(id, text string) *pb.Message { return &pb.Message{Role: "tool", CallId: id, Text: text} }

// stored is what the server keeps of a step, and a result for each of its calls.
func stored(step *pb.Step) []*pb.Message {
	out := []*pb.Message{
		{Role: "assistant", Text: step.Text, Calls: step.Calls, ProviderState: step.ProviderState, ModelId: "m1"},
	}
	for _, c := range step.Calls {
		c.Id = "call_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		out = append(out, result(c.Id, "rows"))
	}
	return out
}

func last(s *model.Server) model.Request { return s.Requests()[len(s.Requests())-1] }

func picture(width int) *pb.Image {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, width, 1)))
	return &pb.Image{MimeType: "image/png", Data: b.Bytes()}
}

// canned answers every request with the same bytes.
func canned(t *testing.T, status int, body string) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(s.Close)
	return s.URL + "/v1"
}

// events writes JSON texts as a stream.
func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// runnable lists the calls of a step that may run.
func runnable(step *pb.Step) string {
	var calls []string
	for _, c := range step.GetCalls() {
		if c.Invalid == "" {
			calls = append(calls, c.ToolId+string(c.Arguments))
		}
	}
	return strings.Join(calls, " ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300v, want %.300v", what, got, want)
	}
}
