package sqlite

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// heldSink keeps its statement running until it is closed.
type heldSink chan struct{}

func (heldSink) Columns([]driver.Column) {}

func (h heldSink) Row([]driver.Cell) bool {
	<-h
	return true
}

func TestUsersWriteToAFileInTurn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shared.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		target := driver.Target{Path: path, Writable: true, MaxConnections: 16, Places: driver.NewPlaces(32, time.Hour)}
		run := func(user, sql string, sink driver.Sink) {
			own := target
			own.Owner = user
			request := driver.Request{SQL: sql, Write: true, MaxRowBytes: driver.MaxRowBytes}
			if _, err := New(own).Run(t.Context(), request, sink); err != nil {
				t.Error(err)
			}
		}
		run("admin", "CREATE TABLE log (who text)", nil)

		held := make(heldSink)
		var writes sync.WaitGroup
		for _, user := range "aaaaaaaab" {
			writes.Go(func() { run(string(user), "INSERT INTO log VALUES ('"+string(user)+"') RETURNING 1", held) })
			synctest.Wait()
		}
		close(held)
		writes.Wait()

		var order driver.Strings
		run("admin", "SELECT group_concat(who, '' ORDER BY rowid) FROM log", &order)
		if want := "abaaaaaaa"; len(order) != 1 || order[0][0] != want {
			t.Errorf("the writes came in the order %v, want %s", order, want)
		}
	})
}
