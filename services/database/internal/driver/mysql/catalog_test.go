package mysql

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// The catalog here answers as that of MySQL 5.7 does.
func TestAServerWithoutCheckConstraintsIsDescribed(t *testing.T) {
	d := &database{Catalog: catalog}
	d.Read = func(_ context.Context, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
		if strings.Contains(r.SQL, "information_schema.check_constraints") {
			return driver.Outcome{}, errors.New("Unknown table 'check_constraints' in information_schema")
		}
		if strings.Contains(r.SQL, "information_schema.partitions") {
			sink.Row([]driver.Cell{{Data: []byte("t")}, {Data: []byte("partition_by")}, {Data: []byte("HASH (id)")}})
		}
		return driver.Outcome{}, nil
	}
	tables := []driver.Table{{ID: "t"}}
	err := d.Describe(t.Context(), tables)
	if err != nil || tables[0].PartitionBy != "HASH (id)" {
		t.Errorf("got %+v and %v", tables, err)
	}
}
