//go:build limits

package limits

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/mariadb"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// query returns the number of rows, or the error "truncated".
func (c channel) query(sql string) (rows int, err error) {
	var out struct {
		Rows      [][]any
		Truncated bool
	}
	err = c.call("db_query", object{"sql": sql}, &out)
	if out.Truncated {
		err = fmt.Errorf("truncated at %d rows", len(out.Rows))
	}
	return len(out.Rows), err
}

func (c channel) export(sql string) ([]protocol.File, error) {
	var out struct{ Files []protocol.File }
	err := c.call("db_export", object{"sql": sql}, &out)
	return out.Files, err
}

// tryResults tries what holds on each database server. Series makes a table whose column seq counts up to a number.
func tryResults(t *testing.T, c channel, series string) {
	c.try(t, "500 rows", func(t *testing.T) {
		edge(t, 500, "truncated at 500 rows", func(n int) error {
			rows, err := c.query("SELECT seq FROM " + fmt.Sprintf(series, n))
			return errors.Join(err, expect("rows", rows, n))
		})
	})
	c.try(t, "results of 1 MiB", func(t *testing.T) {
		// A KiB is left for the columns and the result's other fields.
		edge(t, 1023, "truncated at 0 rows", func(n int) error {
			_, err := c.query(fmt.Sprintf("SELECT repeat('x', %d) AS a", n*kib))
			return err
		})
	})
	c.try(t, "statements of 1 MiB", func(t *testing.T) {
		edge(t, mib, "1048576", func(size int) error {
			_, err := c.query(padded("SELECT length('…') AS a", size))
			return err
		})
	})
	c.try(t, "exports of 64 MiB", func(t *testing.T) {
		edge(t, 64*mib, "larger than the limit", func(size int) error {
			// Lines of 1 KiB follow a header of 3 bytes.
			files, err := c.export(
				fmt.Sprintf("SELECT repeat('x', 1022 + CASE seq WHEN 1 THEN %d ELSE 0 END) AS a FROM "+series,
					size%kib-3, size/kib))
			return errors.Join(err, oneFile(files, size))
		})
	})
}

func TestDatabaseOnPostgreSQL(t *testing.T) {
	var setup strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&setup, "CREATE TABLE t%d (id int);", i)
	}
	d := harness.StartDatabase(t, setup.String())
	h := newHost(t, d.Process, databaseCap, client.Host{})
	login := map[string]string{}
	for name, value := range d.Login {
		login[name] = fmt.Sprint(value)
	}
	c := h.loggedIn(t, "database_login", login)
	target, err := pgx.Connect(h.ctx, d.TargetURL)
	harness.Must(t, err)
	defer target.Close(h.ctx)
	run := func(t *testing.T, sql string) {
		_, err := target.Exec(h.ctx, sql)
		harness.Must(t, err)
	}

	tryResults(t, c, "generate_series(1, %d) seq")
	h.try(t, "40 tables in detail, and 12 KiB of names", func(t *testing.T) {
		var info struct {
			Tables []struct{ Columns []any }
			Note   string
		}
		for i := 1; i <= 41; i++ {
			run(t, fmt.Sprintf("CREATE TABLE few%d (id int)", i))
			info.Tables = nil
			harness.Must(t, c.call("db_getinfo", object{"table": "few*"}, &info))
			harness.Must(t, errors.Join(expect("tables", len(info.Tables), i),
				expect("details", len(info.Tables[0].Columns) > 0, i <= 40)))
		}
		var raw json.RawMessage
		harness.Must(t, c.call("db_getinfo", object{}, &raw))
		harness.Must(t, json.Unmarshal(raw, &info))
		if len(raw) < 12*kib || len(raw) > 13*kib || !strings.Contains(info.Note, "of 1041 names") {
			t.Errorf("got %d bytes, and the note %q", len(raw), info.Note)
		}
	})
	h.try(t, "32 KiB of details", func(t *testing.T) {
		run(t, "CREATE TABLE wide1 (id int); CREATE TABLE wide2 (id int)")
		var largest int
		for i := 0; ; i++ {
			run(t, fmt.Sprintf("ALTER TABLE wide1 ADD c%d_%s int", i, letters(50)))
			var raw json.RawMessage
			harness.Must(t, c.call("db_getinfo", object{"table": "wide*"}, &raw))
			if !strings.Contains(string(raw), `"columns"`) {
				break
			}
			largest = len(raw)
		}
		harness.Must(t, expect("the most KiB with details", (largest+kib/2)/kib, 32))
	})
	h.try(t, "16 connections, and one channel's 4,352 calls at once", func(t *testing.T) {
		run(t, "SELECT pg_advisory_lock(1)")
		crowd(t, 256+4096, "too many of your requests", func() error {
			_, err := c.query("SELECT pg_advisory_xact_lock_shared(1)")
			return err
		}, func() {
			harness.Eventually(t, "16 connections", func() bool {
				var n int
				harness.Must(t, target.QueryRow(h.ctx,
					"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted").Scan(&n))
				return n == 16
			})
			run(t, "SELECT pg_advisory_unlock(1)")
		})
	})
	h.try(t, "5 failed logins on a channel, and 50 on a resource", func(t *testing.T) {
		login["password"] = "wrong"
		one := h.open(t)
		throttle(t, 5, "refused", func(int) error { return one.login("database_login", login) })
		throttle(t, 45, "refused", func(int) error { return h.open(t).login("database_login", login) })
	})
	h.try(t, "rows of 15 MiB", func(t *testing.T) {
		// On the wire a row of one value has 6 bytes more.
		edge(t, 15*mib, "a row is larger than", func(size int) error {
			_, err := c.export(fmt.Sprintf("SELECT repeat('x', %d)", size-6))
			return err
		})
	})
}

func TestDatabaseOnMariaDB(t *testing.T) {
	maria := harness.MariaDB(t)
	p := harness.StartConnector(t, "database",
		fmt.Sprintf(
			"database_connector: {databases: [{id: shop, type: mariadb, host: %s, port: %d, database_name: %s}]}",
			mariadb.Host, maria.Port, maria.NewDatabase(t)))
	h := newHost(t, p, databaseCap, client.Host{})
	c := h.loggedIn(t, "database_login", map[string]string{
		"resource_key": "shop",
		"username":     mariadb.User,
		"password":     mariadb.Password,
	})

	tryResults(t, c, "seq_1_to_%d")
	h.try(t, "rows of 15 MiB", func(t *testing.T) {
		// The connector counts a row's bytes with a margin.
		edge(t, 15, "a row is larger than", func(n int) error {
			_, err := c.export(fmt.Sprintf("SELECT repeat('x', %d) AS a", n*mib))
			return err
		})
	})
}

func TestDatabaseOnSQLite(t *testing.T) {
	p := harness.NewConnector(t, "database",
		"database_connector: {max_result_bytes: 3932160, databases: [{id: empty, type: sqlite, path: empty.db}]}")
	harness.Must(t, os.WriteFile(filepath.Join(p.Dir, "empty.db"), nil, 0o600))
	p.Start()
	h := newHost(t, p, databaseCap, client.Host{})
	c := h.loggedIn(t, "database_login", map[string]string{"resource_key": "empty"})

	h.try(t, "results of 3,932,160 bytes", func(t *testing.T) {
		edge(t, 3839, "truncated at 0 rows", func(n int) error {
			_, err := c.query(fmt.Sprintf("SELECT hex(zeroblob(%d))", n*kib/2))
			return err
		})
	})
	h.try(t, "values of 15 MiB", func(t *testing.T) {
		edge(t, 15*mib, "truncated at 0 rows", func(size int) error {
			_, err := c.query(fmt.Sprintf("SELECT length(zeroblob(%d))", size))
			return err
		})
	})
	h.try(t, "128 MiB for SQLite", func(t *testing.T) {
		hold := func(values int) error {
			_, err := c.query("SELECT length(max(" + strings.Repeat("randomblob(8388608), ", values) + "''))")
			return err
		}
		harness.Must(t, hold(14))
		refused(t, hold(16), "memory")
	})
}
