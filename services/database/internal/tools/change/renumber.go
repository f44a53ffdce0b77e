package change

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// renumber finds new keys for deleted rows whose keys other rows have taken, where the key is only SQLite's hidden
// rowid. The others are by their encoded keys. It reports false unless a unique key of each deleted row shows that
// the row is not in the table, so that no undo can add a row twice.
func (f *foresight) renumber(ctx context.Context, e *effect, others map[string][]driver.Value) (bool, error) {
	t := e.table
	place := t.Key[0]
	c := &t.Fields[place]
	if e.event != driver.OnInsert || !f.habits.HiddenKeys || !c.Implicit {
		return false, nil
	}
	declared := slices.DeleteFunc(slices.Clone(t.Uniques), func(places []int) bool { return places[0] == place })
	var moved []*row
	for _, r := range e.rows {
		other := others[encode(pick(r.after, t.Key))]
		if other == nil {
			continue
		}
		own, theirs := uniqueValues(t, r.after, declared), uniqueValues(t, other, declared)
		if own == nil || slices.ContainsFunc(own, func(value string) bool { return slices.Contains(theirs, value) }) {
			return false, nil
		}
		moved = append(moved, r)
	}
	var highest int64
	for _, r := range e.rows {
		n, _ := strconv.ParseInt(f.Show(c, r.after[place].Text), 10, 64) // a rowid is an integer
		highest = max(highest, n)
	}
	if highest > math.MaxInt64/2 {
		return false, nil
	}
	// The engine spells the new keys, which lie above those of the table and of the other rows that come back.
	next := sqltext.Format("max(%s, (SELECT max(%s) FROM %s)) + n", highest, f.column("", c.Name), t.SQL)
	query := sqltext.Format("WITH RECURSIVE xagent_n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM xagent_n LIMIT %s) "+
		"SELECT %s FROM xagent_n", len(moved), f.Exact(c, next))
	err := f.Query(ctx, query, func(key []driver.Value) error {
		moved[0].after[place] = key[0]
		moved = moved[1:]
		return nil
	})
	return err == nil, err
}
