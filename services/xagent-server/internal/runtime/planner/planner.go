// Package planner asks a model what to do next. It is the only package that speaks to model APIs.
// It keeps no state, calls no tool and never retries, and imports nothing else of the server.
//
// The SDKs carry the requests and decode the event streams. The bodies are types of this package:
// compatible services send fields that the SDKs' types drop, and omit some that those read as zero.
package planner

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

// Service implements the Planner of planner.proto. Whatever goes wrong with a model is
// answered as a Failure; a gRPC error means only that the caller has gone.
type Service struct {
	pb.UnimplementedPlannerServer
	client               *http.Client
	idle, reading, total time.Duration
	now                  func() time.Time
}

// New returns a Planner. It opens no connection until it is asked something.
func New() *Service {
	return &Service{client: newHTTPClient(), idle: 3 * time.Minute, reading: 10 * time.Minute, total: 20 * time.Minute, now: time.Now}
}

// question is one request to a model, before it takes a provider's shape.
type question struct {
	model   *pb.Model
	system  string
	history []entry
	tools   []function
}

// Plan makes one attempt.
func (s *Service) Plan(req *pb.PlanRequest, out grpc.ServerStreamingServer[pb.PlanResponse]) error {
	ctx := out.Context()
	q := question{
		model:   req.GetModel(),
		system:  systemPrompt(req.GetBriefing(), s.now()),
		history: prepare(req),
		tools:   functions(req.GetTools()),
	}
	step, failed := s.ask(ctx, q, func(text string) {
		// Send fails only when the stream is over, which also ends ctx.
		_ = out.Send(&pb.PlanResponse{Event: &pb.PlanResponse_Delta{Delta: text}})
	})
	switch {
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case failed != nil:
		return out.Send(&pb.PlanResponse{Event: &pb.PlanResponse_Failure{Failure: failed}})
	}
	return out.Send(&pb.PlanResponse{Event: &pb.PlanResponse_Step{Step: step}})
}

// Summarize condenses whole exchanges. They go to the model as one text, with no tools on offer.
func (s *Service) Summarize(ctx context.Context, req *pb.SummarizeRequest) (*pb.SummarizeResponse, error) {
	q := question{model: req.GetModel(), system: summaryPrompt, history: []entry{{role: roleUser, text: transcript(req)}}}
	step, failed := s.ask(ctx, q, func(string) {})
	switch {
	case ctx.Err() != nil:
		return nil, status.FromContextError(ctx.Err()).Err()
	case failed != nil:
		return &pb.SummarizeResponse{Failure: failed}, nil
	case step.Text == "":
		return &pb.SummarizeResponse{Usage: step.Usage, Failure: &pb.Failure{Message: "The model wrote no summary.", Retryable: !step.Truncated}}, nil
	}
	return &pb.SummarizeResponse{Summary: step.Text, Usage: step.Usage}, nil
}

func (s *Service) ask(ctx context.Context, q question, delta func(string)) (*pb.Step, *pb.Failure) {
	a := &answer{text: textFilter{emit: delta}}
	err := s.stream(ctx, q, a)
	var step *pb.Step
	if err == nil {
		step, err = a.step(q)
	}
	if err != nil {
		return nil, explain(err, q.model)
	}
	return step, nil
}

func (s *Service) stream(ctx context.Context, q question, a *answer) error {
	provider := providerOf(q.model)
	if provider != providerOpenAI && provider != providerAnthropic {
		return permanent("The model's provider must be openai or anthropic.")
	}
	if tidy(q.model.GetName()) == "" {
		return permanent("The model has no name.")
	}
	to, err := parseEndpoint(provider, q.model.GetBaseUrl(), q.model.GetApiKey())
	if err != nil {
		return err
	}
	x := s.begin(ctx, to)
	defer x.end()
	if provider == providerAnthropic {
		return x.cause(askAnthropic(x, to, q, a))
	}
	err = askOpenAI(x, to, q, a)
	if to.bare && errors.Is(err, errNoSuchURL) {
		// Most services keep the API under /v1, and people often paste only the host.
		to.base.Path = "/v1/"
		err = askOpenAI(x, to, q, a)
	}
	return x.cause(err)
}

const (
	providerOpenAI    = "openai"
	providerAnthropic = "anthropic"
)

func providerOf(m *pb.Model) string { return strings.ToLower(tidy(m.GetProvider())) }

// tidy drops what comes along when a value is pasted.
func tidy(s string) string { return strings.Trim(s, " \t\r\n\"'\ufeff\u00a0\u200b\u3000") }
