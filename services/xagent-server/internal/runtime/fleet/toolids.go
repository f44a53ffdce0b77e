package fleet

import (
	"maps"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Ids that no connector's tool can take, because the server has tools of these names.
const (
	FileRead   = "file_read"
	FileAttach = "file_attach"
	SkillRead  = "skill_read"
	CallResult = "call_result"
)

var reservedIDs = []string{FileRead, FileAttach, SkillRead, CallResult}

// declaration is a tool as one kind of connector declares it.
type declaration struct{ kind, id string }

// census is what the connectors of a roster declare, taken together.
type census struct {
	// declarers has, by declared id, the kinds that declare it, the oldest first.
	declarers  map[string][]string
	sizeOfKind map[string]int
	// listings lets a connector whose Card is too old to mark a listing share the mark of another of its kind.
	listings map[declaration]string
	shownIDs map[declaration]string
}

func takeCensus(entries []entry) census {
	c := census{declarers: map[string][]string{}, sizeOfKind: map[string]int{}, listings: map[declaration]string{}}
	for _, e := range entries {
		kind := e.record.ID.Kind()
		c.sizeOfKind[kind]++
		for _, t := range e.record.Card.Tools {
			if !slices.Contains(c.declarers[t.ID], kind) {
				c.declarers[t.ID] = append(c.declarers[t.ID], kind)
			}
			if t.Listing != "" {
				c.listings[declaration{kind, t.ID}] = t.Listing
			}
		}
	}
	c.shownIDs = shownIDs(c.declarers)
	return c
}

// contested reports whether a tool has lost its declared id to another kind's declaring it too.
func (t Tool) contested() bool {
	return t.ID != t.RemoteID && !slices.Contains(reservedIDs, t.RemoteID)
}

// place fills in what a tool owes to the other connectors.
func (c census) place(t Tool) Tool {
	kind := t.ConnectorID.Kind()
	declared := declaration{kind, t.RemoteID}
	t.ID = c.shownIDs[declared]
	t.DeclaredFirst = t.contested() && c.declarers[t.RemoteID][0] == kind
	if t.Effect == protocol.EffectRead && !t.ownsResourceKey {
		t.Listing = c.listings[declared]
	}
	t.PickedByName = c.sizeOfKind[kind] > 1 && !t.ownsResourceKey && t.Listing == ""
	return t
}

// nameTools gives the tools of the roster's entries the ids that users see, and notes the routes to each.
func (r *roster) nameTools() {
	all := takeCensus(r.entries)
	r.routes = map[string][]Route{}
	for i := range r.entries {
		e := &r.entries[i]
		var placed []Tool // a new list, because the last roster still has the old one
		for _, t := range e.tools {
			t = all.place(t)
			placed = append(placed, t)
			route := Route{Tool: t, Connector: &e.record}
			r.routes[t.ID] = append(r.routes[t.ID], route)
			if t.contested() {
				r.routes[t.RemoteID] = append(r.routes[t.RemoteID], route)
			}
		}
		e.tools = placed
	}
}

// shownIDs depends only on which kinds declare which ids, and not on their order.
// An id that two kinds declare goes to neither: each gets its Card id before it.
func shownIDs(declarers map[string][]string) map[declaration]string {
	taken := map[string]bool{}
	for _, id := range slices.Concat(reservedIDs, slices.Collect(maps.Keys(declarers))) {
		taken[id] = true
	}
	shown := map[declaration]string{}
	for _, declared := range slices.Sorted(maps.Keys(declarers)) {
		kinds := declarers[declared]
		if len(kinds) == 1 && !slices.Contains(reservedIDs, declared) {
			shown[declaration{kinds[0], declared}] = declared
			continue
		}
		for _, kind := range slices.Sorted(slices.Values(kinds)) {
			id := declared
			for taken[id] {
				id = kind + "." + id
			}
			taken[id] = true
			shown[declaration{kind, declared}] = id
		}
	}
	return shown
}
