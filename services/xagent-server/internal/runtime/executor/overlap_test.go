package executor

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestWhichPreviewsOverlap(t *testing.T) {
	t.Parallel()
	const insert, update, remove = protocol.ChangeInsert, protocol.ChangeUpdate, protocol.ChangeDelete
	rows := func(name string, change protocol.Change, count int64, shown ...string) *protocol.Preview {
		table := protocol.PreviewTable{Name: name, Change: change, Count: count}
		for _, id := range shown {
			table.Rows = append(table.Rows, protocol.PreviewRow{Before: []protocol.PreviewCell{{Text: id}}})
		}
		return &protocol.Preview{Tables: []protocol.PreviewTable{table}}
	}
	diff := &protocol.Preview{Diff: "-a\n+b\n"}
	for name, c := range map[string]struct {
		earlier, later  *protocol.Preview
		sameGuard, want bool
	}{
		"one file":                  {diff, diff, true, true},
		"two files":                 {diff, diff, false, false},
		"one row":                   {rows("t", update, 2, "1", "2"), rows("t", remove, 1, "2"), false, true},
		"two rows":                  {rows("t", update, 1, "1"), rows("t", update, 1, "2"), false, false},
		"two tables":                {rows("t", update, 1, "1"), rows("u", update, 1, "1"), false, false},
		"rows that are not shown":   {rows("t", update, 30, "1"), rows("t", update, 1, "2"), false, true},
		"the same insert twice":     {rows("t", insert, 1), rows("t", insert, 1), true, false},
		"a row that is yet to come": {rows("t", insert, 1), rows("t", update, 0), false, true},
		"a new row and an old one":  {rows("t", insert, 1), rows("t", remove, 1, "1"), false, false},
		"after no change at all":    {rows("t", update, 0), rows("t", update, 0), true, false},
	} {
		if got := overlap(c.earlier, c.later, c.sameGuard); got != c.want {
			t.Errorf("%s: overlap is %t", name, got)
		}
	}
}
