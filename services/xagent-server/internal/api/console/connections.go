package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

func connectionRoutes() []route {
	return []route{
		live("/connections", users, showConnections),
		live("/connections/{connection}", users, showConnection),
		post("/connections/{connection}/unbind", users, unbind, showConnection),
		live("/connections/{connection}/login", users, showPendingLogin),
		post("/connections/{connection}/login", users, continueLogin, showPendingLogin),
		post("/connections/{connection}/cancel", users, cancelLogin, nil),
		get("/connect/{connector}", users, showConnect),
		post("/connect/{connector}", users, connect, showConnect),
		get("/connect/{connector}/download", users, downloadForFlow),
	}
}

func (v *visit) connectorName(card *protocol.Card) string {
	return v.fromCard(card, card.Connector.Name)
}

func (v *visit) offering(id string) (app.Offering, error) {
	for _, o := range v.app.Catalog() {
		if o.Card.ID == id {
			return o, nil
		}
	}
	return app.Offering{}, core.Errorf(core.NotFound, "there is no such connector")
}

// fromConnector translates a text that either a connector or the server wrote.
func (v *visit) fromConnector(id, text string) string {
	o, _ := v.offering(id)
	return v.t(v.fromCard(o.Card, text))
}

// aboutConnection reports whether a call's error code points at the connection, and not at the arguments.
func aboutConnection(code string) bool {
	return slices.ContainsFunc([]string{"connect", "auth", "resource", "permission", "unavailable"}, func(word string) bool { return strings.Contains(code, word) })
}

func showConnections(v *visit) (*page, error) {
	mine, err := v.app.Connections(v.ctx, v.user)
	others := slices.DeleteFunc(v.app.Catalog(), func(o app.Offering) bool {
		return slices.ContainsFunc(mine, func(c app.Connection) bool { return c.ConnectorID == o.Card.ID })
	})
	body := v.connectionsPage(mine, others)
	return &page{title: v.t("My connections"), section: "/connections", body: body, live: body}, err
}

// check is one line of the troubleshooting view: how something is, and what to do about it.
type check struct {
	title, tone, text string
	advice            string
	// action names the link to path.
	action, path string
}

// toolView is a tool with what the target and policy say of it.
type toolView struct {
	fleet.Tool
	state protocol.ToolState
	// actions holds the resources by what policy does with a call on them.
	actions map[core.Action][]string
}

func showConnection(v *visit) (*page, error) {
	c, err := v.app.Connection(v.ctx, v.user, v.path("connection"))
	if err != nil {
		return nil, err
	}
	admin, personal, err := v.app.Rules(v.ctx, v.user)
	if err != nil {
		return nil, err
	}
	tools := v.toolViews(c, append(admin, personal...))
	body := v.connectionPage(c, []check{v.checkConnector(c), v.checkLogin(c), v.checkResources(c), v.checkPermission(tools)}, tools)
	return &page{title: v.connectorName(c.Connector.Card), section: "/connections", url: link("connections", c.ID), body: body, live: body}, nil
}

func (v *visit) toolViews(c app.Connection, rules []core.Rule) []toolView {
	var views []toolView
	for _, t := range c.Connector.Tools {
		view := toolView{Tool: t, state: protocol.ToolState{Status: protocol.ToolAvailable}, actions: map[core.Action][]string{}}
		if c.Descriptor != nil {
			if i := slices.IndexFunc(c.Descriptor.Tools, func(s protocol.ToolState) bool { return s.ID == t.RemoteID }); i >= 0 {
				view.state = c.Descriptor.Tools[i]
			}
		}
		if c.Connector.Health == core.Offline || c.Connector.Disabled {
			view.state = protocol.ToolState{Status: protocol.ToolUnavailable}
		}
		resources := []protocol.ResourceState{{}}
		if t.TakesResource && len(c.Resources()) > 0 {
			resources = c.Resources()
		}
		for _, r := range resources {
			action := core.Evaluate(rules, core.Question{User: v.user, Tool: t.ID, Effect: t.Effect, Resource: r.Key}).Action
			view.actions[action] = append(view.actions[action], cmp.Or(r.Label, r.Key))
		}
		views = append(views, view)
	}
	return views
}

func (v *visit) checkConnector(c app.Connection) check {
	k := check{title: v.t("Connector"), tone: bad}
	switch o := c.Connector; {
	case o.Disabled:
		k.text, k.advice = v.t("An admin has disabled it."), v.t("An admin can enable it under Connectors.")
	case o.WrongKey:
		k.text, k.advice = v.t("It refuses the server's API key."), v.t("An admin must enter the right key under Connectors.")
	case o.Health == core.Offline:
		k.text, k.advice = v.t("It does not answer."), v.t("An admin should check that it is running. The server reconnects by itself.")
	case o.Health == core.Degraded:
		k.tone, k.text, k.advice = warn, v.t("It missed its last health check."), v.t("Wait a moment. The server keeps trying.")
	default:
		return check{title: k.title, tone: good, text: v.t("It is online.")}
	}
	if v.user.IsAdmin() {
		k.action, k.path = v.t("Open the connector"), link("connectors", c.ConnectorID)
	}
	return k
}

func (v *visit) checkLogin(c app.Connection) check {
	k, status := check{title: v.t("Login")}, c.Connection.Status()
	switch {
	case status.NeedsLogin():
		k.tone, k.text, k.advice = bad, v.word(string(status)), v.t("Log in again to use this connection.")
		k.action, k.path = v.t("Log in"), link("connect", c.ConnectorID)
	case c.Status() != status:
		k.tone, k.text = neutral, v.t("It cannot be checked until the connector is back.")
		return k
	case status == protocol.StatusConnected:
		k.tone, k.text = good, v.t("You are logged in.")
	case len(c.Held) > 0:
		k.tone, k.text, k.advice = warn, v.t("You are logged in, but replies are held."), v.t("Write anything in that chat, and they go out in order.")
		return k
	default:
		k.tone, k.text = tone(string(status)), v.word(string(status))
		k.advice = v.t("The connector keeps trying. If the cause is gone and this lasts, log in again.")
		k.action, k.path = v.t("Log in"), link("connect", c.ConnectorID)
	}
	if c.Descriptor != nil && c.Descriptor.Connection.Reason != "" {
		k.text += " · " + v.fromCard(c.Connector.Card, c.Descriptor.Connection.Reason)
	}
	return k
}

func (v *visit) checkResources(c app.Connection) check {
	k := check{title: v.t("Resource"), tone: good}
	broken := slices.DeleteFunc(slices.Clone(c.Resources()), func(r protocol.ResourceState) bool { return r.Status == protocol.StatusConnected })
	switch {
	case c.Status() != c.Connection.Status():
		k.tone, k.text = neutral, v.t("It cannot be checked until the connector is back.")
	case !c.Connector.Card.Multiple():
		k.tone, k.text = pick(c.Status() == protocol.StatusConnected, good, neutral), cmp.Or(v.target(c), v.t("This connection has a single target."))
	case len(c.Resources()) == 0:
		k.tone, k.text, k.action, k.path = bad, v.t("No resource is connected."), v.t("Add a resource"), link("connect", c.ConnectorID)
	case len(broken) == 0:
		k.text = v.n(len(c.Resources()), "%d resource is connected.", "%d resources are connected.")
	default:
		r := broken[0]
		k.tone, k.text = pick(len(broken) == len(c.Resources()), bad, warn), cmp.Or(r.Label, r.Key)+" · "+cmp.Or(v.fromCard(c.Connector.Card, r.Reason), v.word(string(r.Status)))
		k.advice = v.t("Log in to it again. If that fails, ask an admin whether it is running and still configured.")
		k.action, k.path = v.t("Log in"), withQuery(link("connect", c.ConnectorID), "resource", r.Key)
	}
	return k
}

func (v *visit) checkPermission(tools []toolView) check {
	var denied, refused []string
	asking := 0
	for _, t := range tools {
		if len(t.actions[core.Deny]) > 0 {
			denied = append(denied, t.ID)
		} else if len(t.actions[core.Ask]) > 0 {
			asking++
		}
		if t.state.Status == protocol.ToolDeniedByTarget {
			refused = append(refused, t.ID)
		}
	}
	k := check{title: v.t("Permission"), tone: warn}
	switch {
	case len(refused) > 0:
		k.text, k.advice = v.t("The target refuses %s.", strings.Join(refused, ", ")), v.t("Ask whoever runs the target to give your account that right.")
	case len(denied) > 0:
		k.text, k.advice = v.t("Policy denies %s.", strings.Join(denied, ", ")), v.t("The tester shows which rule decides. Only an admin can change an admin's rule.")
		k.action, k.path = v.t("See the policy"), withQuery("/policy", "tool", denied[0])+"#tester"
	default:
		k.tone, k.text = good, v.n(asking, "Nothing is denied. %d tool asks first.", "Nothing is denied. %d tools ask first.")
	}
	return k
}

// target says what a connection is bound to.
func (v *visit) target(c app.Connection) string {
	if c.Descriptor == nil {
		return ""
	}
	t := c.Descriptor.Target
	parts := slices.Compact([]string{v.fromCard(c.Connector.Card, t.DisplayName), v.fromCard(c.Connector.Card, t.Label), t.AccountHint})
	// The connector's name is already the heading.
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" || s == v.connectorName(c.Connector.Card) }), " · ")
}

func unbind(v *visit) (*page, error) {
	id := v.path("connection")
	if err := v.app.Disconnect(v.ctx, v.user, id, v.field("resource")); err != nil {
		return nil, err
	}
	_, err := v.app.Connection(v.ctx, v.user, id)
	return done(pick(err == nil, link("connections", id), "/connections"), msg("Disconnected. The connector has erased the credentials.")), nil
}
