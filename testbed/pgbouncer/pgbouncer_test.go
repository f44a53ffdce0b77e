package pgbouncer

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xagent-fleet/xagent/testbed/postgres"
)

func TestThePoolerIsAsStrictAsAStockOne(t *testing.T) {
	server, err := postgres.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	p, err := Start(server, Transaction)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	conn, err := pgconn.Connect(t.Context(), p.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if err := conn.Exec(t.Context(), "SELECT 1").Close(); err != nil {
		t.Error(err)
	}
	if _, err := pgconn.Connect(t.Context(), p.URL("postgres")+"&statement_timeout=1000"); err == nil {
		t.Error("an unknown startup parameter was accepted")
	}
}
