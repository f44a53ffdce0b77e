package server_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

// lamp is a connector with one target.
type lamp struct{ switched atomic.Int32 }

const lampID = "device.lamp"

func (l *lamp) Offer() connector.Offer {
	flip := func(context.Context, *tool.Call, struct{}) (struct{}, error) {
		l.switched.Add(1)
		return struct{}{}, nil
	}
	open := func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone}, Run: open}},
		Tools: []tool.Tool{tool.New(tool.Spec{ID: "lamp_switch", Effect: protocol.EffectWrite}, flip)},
	}
}

// addLamp starts and registers a lamp, and logs the admin in to it.
func (r *rig) addLamp(name string) *lamp {
	r.t.Helper()
	l := &lamp{}
	backend := connectortest.Start(r.t, connector.Definition[struct{}]{
		Info:       connector.Info{CardID: lampID, Name: "Lamp", Version: "1"},
		Command:    "lamp",
		ConfigRoot: "lamp",
		New:        func(*connector.Runtime, struct{}) (connector.Service, error) { return l, nil },
	}, "lamp:\n")
	entry := registry.Entry{URL: backend.URL, APIKey: connectortest.APIKey, Name: name}
	added, err := r.Connectors.Add(r.t.Context(), r.Admin, entry)
	r.must(err)
	_, err = r.Connections.Connect(r.t.Context(), r.Admin, added.ID, "", nil)
	r.must(err)
	return l
}

func TestAToolWithoutResourcesTakesTheConnectorsName(t *testing.T) {
	r := newRig(t, nil)
	hall, porch := r.addLamp("Hall"), r.addLamp("Front porch")
	r.allowAll()
	tools, err := r.Calls.Tools(t.Context(), r.Admin)
	r.must(err)
	tools = slices.DeleteFunc(tools, func(t fleet.Tool) bool { return t.ID != "lamp_switch" })
	if len(tools) != 1 || !strings.Contains(string(tools[0].InputSchema), `"enum":["front-porch","hall"]`) {
		t.Fatalf("got %+v", tools)
	}
	wantCall(t, r.call("lamp_switch", "{}", ""), core.CallError, protocol.CodeInvalidArguments)
	wantCall(t, r.call("lamp_switch", `{"resource_key":"front-porch"}`, ""), core.CallOK, "")
	if hall.switched.Load() != 0 || porch.switched.Load() != 1 {
		t.Fatalf("the hall was switched %d times, and the porch %d", hall.switched.Load(), porch.switched.Load())
	}

	rule, err := r.Rules.Add(t.Context(), r.Admin, core.Rule{Connector: "hall", Action: core.Deny, Position: 1}, false)
	if err != nil || rule.Connector != lampID {
		t.Fatalf("got %+v, %v", rule, err)
	}
	wantCall(t, r.call("lamp_switch", `{"resource_key":"hall"}`, ""), core.CallDenied, core.CodeDenied)
	wantCall(t, r.call("lamp_switch", `{"resource_key":"front-porch"}`, ""), core.CallOK, "")
}

func TestAToolIDThatTwoKindsDeclareGoesToNeither(t *testing.T) {
	r := newRig(t, nil)
	waiting := r.call("tally_add", "{}", "")
	_, err := r.Rules.Add(t.Context(), r.Admin, core.Rule{Tool: "tally_add", Action: core.Allow}, false)
	r.must(err)
	r.AddConnector(r.start(t, connector.Info{CardID: "other", Version: "1"}).URL, connectortest.APIKey)

	// What was stored under the bare id still means the first connector's tool.
	_, err = r.Approvals.Decide(t.Context(), r.Admin, waiting.ApprovalID, core.Decision{Approve: true})
	r.must(err)
	connectortest.Eventually(t, "the approved call", func() bool { return r.count.Load() == 1 })
	wantCall(t, r.call("tally_add", "{}", ""), core.CallOK, "")

	_, err = r.Connections.Connect(t.Context(), r.Admin, "other", "open", map[string]string{"resource_key": "right"})
	r.must(err)
	wantCall(t, r.call("tally_add", "{}", ""), core.CallError, protocol.CodeToolNotFound)
	wantCall(t, r.call("resource.tally.tally_add", "{}", ""), core.CallOK, "")
	wantCall(t, r.call("other.tally_add", "{}", ""), core.CallWaiting, "")
}

func TestTheConfigFilesOrderDecidesWhichConnectorIsFirst(t *testing.T) {
	t.Parallel()
	var listed []server.ConnectorConfig
	var backends []*connectortest.Connector
	for _, name := range []string{"Main", "eu", "us"} {
		backend := new(tally).start(t, connector.Info{CardID: tallyID, Version: "1"})
		backends = append(backends, backend)
		listed = append(listed, server.ConnectorConfig{URL: backend.URL, APIKey: connectortest.APIKey, Name: name})
	}
	s := servertest.Start(t, func(c *server.Config) { c.Connectors = listed })
	await := func(want string) {
		t.Helper()
		connectortest.Eventually(t, want, func() bool {
			var got []string
			for _, o := range s.Connections.Catalog() {
				got = append(got, string(o.ID)+" "+o.Card.AuthFlows[0].Resources[0].Key)
			}
			slices.Sort(got)
			return strings.Join(got, ", ") == want
		})
	}
	await("resource.tally left, resource.tally@eu left@eu, resource.tally@us left@us")

	if _, err := s.Connectors.Remove(t.Context(), s.Admin, tallyID); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		entry registry.Entry
		want  error
	}{
		"a removed one": {registry.Entry{URL: backends[0].URL, Name: "main"}, registry.ErrRemoved},
		"a new one":     {registry.Entry{URL: backends[0].URL, Name: "asia"}, registry.ErrOutOfTurn},
		"a known one":   {registry.Entry{URL: backends[1].URL, Name: "EU"}, nil},
	} {
		c.entry.APIKey = connectortest.APIKey
		if err := s.Connectors.RegisterListed(t.Context(), c.entry, nil, false); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	await("resource.tally@eu left@eu, resource.tally@us left@us")
}

func TestASecondEntryWithoutANameDoesNotTakeTheFirstsPlace(t *testing.T) {
	r := newRig(t, nil)
	first := r.probe().URL
	second := r.start(t, connector.Info{CardID: tallyID, Version: "1"}).URL
	entry := registry.Entry{URL: second, APIKey: connectortest.APIKey}
	err := r.Connectors.RegisterListed(t.Context(), entry, []string{first, second}, true)
	if !core.HasCode(err, "connector.already_registered") || r.probe().URL != first {
		t.Fatalf("got %v, and the connector is at %s", err, r.probe().URL)
	}
	r.must(r.Connectors.RegisterListed(t.Context(), entry, []string{second}, true))
	if moved := r.probe().URL; moved != second {
		t.Fatalf("a file that lists only the new address left the connector at %s", moved)
	}
}
