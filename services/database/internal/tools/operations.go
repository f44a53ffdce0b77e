package tools

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/tools/change"
)

// operationsOf says what statements do, from their text alone. It is nil if that cannot be told of every one.
func operationsOf(requests []driver.Request, engine sqltext.Engine) []sqltext.Operation {
	var all []sqltext.Operation
	for _, r := range requests {
		operations := operationsAs(r.SQL, sqltext.Dialect{Engine: engine})
		if engine == sqltext.MySQL && strings.ContainsAny(r.SQL, `\"`) {
			// The server's sql_mode decides where a string ends, and must not change what the statement does.
			other := operationsAs(r.SQL, sqltext.Dialect{Engine: engine, NoBackslashEscapes: true, ANSIQuotes: true})
			if other != nil && !slices.Equal(operations, other) {
				return nil
			}
		}
		if operations == nil {
			return nil
		}
		for _, operation := range operations {
			if !slices.Contains(all, operation) {
				all = append(all, operation)
			}
		}
	}
	return all
}

func operationsAs(sql string, d sqltext.Dialect) []sqltext.Operation {
	s, err := sqltext.Parse(sql, d)
	if err != nil {
		return nil
	}
	evaluated := s.Whole()
	if w, err := s.Write(); err == nil {
		evaluated = sqltext.Concat(w.Pieces()...)
	}
	hasRoutines := d.Engine != sqltext.SQLite
	if hasRoutines && (s.ChangesRows() || s.FillsTable()) && evaluated.Uses().CallsRoutine() {
		return nil
	}
	return s.OperationList()
}

// describeOperations spells operations for rules. A rule that asks or denies also matches a table with or without
// its schema, and the words of SQL, as in "delete from customer".
func describeOperations(operations []sqltext.Operation, r Resource) protocol.Description {
	var d protocol.Description
	if len(operations) > protocol.MaxOperations {
		return d
	}
	for _, operation := range operations {
		object := operation.Object
		if engines[r.Type] == sqltext.SQLite {
			object = sqltext.Name{Schema: strings.ToLower(object.Schema), Name: strings.ToLower(object.Name)}
		}
		text := strings.TrimSpace(operation.Action + " " + spell(object))
		if slices.Contains(d.Operations, text) {
			continue
		}
		d.Operations = append(d.Operations, text)
		if object.Name == "" {
			continue
		}
		if d.Aliases == nil {
			d.Aliases = map[string][]string{}
		}
		for _, action := range append([]string{operation.Action}, otherWords[operation.Action]...) {
			for _, name := range []string{object.Name, cmp.Or(object.Schema, r.Schema) + "." + object.Name} {
				if alias := action + " " + name; alias != text {
					d.Aliases[text] = append(d.Aliases[text], alias)
				}
			}
		}
	}
	return d
}

// otherWords has what else a rule may call an action. Whoever may not delete rows may not lose them all at once.
var otherWords = map[string][]string{
	"insert":       {"insert into"},
	"delete":       {"delete from"},
	"truncate":     {"truncate table", "delete", "delete from"},
	"drop table":   {"drop", "delete", "delete from"},
	"alter table":  {"alter"},
	"create table": {"create"},
}

var plainName = regexp.MustCompile(`^[\pL\pN_$]*$`)

// spell quotes a name that could pass for several.
func spell(name sqltext.Name) string {
	quoted := func(part string) string {
		if plainName.MatchString(part) {
			return part
		}
		return strconv.Quote(part)
	}
	if name.Schema == "" {
		return quoted(name.Name)
	}
	return quoted(name.Schema) + "." + quoted(name.Name)
}

// scopeOf offers a grant for these kinds of statement on these tables, if all of them change rows.
func scopeOf(operations []sqltext.Operation, texts []string) *protocol.Scope {
	other := slices.ContainsFunc(operations, func(o sqltext.Operation) bool {
		return o.Action != "insert" && o.Action != "update" && o.Action != "delete" && o.Action != "select"
	})
	if other || texts == nil {
		return nil
	}
	kinds := strings.Join(slices.Sorted(slices.Values(texts)), ", ")
	return &protocol.Scope{Key: kinds, Text: core.Texts.English("scope.statements", kinds, change.ScopeRows)}
}
