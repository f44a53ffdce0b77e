package devtools

import (
	"context"
	_ "embed"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

//go:embed page.js
var pageScript string

//go:embed fields.js
var fieldsScript string

var makeHelpers = "function () {\n" + pageScript + fieldsScript + "\nreturn {...helpers(), ...fieldHelpers()}; }"

var errUnsupported = core.Fail("element.unsupported")

// objectGroup holds the handles of one action, so that they can be released together.
const objectGroup = "xagent"

// handle is the functions of page.js in one frame, and optionally a node that they work on.
// They run in an isolated world, which the page's own scripts can neither see nor alter.
type handle struct {
	frame   *frame
	world   runtime.ExecutionContextID
	group   string
	helpers runtime.RemoteObjectID
	node    runtime.RemoteObjectID
	// loose lets the node be out of the document.
	loose bool
}

// enter makes a handle on a node of the frame, or on the frame alone if node is 0.
func (f *frame) enter(ctx context.Context, node int64) (*handle, error) {
	h, err := f.newHandle(ctx, objectGroup)
	if err != nil || node == 0 {
		return h, err
	}
	h.node, err = h.resolve(ctx, node)
	return h, err
}

// enterToRead makes a handle in a group of its own, since the frames of one session are read at the same time.
func (f *frame) enterToRead(ctx context.Context) (*handle, error) {
	return f.newHandle(ctx, objectGroup+"."+f.ID)
}

func (f *frame) newHandle(ctx context.Context, group string) (*handle, error) {
	world, err := call(ctx, f.session, page.CreateIsolatedWorld,
		page.CreateIsolatedWorldParams{FrameID: cdp.FrameID(f.ID), WorldName: objectGroup})
	if err != nil {
		return nil, err
	}
	made, err := call(ctx, f.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: makeHelpers,
		ExecutionContextID:  world.ExecutionContextID,
		ObjectGroup:         group,
	})
	if err != nil {
		return nil, err
	}
	if made.ExceptionDetails != nil || made.Result == nil {
		return nil, CommandError("the page script did not start")
	}
	return &handle{frame: f, world: world.ExecutionContextID, group: group, helpers: made.Result.ObjectID}, nil
}

func (h *handle) resolve(ctx context.Context, node int64) (runtime.RemoteObjectID, error) {
	found, err := call(ctx, h.frame.session, dom.ResolveNode, dom.ResolveNodeParams{
		BackendNodeID:      cdp.BackendNodeID(node),
		ExecutionContextID: h.world,
		ObjectGroup:        h.group,
	})
	if refused(err) {
		return "", errStale
	}
	if err != nil {
		return "", err
	}
	if found.Object == nil || found.Object.ObjectID == "" {
		return "", errStale
	}
	return found.Object.ObjectID, nil
}

// release lets the page free what the handles of this one's group hold.
func (h *handle) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, quietLimit)
	defer cancel()
	_ = do(ctx, h.frame.session, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: h.group})
}

// locate makes a handle on an element, if its document is still the frame's. With only a Tab it takes the main frame.
func (t *tab) locate(ctx context.Context, el driver.Element) (*handle, error) {
	frames, err := t.frames(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(frames, func(f *frame) bool { return el.Frame == "" || f.ID == el.Frame })
	if i < 0 || (el.Document != "" && frames[i].Document != el.Document) {
		return nil, errStale
	}
	h, err := frames[i].enter(ctx, el.Node)
	if refused(err) {
		err = errStale
	}
	return h, err
}

// outcome is what the functions of page.js return.
type outcome struct {
	Stale bool `json:"stale"`
	// Problem is for the user to read.
	Problem string `json:"problem"`
	OK      bool   `json:"ok"`
	// Mangled says that an editor holds something else than what was typed.
	Mangled bool    `json:"mangled"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
}

// run calls a function of page.js with the handle's node and args.
func (h *handle) run(ctx context.Context, name string, args ...any) (outcome, error) {
	// They go as one list, because an argument that is an empty string would be left out.
	list, err := jsonv2.Marshal(append([]any{name}, args...), Lenient)
	if err != nil {
		return outcome{}, err
	}
	function := "function (node, [name, ...args]) { " +
		"return node && !node.isConnected ? {stale: true} : this[name](node, ...args); }"
	if h.loose {
		function = "function (node, [name, ...args]) { return this[name](node, ...args); }"
	}
	answer, err := call(ctx, h.frame.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		ObjectID:            h.helpers,
		FunctionDeclaration: function,
		Arguments:           []*runtime.CallArgument{{ObjectID: h.node}, {Value: list}},
		ReturnByValue:       new(true),
		AwaitPromise:        new(true),
	})
	if refused(err) {
		return outcome{}, errStale
	}
	if err != nil {
		return outcome{}, err
	}
	if answer.ExceptionDetails != nil || answer.Result == nil {
		return outcome{}, errUnsupported
	}
	var out outcome
	if err := jsonv2.Unmarshal(answer.Result.Value, &out, Lenient); err != nil {
		return outcome{}, errUnsupported
	}
	if out.Stale {
		return out, errStale
	}
	if out.Problem != "" {
		return out, tool.Failf("%s", core.Clip(core.Flatten(out.Problem), 2000))
	}
	return out, nil
}

// clickables finds the nodes that look clickable though they have no role.
func (f *frame) clickables(ctx context.Context) map[int64]bool {
	h, err := f.enterToRead(ctx)
	if err != nil {
		return nil
	}
	defer h.release(ctx)
	answer, err := call(ctx, f.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		ObjectID:             h.helpers,
		FunctionDeclaration:  "function () { return this.clickables(); }",
		SerializationOptions: &runtime.SerializationOptions{Serialization: "deep", MaxDepth: new(int64(1))},
	})
	if err != nil || answer.Result == nil || answer.Result.DeepSerializedValue == nil {
		return nil
	}
	var nodes []struct {
		Value struct {
			ID int64 `json:"backendNodeId"`
		} `json:"value"`
	}
	if err := jsonv2.Unmarshal(answer.Result.DeepSerializedValue.Value, &nodes, Lenient); err != nil {
		return nil
	}
	found := map[int64]bool{}
	for _, n := range nodes {
		found[n.Value.ID] = true
	}
	return found
}
