package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// randomStatement is a write. In its texts, «…» marks a literal that is sent as a parameter.
type randomStatement struct {
	table *randomTable
	sql   string
	// countSQL counts the rows that it is about.
	countSQL string
}

var (
	markedLiteral = regexp.MustCompile(`(?s)«.*?»`)
	unmark        = strings.NewReplacer("«", "", "»", "").Replace
	// plainLiteral is one that JSON can say as well.
	plainLiteral = regexp.MustCompile(`^(NULL|-?\d+|'[^\\]*')$`)
)

// arguments puts placeholders in the place of the marked literals.
func (w *world) arguments(s randomStatement) args {
	var params []any
	sql := markedLiteral.ReplaceAllStringFunc(s.sql, func(marked string) string {
		switch literal := unmark(marked); {
		case literal == "NULL":
			params = append(params, nil)
		case literal[0] == '\'':
			params = append(params, strings.ReplaceAll(literal[1:len(literal)-1], "''", "'"))
		default:
			params = append(params, json.Number(literal))
		}
		return by(w.target, fmt.Sprint("$", len(params)), "?", "?")
	})
	if params == nil {
		return args{SQL: sql}
	}
	raw, err := json.Marshal(params)
	must(w.t, err)
	return args{SQL: sql, Params: raw}
}

func (w *world) maybeParam(literal string) string {
	if plainLiteral.MatchString(literal) && w.oneIn(2) {
		return "«" + literal + "»"
	}
	return literal
}

// newCall returns the statements of one call, and whether a later one may depend on an earlier one.
func (w *world) newCall() (statements []randomStatement, dependent bool) {
	switch w.random.IntN(10) {
	case 0:
		return []randomStatement{w.newStatement(pick(w, w.family), false), w.newStatement(w.loner, false)}, false
	case 1:
		for range 2 + w.random.IntN(2) {
			statements = append(statements, w.newStatement(pick(w, w.family), true))
		}
		return statements, true
	}
	return []randomStatement{w.newStatement(pick(w, w.tables()), true)}, false
}

// newStatement reads another table only if joins is set.
func (w *world) newStatement(t *randomTable, joins bool) randomStatement {
	var other *randomTable
	if joins {
		other = pick(w, slices.DeleteFunc(w.tables(), func(o *randomTable) bool { return o == t }))
	}
	switch w.random.IntN(10) {
	case 0, 1, 2, 3:
		return w.newUpdate(t, other)
	case 4, 5:
		return w.newDelete(t, other)
	case 6:
		return w.newCopy(t)
	case 7:
		if t.key != nil {
			return w.newUpsert(t)
		}
	}
	return w.newInsert(t)
}

// condition calls the table by its name.
func (w *world) condition(t, other *randomTable) string {
	tag := func() string { return w.maybeParam(fmt.Sprint(pick(w, t.firstTags))) }
	conditions := []string{
		"@.tag = " + tag(),
		"@.tag > " + tag(),
		"@.tag IN (" + tag() + ", " + tag() + ", 0)",
		"@.tag % 3 = 1 OR @.tag = " + tag(),
		"@." + w.quote(pick(w, t.data).name) + " IS NOT NULL AND @.tag <= " + tag(),
	}
	for _, c := range t.key {
		conditions = append(conditions, "@."+c.name+" = "+w.maybeParam(fmt.Sprintf(c.keyFormat, pick(w, t.firstTags))))
	}
	if other != nil {
		conditions = append(conditions,
			"@.tag IN (SELECT tag + 2 FROM "+other.name+" WHERE tag < "+tag()+")",
			"NOT EXISTS (SELECT 1 FROM "+other.name+" o WHERE o.tag = @.tag * 2)")
	}
	return strings.ReplaceAll(pick(w, conditions), "@", t.name)
}

// selection returns the WHERE clause of a statement on one table, if it has one, and the query that counts its rows.
func (w *world) selection(t, other *randomTable) (where, countSQL string) {
	if !w.oneIn(10) {
		where = " WHERE " + w.condition(t, other)
	}
	if w.engine == maria && t.key != nil && w.oneIn(6) {
		where += " ORDER BY " + w.names(t.key) + " DESC LIMIT 3"
	}
	return where, "SELECT count(*) FROM (SELECT 1 AS one FROM " + t.name + where + ") chosen"
}

// join returns a condition that pairs a row of t with several of the other table, which it calls o.
func (w *world) join(t, other *randomTable) (on, countSQL string) {
	on = fmt.Sprintf("o.tag %% 5 = %s.tag AND o.tag > %s", t.name, w.maybeParam("1"))
	return on, fmt.Sprintf("SELECT count(*) FROM %s WHERE EXISTS (SELECT 1 FROM %s o WHERE %s)", t.name, other.name, on)
}

func (w *world) newDelete(t, other *randomTable) randomStatement {
	if other != nil && w.engine != lite && w.oneIn(4) {
		on, countSQL := w.join(t, other)
		format := by(w.target, "DELETE FROM %s USING %s o WHERE %s", "DELETE %[1]s FROM %[1]s JOIN %s o ON %s", "")
		return randomStatement{t, fmt.Sprintf(format, t.name, other.name, on), countSQL}
	}
	where, countSQL := w.selection(t, other)
	return randomStatement{t, "DELETE FROM " + t.name + where, countSQL}
}

func (w *world) newUpdate(t, other *randomTable) randomStatement {
	if other != nil && w.oneIn(5) {
		on, countSQL := w.join(t, other)
		c := pick(w, t.data)
		set := w.quote(c.name) + " = " + w.maybeParam(w.literal(c))
		sql := fmt.Sprintf("UPDATE %s SET %s FROM %s o WHERE %s", t.name, set, other.name, on)
		if w.engine == maria {
			sql = fmt.Sprintf("UPDATE %[1]s JOIN %s o ON %s SET %[1]s.%[4]s", t.name, other.name, on, set)
		}
		return randomStatement{t, sql, countSQL}
	}
	where, countSQL := w.selection(t, other)
	return randomStatement{t, "UPDATE " + t.name + " SET " + strings.Join(w.assignments(t), ", ") + where, countSQL}
}

func (w *world) assignments(t *randomTable) (set []string) {
	if t.data[0].sql == t.data[1].sql && w.oneIn(4) {
		a, b := w.quote(t.data[0].name), w.quote(t.data[1].name)
		return []string{a + " = " + pick(w, []string{b, w.literal(t.data[0])}), b + " = " + a}
	}
	for _, i := range w.random.Perm(len(t.data))[:1+w.random.IntN(3)] {
		c := t.data[i]
		value := w.maybeParam(w.literal(c))
		switch {
		case w.engine != lite && w.oneIn(8):
			value = "DEFAULT"
		case c.formulas != nil && w.oneIn(2):
			value = strings.ReplaceAll(pick(w, c.formulas), "@", w.quote(c.name))
		}
		set = append(set, w.quote(c.name)+" = "+value)
	}
	if t.key != nil && w.oneIn(4) {
		c := pick(w, t.key)
		moved := "-id"
		if c.name == "code" {
			moved = "upper(code)"
		}
		set = append(set, c.name+" = "+moved)
	}
	if t.parent != nil && w.oneIn(6) {
		for i, value := range keyValues(t.link, pick(w, t.parent.firstTags)) {
			set = append(set, t.link[i].name+" = "+w.maybeParam(value))
		}
	}
	return set
}

// newTags reserves tags that no row has, and that lie far above the keys that the database has chosen.
func (w *world) newTags() (first int) {
	w.lastTag += 1000
	return w.lastTag
}

func (w *world) newInsert(t *randomTable) randomStatement {
	key := t.key
	if t.generatedKey && !w.oneIn(3) {
		key = nil
	}
	columns := slices.Concat(key, t.otherColumns())
	columns = columns[:len(columns)-w.random.IntN(len(t.data))]
	first := w.newTags()
	rows := make([]string, 1+w.random.IntN(4))
	for i := range rows {
		values := slices.Concat(keyValues(key, first+i), w.otherValues(t, first+i))[:len(columns)]
		for j := range values {
			values[j] = w.maybeParam(values[j])
			if w.engine != lite && columns[j].values != nil && w.oneIn(8) {
				values[j] = "DEFAULT"
			}
		}
		rows[i] = "(" + strings.Join(values, ", ") + ")"
	}
	sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", t.name, w.names(columns), strings.Join(rows, ", "))
	return randomStatement{t, sql, fmt.Sprint("SELECT ", len(rows))}
}

// newUpsert proposes a new row, and one with the key of a row that the table had at first.
func (w *world) newUpsert(t *randomTable) randomStatement {
	first := w.newTags()
	var rows []string
	for i, keyTag := range []int{first, pick(w, t.firstTags)} {
		values := slices.Concat(keyValues(t.key, keyTag), w.otherValues(t, first+i))
		for j := range values {
			values[j] = w.maybeParam(values[j])
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	onConflict := "ON CONFLICT (" + w.names(t.key) + ") DO UPDATE SET %[1]s = excluded.%[1]s"
	clause := by(w.target, onConflict, "ON DUPLICATE KEY UPDATE %[1]s = VALUES(%[1]s)", onConflict)
	sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s %s", t.name, w.names(slices.Concat(t.key, t.otherColumns())),
		strings.Join(rows, ", "), fmt.Sprintf(clause, w.quote(pick(w, t.data).name)))
	return randomStatement{t, sql, "SELECT 2"}
}

// newCopy inserts copies of some of the table's first rows.
func (w *world) newCopy(t *randomTable) randomStatement {
	tag := fmt.Sprint("tag + ", w.newTags())
	columns := []randomColumn{{name: "tag"}}
	values := []string{tag}
	for _, c := range t.key {
		if t.generatedKey {
			break
		}
		columns = append(columns, c)
		if c.name == "id" {
			values = append(values, tag)
		} else {
			values = append(values, "CAST("+tag+by(w.target, " AS text)", " AS char)", " AS text)"))
		}
	}
	copied := slices.Concat(t.link, t.data)
	from := fmt.Sprintf(" FROM %s WHERE tag <= %d AND (%s)", t.name, firstRows, w.condition(t, nil))
	sql := fmt.Sprintf("INSERT INTO %s (%s, %s) SELECT %s, %[3]s%[5]s", t.name, w.names(columns), w.names(copied),
		strings.Join(values, ", "), from)
	return randomStatement{t, sql, "SELECT count(*)" + from}
}
