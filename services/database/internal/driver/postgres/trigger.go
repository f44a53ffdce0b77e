package postgres

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

type triggerFacts struct {
	Name, Function, Language, Source string
	// Type has the bits of pg_trigger.tgtype.
	Type int
	// Arguments is in hex. Each ends in a zero byte.
	Arguments string
}

// beforeEachRow has the bits of a trigger that can alter or skip the row that fires it.
const beforeEachRow = 1 | 2

var triggerEvents = map[int]driver.Events{
	4: driver.OnInsert, 8: driver.OnDelete, 16: driver.OnUpdate, 32: driver.OnTruncate,
}

// stampsItsArgument has the functions in C, built in or contributed, that set the column that they are given first.
var stampsItsArgument = []string{
	"tsvector_update_trigger", "tsvector_update_trigger_column", "moddatetime", "insert_username",
}

func (f triggerFacts) addTo(t *driver.Shape) {
	trigger := driver.Trigger{Name: f.Name}
	for bit, event := range triggerEvents {
		if f.Type&bit != 0 {
			trigger.Events |= event
		}
	}
	var columns []string
	keepsRow := false
	switch {
	case f.Language == "plpgsql":
		stamp, only := sqltext.Stamps(f.Source, dialect)
		columns = stamp.Columns
		trigger.OnlyStamps = only && !stamp.Uses.CallsRoutine()
		keepsRow = returnsItsRow(f.Source, trigger.Events)
	case (f.Language == "c" || f.Language == "internal") && slices.Contains(stampsItsArgument, f.Function):
		arguments, _ := hex.DecodeString(f.Arguments) // the server has written it
		column, _, _ := strings.Cut(string(arguments), "\x00")
		columns = []string{column}
		trigger.OnlyStamps, keepsRow = true, true
	}
	if !slices.Contains(t.Triggers, trigger) { // each partition has a copy
		t.Triggers = append(t.Triggers, trigger)
	}
	if f.Type&beforeEachRow != beforeEachRow {
		return
	}
	if !keepsRow {
		hide(t, trigger.Events, "shape.trigger")
	}
	for i := range t.Fields {
		if slices.Contains(columns, t.Fields[i].Name) {
			t.Fields[i].Stamped |= trigger.Events &^ driver.OnDelete
		}
	}
}

var (
	// notCode matches the comments and the strings of PL/pgSQL.
	notCode     = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'[^']*'`)
	returned    = regexp.MustCompile(`\breturn\b([^;]*)`)
	replacesNew = regexp.MustCompile(`(;|\b(begin|then|else|loop))\s*new\s*:?=|\binto\s+(strict\s+)?new\b[^.]`)
)

// returnsItsRow reports whether a function, by its text, always hands on the row that it was given.
func returnsItsRow(source string, events driver.Events) bool {
	code := strings.ToLower(notCode.ReplaceAllString(source, " "))
	deletes := events.Has(driver.OnDelete)
	returnsOld := false
	all := returned.FindAllStringSubmatch(code, -1)
	for _, match := range all {
		switch strings.Join(strings.Fields(match[1]), "") {
		case "new":
		case "coalesce(new,old)":
			returnsOld = true
		case "old":
			returnsOld = true
			if !deletes {
				return false
			}
		default:
			return false
		}
	}
	// In a DELETE, NEW is NULL, which skips the row.
	return (returnsOld || !deletes || all == nil) && !replacesNew.MatchString(code)
}
