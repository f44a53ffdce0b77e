package change

import (
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// node is a row that an undo writes, among those that must come before and after it.
type node struct {
	effect *effect
	row    *row
	waits  int
	next   []*node
}

func (n *node) precedes(other *node) {
	if n != nil && other != nil && n != other {
		n.next = append(n.next, other)
		other.waits++
	}
}

type uniqueKey struct {
	table  *driver.Shape
	places []int
}

// trade returns the value that a row gives up at some places, and the one that it takes. Either may be empty.
// They are compared as those of the unique key that the places are, or refer to.
func (n *node) trade(places []int, key uniqueKey) (gives, takes string) {
	before, after := pick(n.row.before, places), pick(n.row.after, places)
	if isWhole(before) {
		gives = folded(key.table, key.places, before)
	}
	if isWhole(after) {
		takes = folded(key.table, key.places, after)
	}
	if gives == takes {
		return "", ""
	}
	return gives, takes
}

// traders returns the rows by the value that they give up in a key, and by the one that they take.
func traders(nodes []*node, key uniqueKey) (givers, takers map[string]*node) {
	givers, takers = map[string]*node{}, map[string]*node{}
	for _, n := range nodes {
		gives, takes := n.trade(key.places, key)
		if gives != "" {
			givers[gives] = n
		}
		if takes != "" {
			takers[takes] = n
		}
	}
	return givers, takers
}

// inWaves orders rows so that every unique key and foreign key holds after each one. The rows of a wave may be
// written in any order. It reports false if some rows wait for each other in a circle.
func inWaves(effects []*effect) ([][]*node, bool) {
	var all []*node
	byTable := map[*driver.Shape][]*node{}
	for _, e := range effects {
		for _, r := range e.rows {
			if !e.follows {
				n := &node{effect: e, row: r}
				all = append(all, n)
				byTable[e.table] = append(byTable[e.table], n)
			}
		}
	}
	for t, nodes := range byTable {
		orderByUniques(t, nodes)
		for _, reference := range t.References {
			for child, children := range byTable {
				if child.Name == reference.Table {
					orderByReference(reference, nodes, child, children)
				}
			}
		}
	}

	var waves [][]*node
	left := len(all)
	wave := slices.DeleteFunc(all, func(n *node) bool { return n.waits > 0 })
	for len(wave) > 0 {
		waves = append(waves, wave)
		left -= len(wave)
		var freed []*node
		for _, n := range wave {
			for _, next := range n.next {
				next.waits--
				if next.waits == 0 {
					freed = append(freed, next)
				}
			}
		}
		wave = freed
	}
	return waves, left == 0
}

// orderByUniques frees a value before another row takes it.
func orderByUniques(t *driver.Shape, nodes []*node) {
	for _, places := range append([][]int{t.Key}, t.Uniques...) {
		key := uniqueKey{t, places}
		givers, _ := traders(nodes, key)
		for _, n := range nodes {
			_, takes := n.trade(places, key)
			givers[takes].precedes(n)
		}
	}
}

// orderByReference lets a parent come before the rows that refer to it, and go after them.
func orderByReference(reference driver.Reference, parents []*node, child *driver.Shape, children []*node) {
	places := make([]int, len(reference.Columns))
	for i, name := range reference.Columns {
		places[i] = slices.IndexFunc(child.Fields, func(c driver.TableField) bool { return c.Name == name })
		if places[i] < 0 {
			places[i] = slices.IndexFunc(child.Fields, func(c driver.TableField) bool {
				return strings.EqualFold(c.Name, name)
			})
		}
		if places[i] < 0 {
			return
		}
	}
	key := uniqueKey{parents[0].effect.table, reference.Referenced}
	leaving, arriving := traders(parents, key)
	for _, n := range children {
		gives, takes := n.trade(places, key)
		arriving[takes].precedes(n)
		n.precedes(leaving[gives])
	}
}
