package change

import (
	"os"
	"reflect"
	"testing"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var firstRecord = record{
	Secrets: []string{"hunter2"},
	Steps: [][]recordedEffect{{{
		Schema: "public", Table: "t", Label: "t", Only: true, Event: driver.OnUpdate, Cascade: true, Follows: true,
		Columns: []recordedColumn{{Name: "id", Type: "int", Key: true}, {Name: "s", Type: "blob", Assigned: true}},
		Rows: []recordedRow{
			{Before: []driver.Value{{Text: "1"}, {Text: "\xff"}}, After: []driver.Value{asBefore, null}},
		},
	}}},
}

// An upgrade must not take away the undos of the last week.
func TestARecordOfTheFirstVersionIsRead(t *testing.T) {
	data, err := os.ReadFile("testdata/record-1.bin")
	if err != nil {
		t.Fatal(err)
	}
	got, err := decodeRecord(data)
	if err != nil || !reflect.DeepEqual(got, firstRecord) {
		t.Errorf("got %+v, %v", got, err)
	}
	data[0]++
	if _, err := decodeRecord(data); err == nil {
		t.Error("a record of a later version was read")
	}
}
