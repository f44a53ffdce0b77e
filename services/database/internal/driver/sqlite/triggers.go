package sqlite

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var events = map[string]driver.Events{"INSERT": driver.OnInsert, "UPDATE": driver.OnUpdate, "DELETE": driver.OnDelete}

func (t *table) readTriggers() error {
	rows, err := t.session.conn.texts(`SELECT name, sql FROM sqlite_schema
		WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE ORDER BY name`, t.Label)
	if err != nil {
		return err
	}
	// A trigger stamps by an UPDATE, which fires the triggers for that in turn.
	var updatesOn driver.Events
	for _, row := range rows {
		trigger, updates := t.readTrigger(row[0], row[1])
		t.Triggers = append(t.Triggers, trigger)
		if updates {
			updatesOn |= trigger.Events
		}
	}
	for i := range t.Triggers {
		if t.Triggers[i].Events.Has(driver.OnUpdate) {
			t.Triggers[i].Events |= updatesOn
		}
	}
	for i := range t.Fields {
		if t.Fields[i].Stamped.Has(driver.OnUpdate) {
			t.Fields[i].Stamped |= updatesOn
		}
	}
	return nil
}

// readTrigger also reports whether the trigger updates its own table.
func (t *table) readTrigger(name, sql string) (trigger driver.Trigger, updates bool) {
	trigger = driver.Trigger{Name: name, Events: rowEvents}
	head, ok := sqltext.ReadTriggerHead(sql)
	if ok {
		trigger.Events = events[head.Event]
	}
	if head.Skips {
		t.cannotForesee(trigger.Events, "shape.skipping_trigger")
	}
	stamp, only := sqltext.Stamps(sql, dialect)
	trigger.OnlyStamps = only && t.isUnique(stamp.Key) && !slices.ContainsFunc(stamp.Uses.Functions, acts)
	for _, column := range stamp.Columns {
		place := t.place(column)
		if place < 0 || t.isReferredTo(place) || t.Fields[place].Resolves {
			trigger.OnlyStamps = false
		}
		if place >= 0 {
			t.Fields[place].Stamped |= trigger.Events
			// SQLite has no type for times, so only what the trigger stores can tell.
			t.Fields[place].Clock = len(stamp.Uses.Niladic) > 0 || slices.ContainsFunc(stamp.Uses.Functions, tellsTime)
		}
	}
	t.session.stampers[name] = trigger.OnlyStamps
	return trigger, len(stamp.Columns) > 0
}

// isUnique reports whether at most one row has given values in the columns.
func (t *table) isUnique(columns []string) bool {
	var places []int
	for _, column := range columns {
		place := t.place(column)
		if place < 0 { // only the rowid is no field
			return true
		}
		places = append(places, place)
	}
	return slices.ContainsFunc(t.Uniques, func(unique []int) bool {
		return !slices.ContainsFunc(unique, func(place int) bool { return !slices.Contains(places, place) })
	})
}

// isReferredTo reports a column by which a row is found, so that setting it is more than a stamp.
func (t *table) isReferredTo(place int) bool {
	refers := func(r driver.Reference) bool { return slices.Contains(r.Referenced, place) }
	return slices.Contains(t.Key, place) || slices.ContainsFunc(t.References, refers)
}
