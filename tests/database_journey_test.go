package tests

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	"github.com/xagent-fleet/xagent/testbed/mariadb"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// TestTheMainJob is a user in Chromium, whose agent reads and, under approval, changes two real databases.
func TestTheMainJob(t *testing.T) {
	t.Parallel()
	const stock = "CREATE TABLE stock (item varchar(20), n int); INSERT INTO stock VALUES ('teapot', 41)"
	pg, maria := harness.Postgres(t), harness.MariaDB(t)
	pgName, mariaName := pg.NewDatabase(t), maria.NewDatabase(t)
	pg.Exec(t, pgName, stock)
	maria.Exec(t, mariaName, stock)
	// Everything else is at 127.0.0.1, so "localhost" marks the databases' host.
	connector := harness.StartConnector(t, "database", fmt.Sprintf(`database_connector:
  databases:
    - {id: east, display_name: East store, type: postgresql, host: localhost, port: %d, database_name: %s}
    - {id: west, display_name: West store, type: mariadb, host: localhost, port: "%d", database_name: %s}
`, pg.Port, pgName, maria.Port, mariaName))
	mariaDB, err := sql.Open("mysql", maria.DSN(mariaName))
	harness.Must(t, err)
	defer mariaDB.Close()

	r := chatStart(t, harness.ServerOptions{})
	tab := openConsole(t, r.Server)
	tab.logIn()
	tab.visit("/connectors")
	tab.enter("url", connector.URL, "api_key", harness.ConnectorKey)
	tab.sees("main", "db_execute_sql")

	for _, store := range []struct {
		key, user, password string
		count               func() string
	}{
		{"east", postgres.User, postgres.Password, func() string {
			return targetColumn(t, pg.URL(pgName), "SELECT n::text FROM stock")[0]
		}},
		{"west", mariadb.User, mariadb.Password, func() (n string) {
			harness.Must(t, mariaDB.QueryRow("SELECT n FROM stock").Scan(&n))
			return n
		}},
	} {
		tab.visit("/connect/resource.database")
		tab.click("input[value=" + store.key + "]")
		tab.enter("input.username", store.user, "input.password", "marked-wrong-password")
		tab.until("document.querySelector('.refusal')")
		tab.enter("input.password", store.password)
		tab.sees(".checks", "You are logged in.")

		use := func(tool, statement string) model.Handler {
			return chatUse(tool, harness.Object{"resource_key": store.key, "sql": statement})
		}
		r.on("How many in "+store.key, use("db_query", "SELECT * FROM no_such_table"),
			use("db_query", "SELECT item, n FROM stock"), chatSay("There are 41."))
		r.on("Add one in "+store.key, use("db_execute_sql", "UPDATE stock SET n = n + 1"), chatSay("Added one."))
		tab.visit("/sessions")
		tab.enter("text", "How many in "+store.key+"?")
		tab.sees(".rows td", "teapot")
		tab.sees(".message .prose", "There are 41.")

		tab.live()
		tab.enter("text", "Add one in "+store.key+".")
		tab.sees(".approval.pending", "UPDATE stock SET n = n + 1")
		r.Crash()
		if store.count() != "41" {
			t.Fatalf("%s changed before the approval", store.key)
		}
		tab.visit(tab.path())
		tab.click("button[value=approve]")
		tab.sees(".message .prose", "Added one.")
		r.Crash()
		if store.count() != "42" {
			t.Fatalf("%s has %s: the UPDATE did not run exactly once", store.key, store.count())
		}
	}

	system := r.model.Requests()[0].System
	if !strings.Contains(system, "East store") || !strings.Contains(system, "Call `db_getinfo`") {
		t.Errorf("the model was not told the resource and the Skill:\n%s", system)
	}
	audit := harness.List[struct{ Decision, Outcome string }](r.Admin, "/audit?subject=db_execute_sql&action=tool.call")
	if len(audit) != 2 || audit[0].Decision != "approved" || audit[0].Outcome != "ok" {
		t.Errorf("the audit log has %+v", audit)
	}
	connector.Stop()
	r.Stop()
	secrets := []string{
		"marked-", model.Key, postgres.Password, mariadb.Password, mariadb.User, "localhost", r.Admin.Token,
	}
	r.wantUnseen(secrets)
	// A database's name is not masked, so an error such as that of the missing table may hold it. The log may not.
	for _, secret := range append(secrets, pgName, mariaName) {
		if strings.Contains(connector.Log(), secret) {
			t.Errorf("the connector's log holds %q", secret)
		}
	}
}
