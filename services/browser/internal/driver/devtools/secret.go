package devtools

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/runtime"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"golang.org/x/sync/errgroup"
)

// markSecrets empties the password fields among a frame's fields. In doubt, a field is one.
func (f *frame) markSecrets(ctx context.Context, fields []*driver.Node) {
	secret := f.secrets(ctx, fields[:min(len(fields), maxFields)])
	for i, field := range fields {
		if i < len(secret) && !secret[i] {
			continue
		}
		if field.Value != "" {
			field.States = append(field.States, "filled")
		}
		field.Secret = true
		field.Value = ""
		field.Children = nil
	}
}

// secrets asks the page which of the fields are for passwords. It hands over each field, because no script could
// find those in a closed shadow tree.
func (f *frame) secrets(ctx context.Context, fields []*driver.Node) []bool {
	if len(fields) == 0 {
		return nil
	}
	h, err := f.enterToRead(ctx)
	if err != nil {
		return nil
	}
	defer h.release(ctx)
	arguments := slices.Repeat([]*runtime.CallArgument{{}}, len(fields))
	var g errgroup.Group
	g.SetLimit(parallel)
	for i, field := range fields {
		g.Go(func() error {
			object, err := h.resolve(ctx, field.Element.Node)
			arguments[i] = &runtime.CallArgument{ObjectID: object}
			return err
		})
	}
	_ = g.Wait() // a field that was not found is undefined, which the page counts as a password
	answer, err := call(ctx, f.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		ObjectID:            h.helpers,
		FunctionDeclaration: "function (...fields) { return this.secrets(...fields); }",
		Arguments:           arguments,
		ReturnByValue:       new(true),
	})
	if err != nil || answer.Result == nil {
		return nil
	}
	var secret []bool
	if err := jsonv2.Unmarshal(answer.Result.Value, &secret); err != nil {
		return nil
	}
	return secret
}
