// Package tool defines typed tools: the schema comes from the Go type of the
// arguments, and arguments are checked before the tool runs. It serves no HTTP,
// so a service's tools and drivers may import it.
package tool

import (
	"context"
	"encoding/json"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/texts"
)

// Spec describes a tool to the host and the model.
type Spec struct {
	ID          string
	Title       string
	Description string
	Effect      protocol.Effect
	// Profile is the Card profile that the tool belongs to, if not the plain tools profile.
	Profile string
	// ChannelWide marks a tool of a connector with several resources that names none, such as a list.
	ChannelWide bool
	// Listing marks a ChannelWide read that lists the channel's resources. It names the array in the result,
	// whose items each have a resource_key. A host joins these arrays from several instances of the connector.
	Listing string
	// Sequential marks a read whose place among other reads matters, so that a host does not run it beside them.
	Sequential bool
	// Plain names the arguments of a Describable tool that never hold a secret.
	// Of a call that could not be described, the host keeps only these.
	Plain []string
	// Traits tell the host's policy what a Describable tool reports, and which tool undoes it.
	Traits protocol.Traits
	// GuardsItself marks a tool that compares the guard and the scope of its call's context by itself,
	// at the moment of the change. The kit then does not describe the call again.
	GuardsItself bool
}

// Tool is a Spec with the code that runs it. Make one with New.
type Tool struct {
	Spec
	input    json.RawMessage
	checker  *Checker
	run      func(context.Context, *Call, json.RawMessage) (any, error)
	describe func(context.Context, *Call, json.RawMessage) (protocol.Description, error)
}

// New makes a tool whose arguments are the struct In, and whose result is the JSON object Out.
//
// A field of In is required unless its json tag has omitempty. The tag jsonschema
// describes it, and the tags enum ("a,b"), min and max narrow it. A json.RawMessage takes
// any JSON, with numbers unrounded. In has no field for resource_key: see Call.Binding.
// An Out of type json.RawMessage is sent as it is, and must be valid JSON in UTF-8.
//
// Run must return soon after its context ends. Of its errors only a *protocol.Error
// reaches the user; any other is logged. New panics on a type that has no schema.
func New[In, Out any](spec Spec, run func(context.Context, *Call, In) (Out, error)) Tool {
	input, err := schemaFor[In]()
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", spec.ID, err))
	}
	checker, err := NewChecker(input)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", spec.ID, err))
	}
	decodeAndRun := func(ctx context.Context, call *Call, args json.RawMessage) (any, error) {
		in, err := decode[In](args)
		if err != nil {
			return nil, err
		}
		return run(ctx, call, in)
	}
	return Tool{Spec: spec, input: input, checker: checker, run: decodeAndRun}
}

// Describable lets the host ask what a call would do, and which secrets it holds (see Call.ArgumentsWith).
// The host asks for every call, whatever policy says of it, so describe is quick and changes nothing.
// If it fails, the call is refused and nobody is asked. When a call arrives with a guard or a scope,
// the kit describes it again, and refuses it with target_changed if that differs.
func Describable[In any](t Tool, describe func(context.Context, *Call, In) (protocol.Description, error)) Tool {
	t.describe = func(ctx context.Context, call *Call, args json.RawMessage) (protocol.Description, error) {
		in, err := decode[In](args)
		if err != nil {
			return protocol.Description{}, err
		}
		call.arguments = args
		return describe(ctx, call, in)
	}
	return t
}

// Declaration returns the tool as a Card lists it.
func (t Tool) Declaration() protocol.Tool {
	return protocol.Tool{
		ID:             t.ID,
		Title:          t.Title,
		Description:    t.Description,
		Profile:        t.Profile,
		InputSchema:    t.input,
		Effect:         t.Effect,
		Describable:    t.describe != nil,
		DescribesInAck: t.describe != nil && t.Effect == protocol.EffectRead,
		PlainArguments: t.Plain,
		Listing:        t.Listing,
		Sequential:     t.Sequential,
		Traits:         t.Traits,
	}
}

// Check reports, as invalid_arguments, why args do not fit the tool.
func (t Tool) Check(args json.RawMessage) error { return t.checker.Check(args) }

// Describe says what a call with checked arguments would do.
func (t Tool) Describe(ctx context.Context, call *Call, args json.RawMessage) (protocol.Description, error) {
	if t.describe == nil {
		return protocol.Description{Summary: t.Title}, nil
	}
	return t.describe(ctx, call, args)
}

// Run runs the tool with checked arguments.
func (t Tool) Run(ctx context.Context, call *Call, args json.RawMessage) (json.RawMessage, error) {
	if err := t.checkTarget(ctx, call, args); err != nil {
		return nil, err
	}
	out, err := t.run(ctx, call, args)
	if err != nil {
		return nil, err
	}
	if raw, ok := out.(json.RawMessage); ok {
		return raw, nil
	}
	return jsonv2.Marshal(out, resultEncoding)
}

// checkTarget refuses a call that is no longer what a person approved or granted.
func (t Tool) checkTarget(ctx context.Context, call *Call, args json.RawMessage) error {
	guard, scope := call.Context.Guard, call.Context.Scope
	if t.describe == nil || t.GuardsItself || (guard == "" && scope == "") {
		return nil
	}
	now, err := t.describe(ctx, call, args)
	if err != nil {
		return err
	}
	moved := guard != "" && now.Guard != guard
	outOfScope := scope != "" && (now.Scope == nil || now.Scope.Key != scope)
	if moved || outOfScope {
		return Errorf(protocol.CodeTargetChanged, "%s", texts.English("invoke.target_changed"))
	}
	return nil
}

// Errorf makes an error that the user and the model may read.
func Errorf(code protocol.Code, format string, args ...any) error {
	return protocol.Errorf(code, format, args...)
}

// Failf is Errorf with the code tool_invoke_failed.
func Failf(format string, args ...any) error {
	return protocol.Errorf(protocol.CodeToolFailed, format, args...)
}

func decode[In any](args json.RawMessage) (in In, err error) {
	if len(args) == 0 {
		return in, nil
	}
	if err := jsonv2.Unmarshal(args, &in, argumentDecoding, jsontext.AllowInvalidUTF8(true)); err != nil {
		return in, unfit(err.Error())
	}
	return in, nil
}
