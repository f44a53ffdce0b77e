package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func backupRefused(t *testing.T, p *harness.Process, want string, args ...string) {
	t.Helper()
	if out, err := p.Command(args...); err == nil || !strings.Contains(out, want) {
		t.Fatalf("%v gave %v, want a refusal with %q:\n%s", args, err, want, out)
	}
}

func backupRuns(t *testing.T, p *harness.Process, args ...string) string {
	t.Helper()
	out, err := p.Command(args...)
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out
}

func TestBackupMovesARunningServerToPostgreSQLAndBack(t *testing.T) {
	t.Parallel()
	db := harness.StartDatabase(t, "CREATE TABLE notes (text text)")
	old := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, model.Script(model.Say("noted")))})
	db.Connect(old)
	session := old.Admin.NewSession()
	old.Admin.Ask(session, "记住这个")
	content := bytes.Repeat([]byte("\x00\xff file "), 300_000)
	fileID := old.Admin.Upload("data.bin", content)
	waiting := old.Admin.Call("db_execute_sql", harness.Object{"sql": "INSERT INTO notes VALUES ('approved later')"})

	file := filepath.Join(t.TempDir(), "xagent.backup")
	if out := backupRuns(t, old.Process, "backup", file); !strings.Contains(out, "sealing key") {
		t.Errorf("the backup does not mention the key: %s", out)
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the backup's file: %v, %v", info, err)
	}
	backupRefused(t, old.Process, "exists already", "backup", file)
	backupRefused(t, old.Process, "no database", "backup", "--data-dir", "nowhere", file+"2")
	backupRefused(t, old.Process, "stop them", "restore", "--replace", file)
	old.Stop()
	backupRefused(t, old.Process, "--replace", "restore", file)

	pg := harness.Postgres(t)
	moved := harness.NewProcess(t, harness.Binary(t, "server"), "start")
	moved.Env = []string{"XAGENT_DATABASE_URL=" + pg.URL(pg.NewDatabase(t))}
	backupRefused(t, moved, "needs the sealing key", "restore", file)
	moved.Env = append(moved.Env, "XAGENT_SECRET_KEY_FILE="+filepath.Join(old.DataDir, "secret.key"))
	backupRuns(t, moved, "restore", "--resume", file)
	moved.Start()
	admin := &harness.Client{T: t, URL: moved.URL, Token: old.Admin.Token}
	admin.Decide(waiting.ApprovalID, "approve")
	if call := admin.AwaitCall(waiting.ID); call.Status != "ok" {
		t.Fatalf("the call that waited: %+v", call)
	}
	admin.Ask(session, "and this")
	backupRefused(t, moved, "stop them", "restore", "--replace", file)

	pipe := exec.Command("sh", "-c", `"$0" backup - | XAGENT_DATABASE_URL= "$0" restore --replace --data-dir "$1" -`,
		harness.Binary(t, "server"), old.DataDir)
	pipe.Dir, pipe.Env = moved.Dir, moved.Env
	if out, err := pipe.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	moved.Stop()
	old.Start()
	var texts []string
	for _, m := range old.Admin.Messages(session) {
		texts = append(texts, m.Text)
	}
	if !slices.Equal(texts, []string{"记住这个", "noted", "and this", "noted"}) {
		t.Errorf("the session has %q", texts)
	}
	if _, got, err := old.Admin.Try("GET", "/files/"+fileID, nil); err != nil || !bytes.Equal(got, content) {
		t.Errorf("the file has %d bytes, %v", len(got), err)
	}
	call := old.Admin.Call("db_query", harness.Object{"sql": "SELECT text FROM notes"})
	if !bytes.Contains(call.Result, []byte(`[["approved later"]]`)) {
		t.Errorf("the query: %+v %s", call, call.Result)
	}
	backupRuns(t, old.Process, "audit", "verify")
}

func TestRestoreRepeatsAnUnfinishedTurnOnlyWhenTold(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	backedUp := make(chan struct{})
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, func(model.Request) model.Reply {
		asked.Add(1)
		select {
		case <-backedUp:
		case <-t.Context().Done():
		}
		return model.Say("done")
	})})
	session := s.Admin.NewSession()
	s.Admin.Post(session, "pay the invoice")
	s.Admin.Post(session, "and the next one")
	harness.Eventually(t, "the turn to begin", func() bool { return asked.Load() == 1 })
	backupRuns(t, s.Process, "backup", "xagent.backup")
	close(backedUp)
	s.Admin.AwaitState(session, "idle")

	restore := func(flags ...string) (last harness.Message, requests int32) {
		s.Stop()
		asked.Store(0)
		backupRuns(t, s.Process, append([]string{"restore", "--replace", "xagent.backup"}, flags...)...)
		s.Start()
		last = s.Admin.AwaitState(session, "idle")
		return last, asked.Load()
	}
	if last, requests := restore(); requests != 0 || !last.Failed {
		t.Errorf("the model was asked %d times, and the session ends with %+v", requests, last)
	}
	if answer := s.Admin.Ask(session, "are you there?"); answer.Text != "done" {
		t.Errorf("the next turn: %+v", answer)
	}
	if last, requests := restore("--resume"); requests != 2 || last.Text != "done" {
		t.Errorf("with --resume the model was asked %d times, and the session ends with %+v", requests, last)
	}
}
