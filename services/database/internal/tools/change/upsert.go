package change

import (
	"context"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// upsert sorts the rows that an INSERT … ON CONFLICT proposes into new ones and those that are there already.
type upsert struct {
	*foresight
	plan     *plan
	conflict sqltext.Conflict
	proposed [][]driver.Value
	// taken marks the proposed rows that meet a row of the table.
	taken []bool
	// meetings has, on MySQL, the proposed row that each row of the table meets.
	meetings map[rowID]int
	// updates and set are nil for DO NOTHING.
	updates *effect
	set     *setter
}

func (f *foresight) foreseeConflicts(ctx context.Context, p *plan, inserts *effect, proposed [][]driver.Value) error {
	u := &upsert{foresight: f, plan: p, conflict: p.write.Conflicts[0], proposed: proposed}
	u.taken = make([]bool, len(proposed))
	u.meetings = map[rowID]int{}
	arbiters, err := u.arbiters()
	if err != nil {
		return err
	}
	if !u.conflict.Nothing {
		if err := u.readAssignments(ctx); err != nil {
			return err
		}
	}
	for _, arbiter := range arbiters {
		if err := u.findTaken(ctx, arbiter); err != nil {
			return err
		}
	}
	inserted := map[string]bool{}
	for i, values := range proposed {
		keys := uniqueValues(p.target, values, arbiters)
		repeated := slices.ContainsFunc(keys, func(key string) bool { return inserted[key] })
		if repeated && (!u.conflict.Nothing || p.replaces()) {
			return cannotForesee("unavailable.ambiguous")
		}
		if repeated || u.taken[i] && u.conflict.Nothing {
			continue
		}
		for _, key := range keys {
			inserted[key] = true
		}
		if u.taken[i] {
			continue
		}
		if err := f.addInserted(p, inserts, values); err != nil {
			return err
		}
	}
	return nil
}

// uniqueValues returns what a row holds in each of some unique keys, where that could meet another row.
func uniqueValues(t *driver.Shape, values []driver.Value, uniques [][]int) []string {
	var keys []string
	for i, places := range uniques {
		if key := pick(values, places); isWhole(key) {
			keys = append(keys, strconv.Itoa(i)+folded(t, places, key))
		}
	}
	return keys
}

// isWhole reports a key that is known, and has no NULL.
func isWhole(key []driver.Value) bool {
	return key != nil && !slices.ContainsFunc(key, isNull) && !slices.ContainsFunc(key, isUnknown)
}

// arbiters returns the unique keys on which the statement looks for a conflict.
func (u *upsert) arbiters() ([][]int, error) {
	t, conflict := u.plan.target, u.conflict
	errForm := cannotForesee("unavailable.form")
	if len(u.plan.write.Conflicts) > 1 || t.Partial || t.Opaque.Has(driver.OnUpdate) && !conflict.Nothing {
		return nil, errForm
	}
	arbiters := t.Uniques
	if conflict.Columns != nil {
		var places []int
		for _, name := range conflict.Columns {
			places = append(places, u.field(t, name))
		}
		isKey := func(unique []int) bool {
			return slices.Equal(slices.Sorted(slices.Values(unique)), slices.Sorted(slices.Values(places)))
		}
		if !slices.ContainsFunc(t.Uniques, isKey) {
			return nil, errForm
		}
		arbiters = [][]int{places}
	} else if !conflict.Target.Empty() || !conflict.Nothing && !u.plan.onDuplicate(u.habits) || t.OtherUniques {
		return nil, errForm
	}
	// A generated key is new. Of any other value that is set late, nobody knows whether it conflicts.
	for _, place := range slices.Concat(arbiters...) {
		if u.plan.unsure[place] && !t.Fields[place].Serial {
			return nil, errForm
		}
	}
	return arbiters, nil
}

func (u *upsert) readAssignments(ctx context.Context) error {
	p := u.plan
	lateProposed := slices.Clone(p.unsure)
	readsLate := func(value sqltext.Fragment) bool {
		if !slices.Contains(lateProposed, true) {
			return false
		}
		uses := value.Uses()
		return slices.ContainsFunc(uses.Names, func(name sqltext.Name) bool {
			place := u.field(p.target, name.Name)
			if u.engine.SameColumn(name.Schema, "excluded") {
				return place < 0 || lateProposed[place]
			}
			return u.engine.SameColumn(name.Name, "excluded")
		})
	}
	if u.safety(u.conflict.Where) > driver.Moving || readsLate(u.conflict.Where) {
		return cannotForesee("unavailable.unsafe_rows")
	}
	u.updates = p.effect(effect{table: p.target, event: driver.OnUpdate})
	var err error
	set := u.conflict.Set
	if p.onDuplicate(u.habits) {
		set, err = u.readProposed(ctx)
	}
	if err != nil {
		return err
	}
	u.set, err = u.assign(ctx, p, u.updates, set, func(value sqltext.Fragment) bool {
		return u.steady(value, p.write.With) && !readsLate(value)
	})
	return err
}

// qualified says that a bare column is the table's. SQLite takes it so in DO UPDATE, but not in a join with excluded.
func (u *upsert) qualified(sql sqltext.Fragment, ref string) sqltext.Fragment {
	if u.engine != sqltext.SQLite {
		return sql
	}
	return sql.Substitute(func(r sqltext.Reference) (sqltext.Fragment, bool) {
		return u.column(ref, r.Name.Name), r.Schema == "" && !r.InSubquery && u.field(u.plan.target, r.Name.Name) >= 0
	})
}

// findTaken joins the proposed rows, under the name excluded, with the table's rows that have the same key.
func (u *upsert) findTaken(ctx context.Context, arbiter []int) error {
	w, t := u.plan.write, u.plan.target
	var candidates []int
	for i, values := range u.proposed {
		if isWhole(pick(values, arbiter)) {
			candidates = append(candidates, i)
		}
	}
	if u.plan.onDuplicate(u.habits) {
		if err := u.checkDistinct(ctx, arbiter, candidates); err != nil {
			return err
		}
	}
	ref := u.lockRef(w.Target)
	list := []sqltext.Fragment{sqltext.SQL("excluded.xagent_n")}
	if u.set != nil {
		applies := sqltext.SQL("1")
		if !u.conflict.Where.Empty() {
			applies = sqltext.Format("CASE WHEN %s THEN 1 END", u.conflict.Where)
		}
		list = slices.Concat(list, []sqltext.Fragment{applies}, u.wholeRow(ref, t), u.set.selected)
	}
	if u.plan.replaces() {
		list = append(list, u.wholeRow(ref, t)...)
	}
	for _, batch := range batches(candidates, batchBranches, func(i int) []driver.Value { return u.proposed[i] }) {
		query := sqltext.Format("%s SELECT %s FROM %s AS %s JOIN (%s) AS excluded ON %s",
			w.With, u.qualified(commas(list), ref), tableSQL(t), ref, u.excluded(batch, nil),
			equal(u.columns(ref, t, arbiter), u.excludedColumns(arbiter)))
		if u.set != nil {
			query = sqltext.Concat(query, sqltext.SQL(u.lock(t, ref, u.updates.changesKeys())))
		}
		if err := u.read(ctx, query, u.take); err != nil {
			return err
		}
	}
	return nil
}

// excluded selects some of the proposed rows, with their numbers. Places, unless it is nil, has the only columns.
func (u *upsert) excluded(batch, places []int) sqltext.Fragment {
	t := u.plan.target
	selects := make([]sqltext.Fragment, len(batch))
	for at, i := range batch {
		list := []sqltext.Fragment{sqltext.Format("%s AS xagent_n", i)}
		for place, v := range u.proposed[i] {
			if places != nil && !slices.Contains(places, place) {
				continue
			}
			c := &t.Fields[place]
			value := u.literal(c, v)
			if v.Null || v.Unknown {
				value = u.typedNull(c)
			}
			list = append(list, sqltext.Format("%s AS %s", value, u.excludedName(place)))
		}
		selects[at] = sqltext.Format("SELECT %s", commas(list))
	}
	return sqltext.Join(selects, " UNION ALL ")
}

func (u *upsert) take(selected []driver.Value) error {
	i, err := numberIn(selected[0], len(u.proposed))
	if err != nil {
		return err
	}
	if u.plan.replaces() {
		old, _ := splitRow(u.plan.target, selected[1:])
		return u.addReplaced(u.plan, old)
	}
	if u.set == nil || selected[1].Null {
		u.taken[i] = true
		return nil
	}
	before, rest := splitRow(u.plan.target, selected[2:])
	r := &row{before: before, after: u.set.apply(before, rest)}
	if u.plan.onDuplicate(u.habits) {
		if news, err := u.meet(i, r); !news {
			return err
		}
	}
	u.taken[i] = true
	return u.addUpdated(u.plan, u.updates, r)
}

// numberIn reads a number below n that one of our own queries has selected.
func numberIn(v driver.Value, n int) (int, error) {
	i, err := strconv.Atoi(v.Text)
	if err != nil || i < 0 || i >= n {
		return 0, cannotForesee("unavailable.form")
	}
	return i, nil
}
