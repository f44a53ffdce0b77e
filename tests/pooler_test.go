package tests

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/pgbouncer"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestReplicasRunBehindAStockPgBouncer(t *testing.T) {
	t.Parallel()
	pg := harness.Postgres(t)
	pooler, err := pgbouncer.Start(pg, pgbouncer.Session)
	harness.Must(t, err)
	t.Cleanup(pooler.Stop)
	options := harness.ServerOptions{
		DatabaseURL: pooler.URL(pg.NewDatabase(t)),
		Model:       model.Start(t, model.Script(model.Say("noted"))),
	}
	first := harness.StartServer(t, options)
	second := harness.StartServer(t, options)
	var sessions []string
	for range 10 {
		session := first.Admin.NewSession()
		first.Admin.Post(session, "one")
		second.Admin.Post(session, "two")
		sessions = append(sessions, session)
	}
	backupRuns(t, first.Process, "backup", "xagent.backup")
	for _, session := range sessions {
		second.Admin.AwaitState(session, "idle")
		if messages := second.Admin.Messages(session); len(messages) != 4 || messages[3].Text != "noted" {
			t.Errorf("a session has %+v", messages)
		}
	}
	first.Stop()
	second.Stop()
	backupRuns(t, first.Process, "audit", "verify")

	wrong := strings.Replace(options.DatabaseURL, postgres.Password, "wrong", 1)
	backupRefused(t, first.Process, "password was refused", "start", "--addr", first.Addr, "--database-url", wrong)
}
