package tools

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// fewChildren is how many children a table names. Up to that many that inherit from it are also listed themselves:
// a few are tables in their own right, and many are the slices of one.
const fewChildren = 5

func indexByName(tables []driver.Table) map[string]*driver.Table {
	byName := make(map[string]*driver.Table, len(tables))
	for i := range tables {
		byName[tables[i].Name] = &tables[i]
	}
	return byName
}

// countChildren tells each table of its partitions, and of the tables that inherit from it.
func countChildren(tables []driver.Table) {
	byName := indexByName(tables)
	for _, child := range tables {
		for _, name := range child.Parents() {
			parent := byName[name]
			if parent == nil {
				continue
			}
			parent.ChildCount++
			if parent.ChildCount <= fewChildren {
				parent.Children = append(parent.Children, child.Name)
			}
		}
	}
}

// foldChildren leaves out the children for which a parent in the list stands, and puts the other children last.
func foldChildren(tables []driver.Table) []driver.Table {
	byName := indexByName(tables)
	var roots, children []driver.Table
	for _, t := range tables {
		folded := slices.ContainsFunc(t.Parents(), func(name string) bool {
			parent := byName[name]
			return parent != nil && (t.PartitionOf != "" || parent.ChildCount > fewChildren)
		})
		switch {
		case folded:
		case len(t.Parents()) == 0:
			roots = append(roots, t)
		default:
			children = append(children, t)
		}
	}
	return append(roots, children...)
}
