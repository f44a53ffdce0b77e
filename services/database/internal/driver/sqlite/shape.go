package sqlite

import (
	"context"
	"slices"
	"strconv"
	"strings"

	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const rowEvents = driver.OnInsert | driver.OnUpdate | driver.OnDelete

// rowidNames are the names of the rowid, unless a column has taken them.
var rowidNames = []string{"rowid", "_rowid_", "oid"}

// table is a Shape while it is read from the catalog.
type table struct {
	*driver.Shape
	session          *session
	hasRowid, strict bool
	definition       sqltext.TableDefinition
	// primary has the places of the primary key's columns, and rowid that of the rowid, or -1.
	primary []int
	rowid   int
}

func (s *session) Shape(ctx context.Context, name sqltext.Name, _ bool) (*driver.Shape, error) {
	s.with(ctx)
	shape, err := s.shape(name)
	if err != nil {
		return nil, s.reject(ctx, err)
	}
	return shape, nil
}

func (s *session) shape(name sqltext.Name) (*driver.Shape, error) {
	found, err := s.conn.texts(`SELECT schema, name, type, wr, strict FROM pragma_table_list(?1)
		WHERE ?2 = '' OR schema = ?2 COLLATE NOCASE ORDER BY schema <> 'temp'`, name.Name, name.Schema)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	schema, label, kind := found[0][0], found[0][1], found[0][2]
	t := &table{session: s, hasRowid: found[0][3] == "0", strict: found[0][4] == "1", rowid: -1}
	t.Shape = &driver.Shape{
		Name:  sqltext.Name{Schema: schema, Name: label},
		Label: label,
		SQL:   schema + "." + s.Quote(label),
	}
	steps := []func() error{t.readFields}
	switch {
	case kind == "view":
		t.cannotForesee(rowEvents, "shape.view")
	case kind != "table":
		t.cannotForesee(rowEvents, "shape.virtual")
	case schema != "main" || strings.HasPrefix(label, "sqlite_"):
		t.cannotForesee(rowEvents, "shape.internal")
	default:
		steps = []func() error{
			t.readDefinition, t.readFields, t.readKeys, t.readReferences, t.readOrphans, t.readTriggers,
		}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t.Shape, nil
}

func (t *table) cannotForesee(events driver.Events, why locale.Code) {
	t.Opaque |= events
	t.WhyOpaque = why
}

// place finds a column in Fields, or returns -1.
func (t *table) place(column string) int {
	named := func(name string) bool { return sqltext.SQLite.SameColumn(name, column) }
	place := slices.IndexFunc(t.Fields, func(f driver.TableField) bool { return named(f.Name) })
	if place < 0 && slices.ContainsFunc(rowidNames, named) {
		return t.rowid
	}
	return place
}

func (t *table) readDefinition() error {
	rows, err := t.session.conn.texts("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?1", t.Label)
	if err != nil {
		return err
	}
	t.definition, err = sqltext.ReadTableDefinition(rows[0][0])
	if err != nil {
		return &driver.Error{Kind: driver.Rejected, Cause: err}
	}
	t.Checked = t.definition.Checked
	return nil
}

func (t *table) readFields() error {
	rows, err := t.session.conn.texts(`SELECT name, type, "notnull", dflt_value, pk
		FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1 ORDER BY cid`, t.Label, t.Name.Schema)
	if err != nil {
		return err
	}
	if t.Opaque == 0 && len(rows) != len(t.definition.Columns) {
		return &driver.Error{Kind: driver.Rejected, Cause: sqltext.ErrNotUnderstood}
	}
	ranks := map[int]int{}
	for i, row := range rows {
		d := detail{affinity: affinityOf(row[1], t.strict)}
		field := driver.TableField{
			Name:    row[0],
			Type:    strings.ToLower(row[1]),
			NotNull: row[2] == "1",
			Default: sqltext.DefaultValue(row[3]),
		}
		if t.Opaque == 0 {
			d.collation = t.definition.Columns[i].Collation
			field.Generated = t.definition.Columns[i].Generated
			field.Resolves = t.definition.Columns[i].Resolves
		}
		if field.Resolves {
			t.session.resolvers[strings.ToLower(t.Label)] = true
		}
		field.Implicit = field.Generated != ""
		if t.strict {
			d.demands = strictClasses[strings.ToUpper(row[1])]
		}
		field.Detail = d
		field.Fold = d.fold
		t.Fields = append(t.Fields, field)
		if rank, _ := strconv.Atoi(row[4]); rank > 0 {
			ranks[i] = rank
			t.primary = append(t.primary, i)
		}
	}
	slices.SortFunc(t.primary, func(a, b int) int { return ranks[a] - ranks[b] })
	return nil
}

// readKeys prefers a declared key to the rowid, which VACUUM may change, and which a later row may take.
func (t *table) readKeys() error {
	if t.session.conn.keyIsRowid(t.Label) {
		t.setRowid(t.primary[0])
	}
	indexes, err := t.session.conn.texts(`SELECT name, partial FROM pragma_index_list(?1) WHERE "unique"
		ORDER BY origin <> 'pk', name`, t.Label)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		places, err := t.indexedColumns(index[0])
		if err != nil {
			return err
		}
		if places == nil || index[1] == "1" {
			t.OtherUniques = true
			continue
		}
		t.Uniques = append(t.Uniques, places)
		unfit := func(place int) bool { return !t.Fields[place].NotNull || t.Fields[place].Generated != "" }
		if t.Key == nil && !slices.ContainsFunc(places, unfit) {
			t.Key = places
		}
	}
	free := slices.IndexFunc(rowidNames, func(name string) bool { return t.place(name) < 0 })
	if t.Key == nil && t.hasRowid && free >= 0 {
		t.Fields = append(t.Fields, driver.TableField{Name: rowidNames[free], Type: "integer", Implicit: true})
		t.setRowid(len(t.Fields) - 1)
	}
	return nil
}

func (t *table) setRowid(place int) {
	t.rowid = place
	t.Key = []int{place}
	t.Uniques = append(t.Uniques, t.Key)
	field := &t.Fields[place]
	field.NotNull = true
	field.Serial = true
	field.NullIsSerial = true
	field.Default = "" // SQLite ignores it
	field.Detail = detail{affinity: numericAffinity, demands: lib.SQLITE_INTEGER, collation: "BINARY"}
}

// indexedColumns is nil for an index on an expression, or in another collation than its columns compare in.
func (t *table) indexedColumns(index string) ([]int, error) {
	parts, err := t.session.conn.texts(
		"SELECT cid, upper(coll) FROM pragma_index_xinfo(?1) WHERE key ORDER BY seqno", index)
	if err != nil {
		return nil, err
	}
	var places []int
	for _, part := range parts {
		place, _ := strconv.Atoi(part[0])
		if place < 0 || detailOf(&t.Fields[place]).collation != part[1] {
			return nil, nil
		}
		places = append(places, place)
	}
	return places, nil
}
