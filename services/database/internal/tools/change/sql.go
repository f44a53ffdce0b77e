package change

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// The most that one of our own statements holds.
const (
	batchBytes = 1 << 20
	batchCells = 4000
	// batchBranches bounds the branches of a CASE or a UNION.
	batchBranches = 200
)

// ownRef is what our own queries call their table.
const ownRef = "xagent_t"

var nullSQL = sqltext.SQL("NULL")

// batches splits items, of which each has some values, into lists that one statement can hold.
func batches[T any](items []T, most int, values func(T) []driver.Value) [][]T {
	var all [][]T
	start, bytes, cells := 0, 0, 0
	for i, item := range items {
		v := values(item)
		bytes += size(v)
		cells += len(v)
		if i+1-start == most || bytes >= batchBytes || cells >= batchCells || i == len(items)-1 {
			all = append(all, items[start:i+1])
			start, bytes, cells = i+1, 0, 0
		}
	}
	return all
}

func itself(values []driver.Value) []driver.Value { return values }

// tableSQL names a table in a query, an UPDATE or a DELETE.
func tableSQL(t *driver.Shape) string {
	if t.Only {
		return "ONLY " + t.SQL
	}
	return t.SQL
}

// field returns the place of a column in a table's fields, or -1.
func (f *foresight) field(t *driver.Shape, name string) int {
	return slices.IndexFunc(t.Fields, func(c driver.TableField) bool { return f.engine.SameColumn(c.Name, name) })
}

// column names a column. Ref may be empty.
func (f *foresight) column(ref, name string) sqltext.Fragment {
	if ref == "" {
		return sqltext.SQL(f.Quote(name))
	}
	return sqltext.SQL(ref + "." + f.Quote(name))
}

func (f *foresight) columns(ref string, t *driver.Shape, places []int) []sqltext.Fragment {
	columns := make([]sqltext.Fragment, len(places))
	for i, place := range places {
		columns[i] = f.column(ref, t.Fields[place].Name)
	}
	return columns
}

// wholeRow selects the columns that the account may read. See splitRow.
func (f *foresight) wholeRow(ref string, t *driver.Shape) []sqltext.Fragment {
	var list []sqltext.Fragment
	for i := range t.Fields {
		if c := &t.Fields[i]; !c.Unreadable {
			list = append(list, f.Exact(c, f.column(ref, c.Name)))
		}
	}
	return list
}

// splitRow takes what wholeRow has selected from the start of a result's row, and gives it a value for every field.
func splitRow(t *driver.Shape, selected []driver.Value) (values, rest []driver.Value) {
	values = make([]driver.Value, len(t.Fields))
	for i := range t.Fields {
		if t.Fields[i].Unreadable {
			values[i] = unknown
			continue
		}
		values[i], selected = selected[0], selected[1:]
	}
	return values, selected
}

func (f *foresight) literal(c *driver.TableField, v driver.Value) sqltext.Fragment {
	if v.Null || v.Unknown {
		return nullSQL
	}
	return f.Literal(c, v.Text)
}

// typedNull is NULL for a branch of a UNION, where PostgreSQL would take a bare one for text.
func (f *foresight) typedNull(c *driver.TableField) sqltext.Fragment {
	if typed, ok := f.Stored(c, nullSQL); ok && f.engine == sqltext.PostgreSQL {
		return typed
	}
	return nullSQL
}

// literals spells values of the columns at some places of a table.
func (f *foresight) literals(t *driver.Shape, places []int, values []driver.Value) []sqltext.Fragment {
	list := make([]sqltext.Fragment, len(values))
	for i, v := range values {
		list[i] = f.literal(&t.Fields[places[i]], v)
	}
	return list
}

func commas(list []sqltext.Fragment) sqltext.Fragment { return sqltext.Join(list, ", ") }

// equal is the condition that each of the left is its partner on the right.
func equal(left, right []sqltext.Fragment) sqltext.Fragment {
	pairs := make([]sqltext.Fragment, len(left))
	for i := range left {
		pairs[i] = sqltext.Format("%s = %s", left[i], right[i])
	}
	return sqltext.Join(pairs, " AND ")
}

// among is the condition that columns hold one of some keys, which are values of t's columns at places.
func (f *foresight) among(
	columns []sqltext.Fragment, t *driver.Shape, places []int, keys [][]driver.Value,
) sqltext.Fragment {
	list := make([]sqltext.Fragment, len(keys))
	for i, key := range keys {
		list[i] = commas(f.literals(t, places, key))
	}
	switch {
	case len(columns) == 1:
		return sqltext.Format("%s IN (%s)", columns[0], commas(list))
	case f.habits.RowsAsValues:
		return sqltext.Format("(%s) IN (VALUES (%s))", commas(columns), sqltext.Join(list, "), ("))
	}
	return sqltext.Format("(%s) IN ((%s))", commas(columns), sqltext.Join(list, "), ("))
}

// lock ends a SELECT of rows that are about to change.
func (f *foresight) lock(t *driver.Shape, ref string, keys bool) string {
	if !f.writes {
		return ""
	}
	return " " + f.Lock(t, ref, keys)
}

// byKey reads the rows that have some keys, and returns them by their encoded keys.
func (f *foresight) byKey(
	ctx context.Context, t *driver.Shape, keys [][]driver.Value, lock string,
) (map[string][]driver.Value, error) {
	found := make(map[string][]driver.Value, len(keys))
	for _, batch := range batches(keys, batchCells, itself) {
		query := sqltext.Format("SELECT %s FROM %s AS %s WHERE %s%s", commas(f.wholeRow(ownRef, t)), tableSQL(t),
			ownRef, f.among(f.columns(ownRef, t, t.Key), t, t.Key, batch), lock)
		err := f.Query(ctx, query, func(selected []driver.Value) error {
			values, _ := splitRow(t, selected)
			found[encode(pick(values, t.Key))] = values
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// clause is a keyword with its SQL, or nothing if there is none.
func clause(keyword string, sql sqltext.Fragment) sqltext.Fragment {
	if sql.Empty() {
		return sql
	}
	return sqltext.Format(" %s %s", keyword, sql)
}
