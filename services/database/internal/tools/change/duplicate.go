package change

import (
	"context"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// MySQL's ON DUPLICATE KEY UPDATE is an upsert on all unique keys at once. It takes its rows one after another,
// so it is foreseen only where no row has a bearing on another.

var errRowsInteract = cannotForesee("mysql.rows_interact")

// onDuplicate reports an ON DUPLICATE KEY UPDATE.
func (p *plan) onDuplicate(habits driver.Habits) bool {
	return habits.CountsChanged && p.write != nil && p.write.Conflicts != nil
}

// excludedName is what the table of proposed rows calls a column. On MySQL a bare name must stay the target's.
func (u *upsert) excludedName(place int) string {
	if u.plan.onDuplicate(u.habits) {
		return ownColumn(place)
	}
	return u.Quote(u.plan.target.Fields[place].Name)
}

func (u *upsert) excludedColumns(places []int) []sqltext.Fragment {
	columns := make([]sqltext.Fragment, len(places))
	for i, place := range places {
		columns[i] = sqltext.SQL("excluded." + u.excludedName(place))
	}
	return columns
}

// readProposed returns the assignments with the proposed rows' columns in the place of VALUES(a) and of alias.a.
// A value that reads one which is only set when the statement runs is left empty.
func (u *upsert) readProposed(ctx context.Context) ([]sqltext.Assignment, error) {
	p := u.plan
	set := slices.Clone(u.conflict.Set)
	for i, a := range set {
		late := false
		set[i].Value = a.Value.Substitute(func(r sqltext.Reference) (sqltext.Fragment, bool) {
			if !r.Inserted && (r.Schema == "" || !strings.EqualFold(r.Schema, p.write.RowAlias)) {
				return sqltext.Fragment{}, false
			}
			place := u.field(p.target, r.Name.Name)
			if place < 0 || p.unsure[place] || r.InSubquery {
				late = true
				return sqltext.Fragment{}, false
			}
			return u.excludedColumns([]int{place})[0], true
		})
		if late || u.safety(a.Value) == driver.Unsafe {
			set[i].Value = sqltext.Fragment{}
		}
		if err := u.vet(ctx, set[i].Value); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// meet notes that proposed row i has a key of a row of the table. It reports whether that is news.
func (u *upsert) meet(i int, r *row) (bool, error) {
	t := u.plan.target
	id := u.id(t, r.before)
	if first, met := u.meetings[id]; met && first == i {
		return false, nil
	} else if met || u.taken[i] {
		return false, errRowsInteract
	}
	u.meetings[id] = i
	u.plan.duplicates++
	for _, places := range t.Uniques {
		if len(u.proposed) > 1 && !slices.Equal(pick(r.before, places), pick(r.after, places)) {
			return false, errRowsInteract
		}
	}
	return true, nil
}

// checkDistinct has the server say whether two proposed rows have the same key, as 'a' and 'A' may be.
func (u *upsert) checkDistinct(ctx context.Context, arbiter, candidates []int) error {
	if len(candidates) < 2 {
		return nil
	}
	if len(candidates) > batchCells {
		return cannotForesee("unavailable.too_many", batchCells)
	}
	query := sqltext.Format("SELECT 1 FROM (%s) AS excluded GROUP BY %s HAVING count(*) > 1",
		u.excluded(candidates, arbiter), commas(u.excludedColumns(arbiter)))
	return u.read(ctx, query, func([]driver.Value) error { return errRowsInteract })
}

// updatedRows reads the server's count, and returns the fewest rows that the statement can have changed.
// The count has each new row once and each changed row twice. A row that stays as it is may be in it once.
func (p *plan) updatedRows(affected int64) (fewest int64, possible bool) {
	var updates int64
	for _, e := range p.effects {
		switch {
		case e.event == driver.OnInsert:
			affected -= e.count
		case !e.cascade:
			updates += e.count
		}
	}
	return affected - p.duplicates, affected >= 0 && affected-p.duplicates <= updates
}
