package cli

import (
	"context"
	"database/sql"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDatabase returns an open store in a new data folder, whose sealing key is in the environment.
func newDatabase(t *testing.T) (store *storage.Store, dataDir string) {
	t.Helper()
	const key = "a key of sixteen characters"
	t.Setenv(sealingKeyVariable, key)
	sealer, err := secret.NewSealer(key)
	must(t, err)
	dataDir = t.TempDir()
	store, err = storage.Open(t.Context(), storage.Options{DataDir: dataDir, Sealer: sealer, Log: zap.NewNop()})
	must(t, err)
	t.Cleanup(store.Close)
	return store, dataDir
}

func execute(t *testing.T, dataDir, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dataDir, storage.FileName)+"?_pragma=busy_timeout(30000)")
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	must(t, err)
}

func run(t *testing.T, dataDir string, args ...string) (stdout string, err error) {
	var out strings.Builder
	err = Run(t.Context(), "test", append(args, "--data-dir", dataDir), strings.NewReader(""), &out, io.Discard)
	return out.String(), err
}

func TestAuditVerifyReportsRowsThatAreNotChainedYet(t *testing.T) {
	store, dataDir := newDatabase(t)
	audit := func() {
		must(t, store.Write(t.Context(), storage.OnCatalog(), func(ctx context.Context, tx *storage.Tx) error {
			return tx.AuditChange(ctx, core.Operator, "test", "", "")
		}))
	}
	audit()
	must(t, store.ChainAudit(t.Context()))
	chained, err := store.VerifyAudit(t.Context(), "")
	must(t, err)
	// This stands for a server that dies before it has chained its last two rows.
	execute(t, dataDir, "ALTER TABLE audit RENAME TO out_of_reach")
	audit()
	audit()
	store.Close()
	execute(t, dataDir, "ALTER TABLE out_of_reach RENAME TO audit")

	want := "2 rows are not chained yet. A running server chains them within seconds.\n" +
		"The chain of 1 rows is intact. Keep its head somewhere else:\n" + chained.Head + "\n"
	for range 2 { // verifying changes nothing
		out, err := run(t, dataDir, "audit", "verify", "--head", chained.Head)
		if err != nil || out != want {
			t.Errorf("got %q, %v", out, err)
		}
	}

	execute(t, dataDir, "UPDATE audit_unchained SET username = 'someone else'")
	if _, err := run(t, dataDir, "audit", "verify"); err == nil || !strings.Contains(err.Error(), "was altered") {
		t.Errorf("an altered row gave %v", err)
	}
}
