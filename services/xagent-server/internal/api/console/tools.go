package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// callPoll is how often a page looks at a call that is running.
const callPoll = 500 * time.Millisecond

// toolRun is a tool's form, and the call that it last made.
type toolRun struct {
	tool       fleet.Tool
	connection app.Connection
	call       core.Call
	approval   core.Approval
}

func (t toolRun) path() string { return withQuery(link("tools", t.tool.ID), "call", t.call.ID) }

func (v *visit) findTool() (toolRun, error) {
	connections, err := v.app.Connections(v.ctx, v.user)
	for _, c := range connections {
		if i := slices.IndexFunc(c.Connector.Tools, func(t fleet.Tool) bool { return t.ID == v.path("tool") }); i >= 0 {
			return toolRun{tool: c.Connector.Tools[i], connection: c}, nil
		}
	}
	return toolRun{}, cmp.Or(err, core.Errorf(core.NotFound, "none of your connections has this tool"))
}

func showTool(v *visit) (*page, error) {
	t, err := v.findTool()
	if id := v.query("call"); id != "" && err == nil {
		t.call, err = v.app.Call(v.ctx, v.user, id)
	}
	if t.call.ApprovalID != "" && err == nil {
		t.approval, err = v.app.Approval(v.ctx, v.user, t.call.ApprovalID)
	}
	if err != nil {
		return nil, err
	}
	p := &page{title: t.tool.ID, section: "/connections", url: t.path(), body: v.toolPage(t), live: v.outcome(t), settled: t.call.ID == "" || t.call.Status.Final()}
	if !p.settled && t.approval.Status != core.ApprovalPending {
		p.poll = callPoll
	}
	return p, nil
}

func runTool(v *visit) (*page, error) {
	t, err := v.findTool()
	if err != nil {
		return nil, err
	}
	arguments, err := encodeArguments(parameters(t.tool.InputSchema), v.text)
	if err != nil {
		return nil, err
	}
	call := app.DirectCall{ToolID: t.tool.ID, Arguments: arguments, Source: core.SourceConsole}
	if nonce := v.field("nonce"); nonce != "" && t.tool.Effect != protocol.EffectRead {
		// A double click, or a form that the browser sends again, is one call.
		call.IdempotencyKey = fmt.Sprintf("console-%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", nonce, t.tool.ID, arguments)))
	}
	if t.call, err = v.app.CallTool(v.ctx, v.user, call); err != nil {
		return nil, err
	}
	if _, err := v.app.Call(v.ctx, v.user, t.call.ID); core.IsNotFound(err) {
		t.call.Arguments = arguments // a call that was refused at once may have no record to redirect to
		return &page{title: t.tool.ID, section: "/connections", url: link("tools", t.tool.ID), body: v.toolPage(t)}, nil
	}
	return redirect(t.path() + "#outcome"), nil
}

// argumentControl shows a parameter with its value in the last call.
func (v *visit) argumentControl(t toolRun, p parameter) control {
	last, _ := members(t.call.Arguments)
	return control{name: argumentPrefix + p.name, label: p.name, value: plain(valueOf(last, p.name)), code: true,
		help: v.fromCard(t.connection.Connector.Card, p.description), placeholder: p.example(), required: p.required}
}

// argumentChoices lists the values that a parameter can take, or nothing if it is free.
func (v *visit) argumentChoices(t toolRun, p parameter) []choice {
	var all []choice
	if p.name == protocol.ArgResourceKey && t.tool.TakesResource {
		for _, r := range t.connection.Resources() {
			all = append(all, choice{r.Key, fmt.Sprintf("%s (%s)", cmp.Or(r.Label, r.Key), r.Key)})
		}
		return all
	}
	for _, o := range p.options {
		all = append(all, choice{plain(o), plain(o)})
	}
	if len(all) > 0 && !p.required {
		all = slices.Insert(all, 0, choice{"", v.t("Not set")})
	}
	return all
}
