package tests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestUpRunsRestartsAndOutlivesNoConnector(t *testing.T) {
	t.Parallel()
	secrets := []string{"OPENAI_API_KEY=marked-model-key", "XAGENT_SECRET_KEY=marked-sealing-key-of-up"}
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database"}, Env: secrets})
	counted := func() bool {
		call := s.Admin.Call("db_query", harness.Object{"sql": "SELECT count(*) FROM customers"})
		return strings.Contains(string(call.Result), `"rows":[[8]]`)
	}
	child := func() int {
		out, _ := exec.Command("pgrep", "-P", strconv.Itoa(s.PID())).Output()
		pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
		return pid
	}
	if !counted() {
		t.Fatal("the sample is not connected for the first admin")
	}
	first := child()
	if first == 0 {
		t.Fatal("the server has no child (pgrep comes with the package procps)")
	}
	for _, part := range []string{"environ", "cmdline"} {
		data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", first, part))
		if err != nil || strings.Contains(string(data), "marked-") {
			t.Errorf("the child's %s has a secret of the server's, or cannot be read: %q, %v", part, data, err)
		}
	}

	harness.Must(t, syscall.Kill(first, syscall.SIGKILL))
	harness.Eventually(t, "the connector to be back", func() bool { return child() != first && counted() })

	second := child()
	s.Kill()
	harness.Eventually(t, "the orphan to end", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", second))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
	s.Start()
	if !counted() {
		t.Fatal("the login did not survive the restart")
	}
	s.Stop()
}

func TestUpStartsAgainQuietlyOrOnAnotherPort(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database", "telegram"}})
	moves := func() int {
		var audit struct{ Items []struct{} }
		s.Admin.Must("GET", "/audit?action=connector.update", nil, &audit)
		return len(audit.Items)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(s.DataDir, "connectors", name))
		harness.Must(t, err)
		return string(data)
	}
	if !strings.Contains(read("telegram/config.yml"), "need a restart") ||
		!strings.Contains(read("database/config.yml"), "without a restart") {
		t.Error("a config file is wrong about when its changes apply")
	}
	out, err := s.Command("up", "--addr", s.Addr)
	if err == nil || strings.Count(out, "\n") != 1 || !strings.Contains(out, "address already in use") {
		t.Errorf("a second up gave %v:\n%s", err, out)
	}

	var database struct{ URL string }
	s.Admin.Must("GET", "/connectors/resource.database", nil, &database)
	if database.URL != "http://127.0.0.1:"+read("database/port") {
		t.Errorf("the port of %s was not kept", database.URL)
	}

	// Another test could be given one of these ports while the server is down, so they move out of the system's range.
	s.Stop()
	for _, name := range []string{"database", "telegram"} {
		_, port, _ := net.SplitHostPort(harness.FreeAddr())
		harness.Must(t, os.WriteFile(filepath.Join(s.DataDir, "connectors", name, "port"), []byte(port), 0o600))
	}
	s.Start()
	s.Stop()
	const moved = 2
	logged := len(s.Log())
	s.Start()
	if log := s.Log()[logged:]; strings.Contains(log, "cannot be reached") || moves() != moved {
		t.Errorf("the connectors moved %d times, and the log has:\n%s", moves(), log)
	}

	s.Stop()
	taken, err := net.Listen("tcp", "127.0.0.1:"+read("database/port"))
	harness.Must(t, err)
	defer taken.Close()
	s.Start()
	if call := s.Admin.Call("db_query", harness.Object{"sql": "SELECT 1"}); call.Status != "ok" || moves() != moved+1 {
		t.Errorf("with a port taken, the connectors have moved %d times, and a call gave %+v", moves(), call)
	}
	s.Stop()
}

func TestServerCommands(t *testing.T) {
	t.Parallel()
	const config = "\ufeffServer:\r\n  Max_Steps: \"5\" \r\n  colour: red\r\nssh_connector: {}\r\n"
	s := harness.StartServer(t, harness.ServerOptions{Config: config})
	run := func(ok bool, want string, args ...string) string {
		t.Helper()
		out, err := s.Command(args...)
		if (err == nil) != ok || !strings.Contains(out, want) {
			t.Fatalf("%v gave %v:\n%s", args, err, out)
		}
		return out
	}
	run(true, "protocol 4.3", "version")
	run(true, "server.colour", "check-config")
	run(true, "ok", "healthcheck", "--addr", s.Addr)
	run(false, "no database at", "audit", "verify", "--data-dir", "elsewhere")
	run(false, "usage: xagent-server audit verify", "audit", "verfy")
	run(false, "usage: xagent-server conformance URL", "conformance")
	run(false, "cannot write in nowhere: no such file", "backup", "nowhere/x.backup")
	run(false, "needs the server's sealing key",
		"audit", "verify", "--data-dir", "elsewhere", "--database-url", "postgres://"+s.Addr+"/x")
	if _, err := os.Stat(filepath.Join(s.Dir, "elsewhere")); err == nil {
		t.Error("a command made a data folder")
	}
	run(false, "no such user", "admin", "reset-password", "nobody")
	run(false, "shared token", "planner", "--addr", "127.0.0.1:0")
	run(false, "postgres://", "start", "--addr", "127.0.0.1:0",
		"--database-url", "mysql://marked-user:marked-password@")

	words := strings.Fields(run(true, "is changed", "admin", "reset-password"))
	login := harness.Object{"username": "admin", "password": words[len(words)-1]}
	if s.Admin.Status("GET", "/sessions", nil) != 401 || s.Admin.Status("POST", "/login", login) != 200 {
		t.Error("the old login still works, or the new password does not")
	}
	for path, want := range map[string]os.FileMode{"": 0o700, "secret.key": 0o600, "xagent.db": 0o600} {
		if info, err := os.Stat(filepath.Join(s.DataDir, path)); err != nil || info.Mode().Perm() != want {
			t.Errorf("data/%s: %v, %v", path, info, err)
		}
	}
	harness.Must(t, os.WriteFile(filepath.Join(s.Dir, "config.yml"), []byte("server:\n  max_steps: many\n"), 0o600))
	run(false, "line 2: server.max_steps must be a whole number", "check-config")
	s.Stop()
}
