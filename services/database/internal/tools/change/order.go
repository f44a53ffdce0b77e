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

// trade returns the value that a row gives up at some places, and the one that it takes. Either may be empty.
func (n *node) trade(places []int) (gives, takes string) {
	before, after := pick(n.row.before, places), pick(n.row.after, places)
	if slices.Equal(before, after) {
		return "", ""
	}
	if isWhole(before) {
		gives = encode(before)
	}
	if isWhole(after) {
		takes = encode(after)
	}
	return gives, takes
}

// traders returns the rows by the value that they give up at some places, and by the one that they take.
func traders(nodes []*node, places []int) (givers, takers map[string]*node) {
	givers, takers = map[string]*node{}, map[string]*node{}
	for _, n := range nodes {
		gives, takes := n.trade(places)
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
		givers, _ := traders(nodes, places)
		for _, n := range nodes {
			_, takes := n.trade(places)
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
	leaving, arriving := traders(parents, reference.Referenced)
	for _, n := range children {
		gives, takes := n.trade(places)
		arriving[takes].precedes(n)
		n.precedes(leaving[gives])
	}
}
