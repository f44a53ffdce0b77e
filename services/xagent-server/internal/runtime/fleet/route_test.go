package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// declaring is an entry whose Card has tools without arguments.
func declaring(id core.ConnectorID, toolIDs ...string) entry {
	card := &protocol.Card{ID: id.Kind()}
	for _, toolID := range toolIDs {
		card.Tools = append(card.Tools, protocol.Tool{ID: toolID, InputSchema: []byte(`{"type":"object"}`)})
	}
	record := core.Connector{ID: id, Card: card}
	return entry{record: record, tools: toolsOf(record)}
}

func TestToolIDsDoNotDependOnTheOrderOfRegistration(t *testing.T) {
	entries := []entry{
		declaring("a", "get", "only", "b.x", FileRead),
		declaring("a@eu", "get", "only"),
		declaring("a.b", "x"),
		declaring("b", "get", "x", "a.get"),
	}
	want := map[core.ConnectorID]string{
		"a":    "a.a.get only b.x a.file_read",
		"a@eu": "a.a.get only",
		"a.b":  "a.b.x",
		"b":    "b.get b.b.x a.get",
	}
	for range 50 {
		rand.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		r := roster{entries: slices.Clone(entries)}
		r.nameTools()
		for _, e := range r.entries {
			var ids []string
			for _, tool := range e.tools {
				ids = append(ids, tool.ID)
			}
			if got := strings.Join(ids, " "); got != want[e.record.ID] {
				t.Fatalf("%s has %q, want %q", e.record.ID, got, want[e.record.ID])
			}
		}
	}
}

func TestAnOlderCardSharesItsKindsListingMark(t *testing.T) {
	r := roster{entries: []entry{declaring("db", "list"), declaring("db@eu", "list")}}
	r.entries[0].tools[0].Effect = protocol.EffectRead
	r.entries[1].record.Card.Tools[0].Listing = "resources"
	r.nameTools()
	if older := r.entries[0].tools[0]; older.Listing != "resources" || older.PickedByName {
		t.Fatalf("got %+v", older)
	}
}

// boundTo is a route on which the user has logged in to these resources.
func boundTo(c core.Connector, keys ...string) Route {
	d := &protocol.Descriptor{}
	for _, key := range keys {
		d.Resources = append(d.Resources, protocol.ResourceState{Key: key})
	}
	return Route{Tool: Tool{TakesResource: true}, Connector: &c, Connection: core.Connection{Descriptor: d}}
}

func TestTheResourceKeyPicksTheConnector(t *testing.T) {
	first := core.Connector{ID: "db"}
	eu := core.Connector{ID: "db@eu", Name: "EU", BareKeys: map[string]bool{"hr": true}}
	both := []Route{boundTo(first, "sales"), boundTo(eu, "sales", "hr")}
	unlisted := []Route{boundTo(first), boundTo(eu)}
	clashing := []Route{boundTo(first, "hr"), boundTo(eu, "hr")}
	byName := []Route{
		{Tool: Tool{PickedByName: true}, Connector: &first},
		{Tool: Tool{PickedByName: true}, Connector: &eu},
	}
	for name, c := range map[string]struct {
		routes      []Route
		named, want string
	}{
		"a shared key":              {both, "sales", "db sales"},
		"with the name":             {both, "sales@eu", "db@eu sales@eu"},
		"a key of its own":          {both, "hr", "db@eu hr"},
		"none of several":           {both, "", "invalid_arguments"},
		"none of one":               {[]Route{boundTo(first), boundTo(eu, "sales")}, "", "db@eu sales@eu"},
		"the other's key":           {both[1:], "sales", "resource_not_found"},
		"a second spelling":         {both, "sales@db", "resource_not_found"},
		"also where none is listed": {unlisted[:1], "sales@db", "connection_not_authenticated"},
		"unlisted, bare":            {unlisted, "x", "db x"},
		"unlisted, with the name":   {unlisted, "x@eu", "db@eu x@eu"},
		"a key that both answer to": {clashing, "hr", "invalid_arguments"},
		"a name":                    {byName, "eu", "db@eu "},
		"an id":                     {byName, "db", "db "},
		"no name of several":        {byName, "", "invalid_arguments"},
		"no name of one":            {byName[1:], "", "db@eu "},
		"the other's name":          {byName[:1], "eu", "resource_not_found"},
	} {
		chosen, err := Choose(c.routes, c.named)
		got := string(protocol.CodeOf(err))
		if err == nil {
			got = fmt.Sprintf("%s %s", chosen[0].Connector.ID, chosen[0].Resource)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
