package driver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

// maxCatalogRows bounds each query of the catalog.
const maxCatalogRows = 200_000

// Catalog implements Tables and Describe with an engine's queries. In all but TablesSQL, {ids} stands for the
// placeholders of the tables' IDs. An engine may leave out the last columns of a query, if it has nothing for them.
type Catalog struct {
	// TablesSQL returns id, qualified name, name, kind, comment, the table that it is a partition of,
	// and a JSON list of those that it inherits from.
	TablesSQL string
	// ColumnsSQL returns table id, name, type, nullable (YES or NO), default, comment,
	// access (read, write or none), collation, the type's definition.
	ColumnsSQL string
	// IndexesSQL returns, in order, a row for each column: table id, index, role (primary, unique or index), column,
	// condition, method, SQLite's CREATE INDEX, whether the column is only included, whether the index is invalid,
	// and which partitions have it if the table does not.
	IndexesSQL string
	// ForeignKeysSQL returns likewise: table id, key, column, referenced table, referenced column,
	// the rules on delete and on update, and which partitions have it if the table does not.
	ForeignKeysSQL string
	// FactsSQL returns table id, the JSON name of a field of Table, and a value for it. It may be empty.
	FactsSQL string
	// ExtrasSQL is like FactsSQL, for a table that is described alone.
	ExtrasSQL string
	// Placeholder names the parameter n, counted from 1.
	Placeholder func(n int) string
	// Read runs a query without masking its result.
	Read func(ctx context.Context, r Request, sink Sink) (Outcome, error)
}

// Strings is a Sink that keeps a result of the catalog, with NULL as "".
type Strings [][]string

// Columns implements Sink.
func (*Strings) Columns([]Column) {}

// Row implements Sink.
func (s *Strings) Row(cells []Cell) bool {
	row := make([]string, len(cells))
	for i, c := range cells {
		row[i] = string(c.Data)
	}
	*s = append(*s, row)
	return len(*s) <= maxCatalogRows
}

// Query runs a query of the catalog about the given IDs.
func (c Catalog) Query(ctx context.Context, sql string, ids ...string) (Strings, error) {
	r := Request{MaxRowBytes: MaxRowBytes}
	var marks []string
	for i, id := range ids {
		param, _ := json.Marshal(id)
		r.Params = append(r.Params, param)
		marks = append(marks, c.Placeholder(i+1))
	}
	if c.Placeholder(1) == "?" { // such a placeholder cannot be used twice
		r.Params = slices.Repeat(r.Params, strings.Count(sql, "{ids}"))
	}
	r.SQL = strings.ReplaceAll(sql, "{ids}", strings.Join(marks, ","))
	var rows Strings
	out, err := c.Read(ctx, r, &rows)
	if err == nil && out.Truncated {
		err = Errorf(Failed, "the catalog has more than %d entries; query it with db_query", maxCatalogRows)
	}
	return rows, err
}

// row is a row of the catalog.
type row []string

func (r row) at(i int) string {
	if i >= len(r) {
		return ""
	}
	return r[i]
}

// Tables implements Driver.
func (c Catalog) Tables(ctx context.Context) ([]Table, error) {
	rows, err := c.Query(ctx, c.TablesSQL)
	if err != nil {
		return nil, err
	}
	tables := make([]Table, len(rows))
	for i, cells := range rows {
		r := row(cells)
		tables[i] = Table{ID: r[0], Qualified: r[1], Name: r[2], Kind: r[3], Comment: r[4], PartitionOf: r.at(5)}
		if r.at(6) == "" {
			continue
		}
		if err := json.Unmarshal([]byte(r[6]), &tables[i].Inherits); err != nil {
			return nil, Errorf(Failed, "the catalog's list of parent tables cannot be read")
		}
	}
	return tables, nil
}

// Describe implements Driver.
func (c Catalog) Describe(ctx context.Context, tables []Table) error {
	if len(tables) == 0 {
		return nil
	}
	var ids []string
	byID := map[string]*Table{}
	for i, t := range tables {
		ids = append(ids, t.ID)
		byID[t.ID] = &tables[i]
	}
	extras := ""
	if len(tables) == 1 {
		extras = c.ExtrasSQL
	}
	for _, part := range []struct {
		sql string
		// first is set for the first row of an index or a key.
		add func(t *Table, r row, first bool)
	}{
		{c.ColumnsSQL, addColumn},
		{c.IndexesSQL, addIndexColumn},
		{c.ForeignKeysSQL, addKeyColumn},
		{c.FactsSQL, addFact},
		{extras, addFact},
	} {
		if part.sql == "" {
			continue
		}
		rows, err := c.Query(ctx, part.sql, ids...)
		if err != nil {
			return err
		}
		for i, r := range rows {
			if t := byID[r[0]]; t != nil {
				part.add(t, r, i == 0 || rows[i-1][0] != r[0] || rows[i-1][1] != r[1])
			}
		}
	}
	return nil
}

func addColumn(t *Table, r row, _ bool) {
	access := r.at(6)
	if access == "write" || access == "none" {
		t.Note = "This account may not read every column, so SELECT * fails. Those that it cannot use are left out."
	}
	if access == "none" {
		return
	}
	t.Columns = append(t.Columns, TableColumn{
		Name:           r[1],
		Type:           r[2],
		Nullable:       r[3] == "YES",
		Default:        r[4],
		Comment:        r[5],
		Unreadable:     access == "write",
		Collation:      r.at(7),
		TypeDefinition: r.at(8),
	})
}

func addIndexColumn(t *Table, r row, first bool) {
	role := r[2]
	column := r[3]
	included := r.at(7) == "t"
	onlyOn := r.at(9)
	if role == "primary" && onlyOn == "" {
		if !included {
			t.PrimaryKey = append(t.PrimaryKey, column)
		}
		return
	}
	if first || len(t.Indexes) == 0 {
		t.Indexes = append(t.Indexes, Index{
			Name:    r[1],
			Unique:  role != "index",
			Primary: role == "primary",
			Where:   r[4],
			Method:  r.at(5),
			Invalid: r.at(8) == "t",
			OnlyOn:  onlyOn,
		})
	}
	index := &t.Indexes[len(t.Indexes)-1]
	switch statement := r.at(6); {
	case statement != "":
		index.Columns, index.Where = sqltext.IndexParts(statement)
	case included:
		index.Include = append(index.Include, column)
	default:
		index.Columns = append(index.Columns, column)
	}
}

func addKeyColumn(t *Table, r row, first bool) {
	if first {
		t.ForeignKeys = append(t.ForeignKeys, ForeignKey{
			References: r[3],
			OnDelete:   keyRule(r[5]),
			OnUpdate:   keyRule(r[6]),
			OnlyOn:     r.at(7),
		})
	}
	key := &t.ForeignKeys[len(t.ForeignKeys)-1]
	key.Columns = append(key.Columns, r[2])
	key.ReferencedColumns = append(key.ReferencedColumns, r[4])
}

func keyRule(rule string) string {
	if rule == "NO ACTION" || rule == "RESTRICT" {
		return ""
	}
	return rule
}

func addFact(t *Table, r row, _ bool) {
	switch field, value := r[1], r[2]; field {
	case "constraints":
		t.Constraints = append(t.Constraints, value)
	case "server":
		t.Server = value
	case "partition_by":
		t.PartitionBy = value
	case "partition_bound":
		t.PartitionBound = value
	case "definition":
		t.Definition = value
	case "referenced_by":
		t.ReferencedBy = append(t.ReferencedBy, value)
	case "triggers":
		t.Triggers = append(t.Triggers, value)
	case "policies":
		t.Policies = append(t.Policies, value)
	}
}
