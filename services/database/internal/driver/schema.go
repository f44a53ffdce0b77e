package driver

import (
	"context"
	"encoding/json"
	"strings"
)

// maxCatalogRows bounds each query of the catalog.
const maxCatalogRows = 200_000

// Table is a table or a view.
type Table struct {
	// ID is the engine's own handle, and Qualified the name with its schema, if it has one.
	ID        string `json:"-"`
	Qualified string `json:"-"`
	// Name is what a statement would call it.
	Name        string        `json:"name"`
	Kind        string        `json:"kind"`
	Comment     string        `json:"comment,omitempty"`
	Columns     []TableColumn `json:"columns,omitempty"`
	PrimaryKey  []string      `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey  `json:"foreign_keys,omitempty"`
	Indexes     []Index       `json:"indexes,omitempty"`
}

// TableColumn is a column of a table.
type TableColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	Default  string `json:"default,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// ForeignKey points from columns of a table to those of another.
type ForeignKey struct {
	Columns           []string `json:"columns"`
	References        string   `json:"references"`
	ReferencedColumns []string `json:"referenced_columns"`
}

// Index is an index other than the primary key.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
	Where   string   `json:"where,omitempty"`
}

// Catalog implements Tables and Describe with an engine's queries. In all but
// TablesSQL, {ids} stands for the placeholders of the tables' IDs.
type Catalog struct {
	// TablesSQL returns id, qualified name, name, kind, comment.
	TablesSQL string
	// ColumnsSQL returns table id, name, type, nullable (YES or NO), default, comment.
	ColumnsSQL string
	// IndexesSQL returns table id, index, role (primary, unique or index), column, condition; in order, a row for each column.
	IndexesSQL string
	// ForeignKeysSQL returns table id, key, column, referenced table, referenced column; likewise.
	ForeignKeysSQL string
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
		r.Params, marks = append(r.Params, param), append(marks, c.Placeholder(i+1))
	}
	r.SQL = strings.ReplaceAll(sql, "{ids}", strings.Join(marks, ","))
	var rows Strings
	out, err := c.Read(ctx, r, &rows)
	if err == nil && out.Truncated {
		err = Errorf(Failed, "the catalog has more than %d entries; query it with db_query", maxCatalogRows)
	}
	return rows, err
}

// Tables implements Driver.
func (c Catalog) Tables(ctx context.Context) ([]Table, error) {
	rows, err := c.Query(ctx, c.TablesSQL)
	tables := make([]Table, len(rows))
	for i, r := range rows {
		tables[i] = Table{ID: r[0], Qualified: r[1], Name: r[2], Kind: r[3], Comment: r[4]}
	}
	return tables, err
}

// Describe implements Driver.
func (c Catalog) Describe(ctx context.Context, tables []Table) error {
	if len(tables) == 0 {
		return nil
	}
	var ids []string
	byID := map[string]*Table{}
	for i, t := range tables {
		ids, byID[t.ID] = append(ids, t.ID), &tables[i]
	}
	for _, part := range []struct {
		sql string
		add func(t *Table, r []string, first bool)
	}{{c.ColumnsSQL, addColumn}, {c.IndexesSQL, addIndexColumn}, {c.ForeignKeysSQL, addKeyColumn}} {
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

func addColumn(t *Table, r []string, _ bool) {
	t.Columns = append(t.Columns, TableColumn{Name: r[1], Type: r[2], Nullable: r[3] == "YES", Default: r[4], Comment: r[5]})
}

func addIndexColumn(t *Table, r []string, first bool) {
	switch {
	case r[2] == "primary":
		t.PrimaryKey = append(t.PrimaryKey, r[3])
	case first || len(t.Indexes) == 0:
		t.Indexes = append(t.Indexes, Index{Name: r[1], Unique: r[2] == "unique", Columns: []string{r[3]}, Where: r[4]})
	default:
		last := &t.Indexes[len(t.Indexes)-1]
		last.Columns = append(last.Columns, r[3])
	}
}

func addKeyColumn(t *Table, r []string, first bool) {
	if first {
		t.ForeignKeys = append(t.ForeignKeys, ForeignKey{References: r[3]})
	}
	last := &t.ForeignKeys[len(t.ForeignKeys)-1]
	last.Columns, last.ReferencedColumns = append(last.Columns, r[2]), append(last.ReferencedColumns, r[4])
}
