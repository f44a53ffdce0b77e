package sqlite

import (
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var actions = map[string]driver.Action{
	"CASCADE":     driver.Cascade,
	"SET NULL":    driver.SetNull,
	"SET DEFAULT": driver.SetDefault,
}

func (t *table) readReferences() error {
	rows, err := t.session.conn.texts(`SELECT t.name, t.sql, f.seq, f."from", f."to", f.on_delete, f.on_update,
			(SELECT type FROM pragma_table_xinfo(t.name) WHERE name = f."from" COLLATE NOCASE)
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) f
		WHERE t.type = 'table' AND t.rootpage > 0 AND f."table" = ?1 COLLATE NOCASE
		ORDER BY t.name, f.id, f.seq`, t.Label)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row[2] == "0" {
			child, err := sqltext.ReadTableDefinition(row[1])
			t.References = append(t.References, driver.Reference{
				Table:    sqltext.Name{Schema: "main", Name: row[0]},
				OnDelete: actions[row[5]],
				OnUpdate: actions[row[6]],
				Deferred: err != nil || child.Defers,
			})
		}
		reference := &t.References[len(t.References)-1]
		place := t.place(row[4])
		if n := len(reference.Columns); row[4] == "" && n < len(t.primary) {
			place = t.primary[n]
		}
		if place < 0 {
			return driver.Errorf(driver.Rejected, "foreign key mismatch - %q referencing %q", row[0], t.Label)
		}
		reference.Columns = append(reference.Columns, row[3])
		reference.Referenced = append(reference.Referenced, place)
		reference.Compared = append(reference.Compared, t.compared(place, row[7]))
	}
	return nil
}

// compared is how a foreign key compares a child's column of a declared type with the parent's column at a place:
// in the parent's collation, and as a number if the parent's is the rowid.
func (t *table) compared(place int, childType string) string {
	const strict = true // the type ANY may convert nothing
	if own := affinityOf(childType, strict); place == t.rowid && (own == textAffinity || own == noAffinity) {
		return fmt.Sprintf("%s(%%s, %d, 0)", storedFunction, numericAffinity)
	}
	return "%s COLLATE " + t.session.Quote(detailOf(&t.Fields[place]).collation)
}

// readOrphans reads the table's own foreign keys. A program that has not switched them on can break them.
func (t *table) readOrphans() error {
	rows, err := t.session.conn.texts(`SELECT f.seq, f."from", f."table",
			coalesce(f."to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1))
		FROM pragma_foreign_key_list(?1) f ORDER BY f.id, f.seq`, t.Label)
	if err != nil {
		return err
	}
	quote := t.session.Quote
	var places []int
	var given, equal []string
	for i, row := range rows {
		own := quote(t.Label) + "." + quote(row[1])
		places = append(places, t.place(row[1]))
		given = append(given, own+" IS NOT NULL")
		equal = append(equal, "xagent_parent."+quote(row[3])+" = +"+own) // the parent's affinity decides
		if i+1 < len(rows) && rows[i+1][0] != "0" {
			continue
		}
		condition := fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM main.%s AS xagent_parent WHERE %s)",
			strings.Join(given, " AND "), quote(row[2]), strings.Join(equal, " AND "))
		t.Orphans = append(t.Orphans, driver.Orphans{Places: places, Condition: condition})
		places, given, equal = nil, nil, nil
	}
	return nil
}
