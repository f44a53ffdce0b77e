package planner

import (
	"bytes"
	"fmt"
	"slices"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const (
	// Text, reasoning and arguments of one answer. A Step thus fits gRPC's default limit of 4 MiB.
	maxAnswerBytes = 2 << 20
	maxCalls       = 128
)

type finish int

const (
	finishNone finish = iota
	finishClean
	finishLimit
	finishFiltered
)

// answer gathers what a stream brings.
type answer struct {
	text   textFilter
	calls  []*draft
	state  providerState
	finish finish
	size   int

	inputTokens, outputTokens int64
}

// draft is a call whose fragments are still arriving.
type draft struct {
	id, name  string
	index     *int
	arguments []byte
}

// grow counts n more bytes against the limits.
func (a *answer) grow(n int) error {
	if a.size += n; a.size > maxAnswerBytes || len(a.calls) > maxCalls {
		return errTooLong
	}
	return nil
}

func (a *answer) step(q question) (*pb.Step, error) {
	if a.finish == finishNone {
		return nil, errCutOff
	}
	if a.finish == finishFiltered {
		return nil, permanent("The model declined to answer, or its provider's content filter stopped it.")
	}
	step := &pb.Step{Truncated: a.finish == finishLimit, Usage: &pb.Usage{InputTokens: a.inputTokens, OutputTokens: a.outputTokens}}
	step.Text, a.state.Inline = a.text.close(step.Truncated)
	step.ProviderState = a.state.encode(q.model)
	for _, d := range a.calls {
		step.Calls = append(step.Calls, d.call(q.tools, step.Truncated))
	}
	return step, nil
}

func (d *draft) call(tools []function, truncated bool) *pb.ToolCall {
	c := &pb.ToolCall{ToolId: clip(d.name, 256), Arguments: []byte(`{}`)}
	// A Skill names tools by their ids, so a model may too.
	i := slices.IndexFunc(tools, func(f function) bool { return f.name == d.name || f.id == d.name })
	if i >= 0 {
		c.ToolId = tools[i].id
	}
	arguments, ok := parseArguments(d.arguments)
	switch {
	case truncated:
		c.Invalid = "Your answer was cut off by the token limit, so this call did not run. Make fewer calls at once, or use shorter arguments."
	case i < 0:
		c.Invalid = fmt.Sprintf("There is no tool named %q, so nothing ran. Use one of the tools on offer.", c.ToolId)
	case !ok && len(bytes.TrimSpace(d.arguments)) > 0:
		c.Invalid = "The arguments were cut off or are not one JSON object, so this call did not run. Make it again with complete arguments."
	default:
		c.Arguments = arguments
	}
	return c
}
