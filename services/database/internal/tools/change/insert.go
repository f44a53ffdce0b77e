package change

import (
	"context"
	"regexp"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// foreseeInsert finds the rows of an INSERT, as the table would hold them.
func (f *foresight) foreseeInsert(ctx context.Context, p *plan) error {
	w, t := p.write, p.target
	places, err := f.insertedPlaces(p)
	if err != nil {
		return err
	}
	if err := f.vetDefaults(ctx, t); err != nil {
		return err
	}
	e := p.effect(effect{table: t, event: driver.OnInsert})
	for _, place := range places {
		e.assigned[place] = true
	}
	var proposed [][]driver.Value
	bytes := 0
	each := func(values []driver.Value) error {
		if w.Conflicts == nil {
			return f.addInserted(p, e, values)
		}
		proposed = append(proposed, values)
		bytes += size(values)
		if len(proposed) > maxKeptRows || bytes > maxKeptBytes {
			return cannotForesee("unavailable.too_many", maxKeptRows)
		}
		return nil
	}
	if w.Query.Empty() {
		err = f.listedRows(ctx, p, places, each)
	} else {
		err = f.queriedRows(ctx, p, places, each)
	}
	if err != nil {
		return err
	}
	if w.Conflicts == nil {
		return f.checkUnique(ctx, p, e)
	}
	proposed, err = p.resolveNulls(proposed)
	if err != nil {
		return err
	}
	return f.foreseeConflicts(ctx, p, e, proposed)
}

func (f *foresight) addInserted(p *plan, e *effect, values []driver.Value) error {
	r := &row{after: values}
	if err := checkNulls(e, r); err != nil {
		return err
	}
	return f.add(p, e, r)
}

// insertedPlaces returns the columns that an INSERT gives values.
func (f *foresight) insertedPlaces(p *plan) ([]int, error) {
	w, t := p.write, p.target
	var places []int
	for _, name := range w.Columns {
		place := f.field(t, name)
		if place < 0 || slices.Contains(places, place) {
			return nil, cannotForesee("unavailable.form")
		}
		places = append(places, place)
	}
	if w.Columns != nil {
		return places, nil
	}
	for i, c := range t.Fields {
		if !c.Implicit {
			places = append(places, i)
		}
	}
	// PostgreSQL takes fewer values than there are columns.
	width := len(places)
	if w.Query.Empty() {
		width = len(w.Rows[0])
	} else if _, items, _, ok := w.Query.SelectItems(); ok && !slices.ContainsFunc(items, sqltext.Fragment.IsStar) {
		width = len(items)
	}
	if width > len(places) {
		return nil, cannotForesee("unavailable.form")
	}
	return places[:width], nil
}

// newRow returns what to select for each field of a new row, and marks the fields that are only set when the
// statement runs. Given has the values for places, with an empty fragment for one that cannot be told.
func (f *foresight) newRow(p *plan, places []int, given []sqltext.Fragment) (list []sqltext.Fragment, late []bool) {
	t := p.target
	list = make([]sqltext.Fragment, len(t.Fields))
	late = make([]bool, len(t.Fields))
	byDefault := f.defaultKeyword()
	for i, c := range t.Fields {
		value := byDefault
		at := slices.Index(places, i)
		if at >= 0 {
			value = given[at]
		}
		if !value.Empty() && !stamped(t, i, driver.OnInsert, at >= 0) {
			list[i] = f.stored(t, i, value)
		}
		if list[i].Empty() {
			list[i] = f.typedNull(&t.Fields[i])
			late[i] = true
		}
		p.unsure[i] = p.unsure[i] || late[i] || c.NullIsSerial && !p.write.Query.Empty()
	}
	return list, late
}

// settle marks the values of a new row that are only set when the statement runs.
func (f *foresight) settle(t *driver.Shape, values []driver.Value, late []bool) []driver.Value {
	for i := range values {
		c := &t.Fields[i]
		asksForKey := c.NullIsSerial && values[i].Null ||
			c.ZeroIsSerial && !values[i].Null && f.Show(c, values[i].Text) == "0"
		if late[i] || asksForKey {
			values[i] = unknown
		}
	}
	return values
}

// listedRows evaluates the VALUES of an INSERT.
func (f *foresight) listedRows(ctx context.Context, p *plan, places []int, each func([]driver.Value) error) error {
	w, t := p.write, p.target
	var rows [][]driver.Value
	perQuery := max(1, min(batchBranches, batchCells/len(t.Fields)))
	for batch := range slices.Chunk(w.Rows, perQuery) {
		selects := make([]sqltext.Fragment, len(batch))
		lates := make([][]bool, len(batch))
		for i, values := range batch {
			given := slices.Clone(values)
			for at, value := range given {
				// MySQL lets a value name an earlier column of its row.
				if !f.steady(value, w.With) || !value.Uses().Subquery && f.namesAny(value, t, nil) {
					given[at] = sqltext.Fragment{}
				}
			}
			var list []sqltext.Fragment
			list, lates[i] = f.newRow(p, places, given)
			selects[i] = sqltext.Format("SELECT %s, %s", i, commas(list))
		}
		query := sqltext.Format("%s %s ORDER BY 1", w.With, sqltext.Join(selects, " UNION ALL "))
		err := f.read(ctx, query, func(selected []driver.Value) error {
			i, err := numberIn(selected[0], len(batch))
			if err == nil {
				rows = append(rows, f.settle(t, selected[1:], lates[i]))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// Only now is it known which columns are unsure, which the plan's sums leave out.
	for _, values := range rows {
		for i, v := range values {
			p.unsure[i] = p.unsure[i] || v.Unknown
		}
	}
	for _, values := range rows {
		if err := each(values); err != nil {
			return err
		}
	}
	return nil
}

// queriedRows evaluates the query of an INSERT.
func (f *foresight) queriedRows(ctx context.Context, p *plan, places []int, each func([]driver.Value) error) error {
	w := p.write
	source, known, err := f.safeQuery(ctx, w, len(places))
	if err != nil {
		return err
	}
	given := make([]sqltext.Fragment, len(places))
	for i := range given {
		if known[i] {
			given[i] = sqltext.SQL("xagent_rows." + ownColumn(i))
		}
	}
	list, late := f.newRow(p, places, given)
	with := sqltext.SQL("WITH")
	if !w.With.Empty() {
		with = sqltext.Format("%s,", w.With)
	}
	query := sqltext.Format("%s xagent_rows(%s) AS (%s) SELECT %s FROM xagent_rows",
		with, ownColumns(len(places)), source, commas(list))
	return f.read(ctx, query, func(values []driver.Value) error { return each(f.settle(p.target, values, late)) })
}

// shapesRows matches the functions that make one row of many, or many of one.
var shapesRows = regexp.MustCompile(`(?i)^(count|sum|total|min|max|avg|group_concat|.*agg|generate_.*|unnest)$`)

func mayShapeRows(piece sqltext.Fragment) bool {
	return slices.ContainsFunc(piece.Uses().Functions, func(name sqltext.Name) bool {
		return shapesRows.MatchString(name.Name)
	})
}

// safeQuery returns the query of an INSERT without the items that may not be evaluated. It marks the columns
// that will be the same when the statement runs.
func (f *foresight) safeQuery(ctx context.Context, w *sqltext.Write, width int) (sqltext.Fragment, []bool, error) {
	known := make([]bool, width)
	if f.safety(w.With, w.Query) == driver.Steady {
		return w.Query, slices.Repeat([]bool{true}, width), nil
	}
	errUnsafe := cannotForesee("unavailable.unsafe_rows")
	head, items, rest, ok := w.Query.SelectItems()
	if !ok {
		if f.safety(w.Query) > driver.Moving {
			return w.Query, nil, errUnsafe
		}
		return w.Query, known, nil
	}
	if err := f.vet(ctx, append([]sqltext.Fragment{head, rest}, items...)...); err != nil {
		return w.Query, nil, err
	}
	if f.safety(head, rest) > driver.Moving || f.safety(items...) > driver.Volatile {
		return w.Query, nil, errUnsafe
	}
	// A time in the query's own WHERE only chooses rows. In a sub-select, a view or a series it may be a value.
	sources := []sqltext.Fragment{w.With, head}
	if rest.Uses().Subquery || f.vetted[rest.String()].Indirect || mayShapeRows(rest) {
		sources = append(sources, rest)
	}
	for column, at := range itemPlaces(items, width) {
		known[column] = at >= 0 && f.steady(items[at], sources...) &&
			(!items[at].IsStar() || f.safety(sources...) == driver.Steady)
	}
	if f.safety(items...) < driver.Volatile {
		return w.Query, known, nil
	}
	items = slices.Clone(items)
	for i, item := range items {
		if f.safety(item) != driver.Volatile {
			continue
		}
		if mayShapeRows(item) {
			return w.Query, nil, errUnsafe
		}
		items[i] = nullSQL
	}
	return sqltext.Format("%s %s %s", head, commas(items), rest), known, nil
}

// itemPlaces says which item of a query gives each of its columns. Between two stars it is -1,
// unless only stars stand there.
func itemPlaces(items []sqltext.Fragment, width int) []int {
	first, last := len(items), -1
	for i, item := range items {
		if item.IsStar() {
			first, last = min(first, i), i
		}
	}
	middle := first
	for i := first; i <= last; i++ {
		if !items[i].IsStar() {
			middle = -1
		}
	}
	places := make([]int, width)
	for column := range places {
		fromEnd := len(items) - (width - column)
		switch {
		case column < first:
			places[column] = column
		case last >= 0 && fromEnd > last:
			places[column] = fromEnd
		case last >= 0:
			places[column] = middle
		default:
			places[column] = -1
		}
	}
	return places
}
