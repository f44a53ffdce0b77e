package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

type upConnector struct {
	ID, URL, Health string
	Disabled        bool
}

func upConnectors(s *harness.Server) map[string]upConnector {
	byID := map[string]upConnector{}
	for _, c := range harness.List[upConnector](s.Admin, "/connectors") {
		byID[c.ID] = c
	}
	return byID
}

func upRestart(s *harness.Server) {
	s.Stop()
	s.Start()
}

// upMove restores a backup of the server into a data folder that has nothing but the sealing key.
func upMove(t *testing.T, s *harness.Server) (output string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "xagent.backup")
	backupRuns(t, s.Process, "backup", file)
	s.Stop()
	key := shipRead(t, s.DataDir, "secret.key")
	harness.Must(t, os.RemoveAll(s.DataDir))
	shipWrite(t, filepath.Join(s.DataDir, "secret.key"), key, 0o600)
	output = backupRuns(t, s.Process, "restore", file)
	s.Start()
	return output
}

func TestUpKeepsAConnectorRemovedOrDisabled(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database", "ssh"}})
	s.Admin.Must("DELETE", "/connectors/resource.ssh", nil, nil)
	s.Admin.Must("PATCH", "/connectors/resource.database", harness.Object{"disabled": true}, nil)
	upRestart(s)
	if all := upConnectors(s); len(all) != 1 || !all["resource.database"].Disabled {
		t.Fatalf("after a restart the connectors are %+v", all)
	}
	upMove(t, s)
	if all := upConnectors(s); len(all) != 1 || !all["resource.database"].Disabled {
		t.Fatalf("after a restore the connectors are %+v", all)
	}

	address := "http://127.0.0.1:" + shipRead(t, s.DataDir, "connectors/ssh/port")
	shipHas(t, "the log", s.Log(), "an admin removed", address, "connectors/ssh/api.key")
	key := shipRead(t, s.DataDir, "connectors/ssh/api.key")
	s.Admin.Must("POST", "/connectors", harness.Object{"url": address, "api_key": key}, nil)
	upMove(t, s)
	s.Admin.Must("PATCH", "/connectors/resource.database", harness.Object{"disabled": false}, nil)
	upAwaitWorking(t, s, "resource.database", "resource.ssh")
	s.Stop()
}

// upAwaitWorking waits until the server has a link to each connector, at the port in its folder.
func upAwaitWorking(t *testing.T, s *harness.Server, ids ...string) {
	t.Helper()
	for _, id := range ids {
		port := shipRead(t, s.DataDir, "connectors", strings.TrimPrefix(id, "resource."), "port")
		harness.Eventually(t, id+" to be online", func() bool {
			var c struct{ URL, Health, Protocol string }
			s.Admin.Must("GET", "/connectors/"+id, nil, &c)
			return c.URL == "http://127.0.0.1:"+port && c.Health == "online" && c.Protocol != ""
		})
	}
}

func TestUpRegistersItsOwnConnectorsAfterARestoreIntoANewFolder(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database", "ssh"}})
	// The admin's own SSH connector is on loopback too, and is down when the server comes back.
	elsewhere := harness.StartConnector(t, "ssh", "ssh_connector:\n")
	change := harness.Object{"url": elsewhere.URL, "api_key": harness.ConnectorKey}
	s.Admin.Must("PATCH", "/connectors/resource.ssh", change, nil)
	elsewhere.Stop()

	shipHas(t, "the restore's output", upMove(t, s), "does not hold", "logins", "resource.database")
	upAwaitWorking(t, s, "resource.database")
	if call := s.Admin.Call("db_query", harness.Object{"sql": "SELECT count(*) FROM customers"}); call.Status != "ok" {
		t.Errorf("a query of the sample gave %+v", call)
	}
	if ssh := upConnectors(s)["resource.ssh"]; ssh.URL != elsewhere.URL {
		t.Errorf("the admin's own connector became %+v", ssh)
	}
	s.Stop()
}

func TestAListedConnectorStaysRemoved(t *testing.T) {
	t.Parallel()
	ssh := harness.StartConnector(t, "ssh", "ssh_connector:\n")
	config := fmt.Sprintf("server:\n  connectors: [{url: %q, api_key: %s}]\n", ssh.URL, harness.ConnectorKey)
	s := harness.StartServer(t, harness.ServerOptions{Config: config})
	shipAwaitOnline(s.Admin, 1)
	s.Admin.Must("DELETE", "/connectors/resource.ssh", nil, nil)
	upRestart(s)
	harness.Eventually(t, "the server to reach the connector", func() bool {
		return strings.Contains(s.Log(), "an admin removed") || len(upConnectors(s)) > 0
	})
	if all := upConnectors(s); len(all) > 0 {
		t.Fatalf("after a restart the connectors are %+v", all)
	}
	s.Register(ssh)
	upRestart(s)
	shipAwaitOnline(s.Admin, 1)
}

func TestUpStopsAfterOneDrainAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	host := sshd.Start(t, sshd.Options{})
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"ssh"}})
	s.Stop()
	dir := filepath.Join(s.DataDir, "connectors", "ssh")
	host.InstallKey(dir, "web1")
	shipWrite(t, dir+"/config.yml", fmt.Sprintf(`ssh_connector:
  targets:
    - {resource_key: web1, label: Web 1, host: %s, port: %d, remote_username: %s, private_key: web1,
       access: {tokens: [{principal: operator, token_hash: "sha256:%x"}]}}
`, sshd.Host, host.Port, host.User, sha256.Sum256([]byte(harness.SSHToken))), 0o600)
	s.Start()
	login := harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken}
	s.Admin.Connect("resource.ssh", "ssh_access_token", login)

	marks := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(host.Home, name)) // it is missing until the command begins
		return string(data)
	}
	begin := func(name string, seconds int) (callID string) {
		command := fmt.Sprintf("echo begun >> ~/%s; sleep %d; echo ended >> ~/%[1]s", name, seconds)
		call := s.Admin.Call("ssh_exec", harness.Object{"command": command, "timeout_seconds": 120})
		s.Admin.Decide(call.ApprovalID, "approve")
		harness.Eventually(t, "the command to begin", func() bool { return marks(name) != "" })
		return call.ID
	}
	long := begin("long", 45)
	short := begin("short", 3)
	asked := time.Now()
	s.Stop()
	// One drain takes 20 s, and two take 40 s.
	took := time.Since(asked)
	t.Logf("the stop took %s", took)
	if took > 35*time.Second {
		t.Error("the server and the connector each waited for the command")
	}

	s.Start()
	if call := s.Admin.AwaitCall(short); call.Status != "ok" || marks("short") != "begun\nended\n" {
		t.Errorf("the short command gave %+v, and wrote %q", call, marks("short"))
	}
	call := s.Admin.AwaitCall(long)
	cutShort := strings.Contains(call.Error.Message, "what it had done by then stays")
	told := cutShort || call.Error.Code == "outcome_unknown"
	if !told || marks("long") != "begun\n" {
		t.Errorf("the long command gave %+v, and wrote %q", call, marks("long"))
	}
	s.Stop()
}
