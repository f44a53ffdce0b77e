package console

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/connection"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// callPoll is how often a page looks at a call that is running.
const callPoll = 500 * time.Millisecond

// toolRun is a tool's form, and the call that it last made.
type toolRun struct {
	tool fleet.Tool
	// connection is the first that has the tool, and others are those to further connectors of its kind.
	connection connection.Connection
	others     []connection.Connection
	call       core.Call
	approval   core.Approval
}

func (t toolRun) path() string { return withQuery(link("tools", t.tool.ID), "call", string(t.call.ID)) }

// resources lists those of all the connections. Each label says which connector it is on.
func (t toolRun) resources(language string) []protocol.ResourceState {
	var all []protocol.ResourceState
	for _, c := range slices.Concat([]connection.Connection{t.connection}, t.others) {
		for _, r := range c.Resources() {
			r.Label = c.Connector.Card.Translate(language, cmp.Or(r.Label, r.Key))
			if c.Connector.Name != "" {
				r.Label += " · " + c.Connector.Name
			}
			all = append(all, r)
		}
	}
	return all
}

func (t toolRun) offersResources() bool {
	return t.tool.TakesResource && len(t.resources("")) > 0
}

// resource is the one to preselect: that of the last call, or in a new form the only one.
func (t toolRun) resource() string {
	all := t.resources("")
	if t.call.Status == "" && len(all) == 1 {
		return all[0].Key
	}
	last, _ := members(t.call.Arguments)
	return cmp.Or(plain(valueOf(last, protocol.ArgResourceKey)), t.call.Resource)
}

func (v *visit) findTool() (toolRun, error) {
	connections, err := v.services.Connections.List(v.ctx, v.user)
	if err != nil {
		return toolRun{}, err
	}
	isWanted := func(tool fleet.Tool) bool { return tool.ID == v.path("tool") }
	connections = slices.DeleteFunc(connections, func(c connection.Connection) bool {
		return !slices.ContainsFunc(c.Connector.Tools, isWanted)
	})
	if len(connections) == 0 {
		return toolRun{}, core.NewError(core.NotFound, "form.tool_not_found")
	}
	// The offered tool also has the argument that picks a connector. An offline connector offers none.
	offered, err := v.services.Calls.Tools(v.ctx, v.user)
	if err != nil {
		return toolRun{}, err
	}
	tools := slices.Concat(offered, connections[0].Connector.Tools)
	tool := tools[slices.IndexFunc(tools, isWanted)]
	return toolRun{tool: tool, connection: connections[0], others: connections[1:]}, nil
}

func showTool(v *visit) (*page, error) {
	t, err := v.findTool()
	if err != nil {
		return nil, err
	}
	if id := v.query("call"); id != "" {
		t.call, err = v.services.Calls.Get(v.ctx, v.user, core.CallID(id))
		if err != nil {
			return nil, err
		}
	}
	t.approval, err = v.approvalOf(t.call)
	if err != nil {
		return nil, err
	}
	v.prepareRefusedForm()
	p := &page{
		title:   t.tool.ID,
		section: "/connections",
		url:     t.path(),
		body:    v.toolPage(t),
		live:    v.outcome(t),
	}
	p.follow(t.call, t.approval)
	return p, nil
}

// approvalOf returns a call's approval, or an empty one if it needed none.
func (v *visit) approvalOf(c core.Call) (core.Approval, error) {
	if c.ApprovalID == "" {
		return core.Approval{}, nil
	}
	return v.services.Approvals.Get(v.ctx, v.user, c.ApprovalID)
}

// follow keeps a page fresh until its call has ended. The end of a running call raises no event, so it is polled.
func (p *page) follow(c core.Call, a core.Approval) {
	p.settled = c.ID == "" || c.Status.Final()
	if !p.settled && a.Status != core.ApprovalPending {
		p.poll = callPoll
	}
}

func runTool(v *visit) (*page, error) {
	t, err := v.findTool()
	if err != nil {
		return nil, err
	}
	if t.offersResources() && v.field(argumentPrefix+protocol.ArgResourceKey) == "" {
		// The Executor would take the only one that is left.
		return nil, core.NewError(core.Invalid, "form.resource_needed")
	}
	arguments, err := encodeArguments(parameters(t.tool.InputSchema), v.text)
	if err != nil {
		return nil, err
	}
	key, err := v.formKey(t, arguments)
	if err != nil {
		return nil, err
	}
	direct := call.Direct{ToolID: t.tool.ID, Arguments: arguments, Source: core.SourceConsole, IdempotencyKey: key}
	t.call, err = v.services.Calls.Run(v.ctx, v.user, direct)
	if key != "" && core.KindOf(err) == core.Conflict {
		t.call, err = v.services.Calls.GetByKey(v.ctx, v.user, key) // the same form, whose upload has a new id
	}
	if err != nil {
		return nil, err
	}
	if _, err := v.services.Calls.Get(v.ctx, v.user, t.call.ID); core.IsNotFound(err) {
		t.call.Arguments = arguments // a call that was refused at once may have no record to redirect to
		if t.tool.Describable {
			t.call.Arguments = redact.Withhold(arguments, t.tool.PlainArguments)
		}
		return &page{title: t.tool.ID, section: "/connections", url: link("tools", t.tool.ID), body: v.toolPage(t)}, nil
	}
	return redirect(t.path() + "#outcome"), nil
}

// formKey is the idempotency key that makes one call of a double click, or of a form that the browser sends again.
// It is stored, and the arguments may hold a password, so it is a keyed hash. A read needs none.
func (v *visit) formKey(t toolRun, arguments []byte) (string, error) {
	nonce := v.field("nonce")
	if nonce == "" || t.tool.Effect == protocol.EffectRead {
		return "", nil
	}
	// An upload gets a new id each time, so its name and content count instead.
	if id := v.field(uploadPrefix + protocol.ArgFileRef); id != "" {
		file, _, err := v.services.Files.Open(v.ctx, v.user, core.FileID(id))
		if err != nil {
			return "", err
		}
		arguments = bytes.ReplaceAll(arguments, quote(id), quote(file.SHA256+file.Name))
	}
	mac := hmac.New(sha256.New, []byte(v.csrf))
	mac.Write(fmt.Appendf(nil, "%q %q %s", nonce, t.tool.ID, arguments))
	return fmt.Sprintf("console-%x", mac.Sum(nil)), nil
}

// prepareRefusedForm edits what a refused form shows again. A file field cannot be filled in, so the file's id
// goes into the field for a stored one. A secret that was asked for again is left out.
func (v *visit) prepareRefusedForm() {
	if id := v.field(uploadPrefix + protocol.ArgFileRef); id != "" {
		v.form.Set(argumentPrefix+protocol.ArgFileRef, id)
	}
	for _, name := range v.form[retypeField] {
		v.form.Del(name)
	}
}

// toolTitle is a tool's id, after its title if it has one.
func (v *visit) toolTitle(t toolRun) string {
	if t.tool.Title == "" {
		return t.tool.ID
	}
	return v.fromCard(t.connection.Connector.Card, t.tool.Title) + " · " + t.tool.ID
}

// argumentControl shows a parameter with its value in the last call. It asks again for a secret that was hidden there.
func (v *visit) argumentControl(t toolRun, p parameter) control {
	last, _ := members(t.call.Arguments)
	c := control{
		name:        argumentPrefix + p.name,
		label:       p.name,
		value:       plain(valueOf(last, p.name)),
		code:        true,
		help:        v.fromCard(t.connection.Connector.Card, p.description),
		placeholder: p.example(),
		required:    p.required,
		mayBeEmpty:  p.takesEmptyText(),
	}
	switch {
	case p.name == protocol.ArgResourceKey && t.offersResources():
		c.value = t.resource()
		c.required = true
		c.help = "" // the schema's says that it may be left out, which the form does not allow
	case c.value == protocol.Hidden || c.value == redact.NotKept || v.askedAgain(c.name):
		c.value = ""
		c.required = true
		c.mayBeEmpty = false
		c.retype = true
		c.warning = v.t("ui.tools.value_not_kept")
	case strings.Contains(v.kept(c.name, c.value), protocol.Hidden):
		c.warning = v.t("ui.tools.secret_not_kept", protocol.Hidden)
	}
	return c
}

// argumentChoices lists the values that a parameter can take, or nothing if it is free.
func (v *visit) argumentChoices(t toolRun, p parameter) []choice {
	var all []choice
	if p.name == protocol.ArgResourceKey && t.tool.TakesResource {
		for _, r := range t.resources(v.language) {
			text := fmt.Sprintf("%s (%s)", r.Label, r.Key)
			if r.Status != protocol.StatusConnected {
				text += " · " + v.word(string(r.Status))
			}
			all = append(all, choice{r.Key, text})
		}
		return all
	}
	for _, o := range p.options {
		all = append(all, choice{plain(o), plain(o)})
	}
	if len(all) > 0 && !p.required {
		all = slices.Insert(all, 0, choice{"", v.t("ui.tools.not_set")})
	}
	return all
}
