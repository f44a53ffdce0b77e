package storage

import (
	"database/sql"
	"errors"
	"slices"
	"testing"

	"modernc.org/sqlite"
)

func TestAKeptStatementCanRunInsideItsOwnRows(t *testing.T) {
	connector, err := sqlite.NewConnector(":memory:")
	must(t, err)
	db := sql.OpenDB(jobConnector{connector})
	tx, err := db.Begin()
	must(t, err)
	const query = "SELECT $1 AS river_n UNION ALL SELECT $1 + 1"
	var got []int
	for range 2 {
		rows, err := tx.Query(query, 1)
		must(t, err)
		for rows.Next() {
			var outer, inner int
			must(t, errors.Join(rows.Scan(&outer), tx.QueryRow(query, 7).Scan(&inner)))
			got = append(got, outer, inner)
		}
		must(t, errors.Join(rows.Err(), rows.Close()))
	}
	if must(t, errors.Join(tx.Commit(), db.Close())); !slices.Equal(got, []int{1, 7, 2, 7, 1, 7, 2, 7}) {
		t.Errorf("got %v", got)
	}
}
