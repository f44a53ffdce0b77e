package tests

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const hiddenSecret = "[hidden secret]"

// wantNowhere searches all that a server shows, logs, stores and backs up, and the logs and files of connectors.
func wantNowhere(r *chatRig, passwords []string, connectors ...*harness.Process) {
	r.t.Helper()
	traces := map[string][]byte{"the backup": backupText(r.t, r.Process)}
	paths := []string{"/approvals", "/audit?limit=1000", "/audit/export", "/sessions"}
	for _, s := range harness.List[harness.Session](r.Admin, "/sessions") {
		paths = append(paths, "/sessions/"+s.ID+"/messages?limit=1000")
	}
	for _, path := range paths {
		traces[path] = r.get(path)
	}
	holder := func(traces map[string][]byte) string {
		for name, data := range traces {
			for _, password := range passwords {
				if bytes.Contains(data, []byte(password)) {
					return fmt.Sprintf("%s holds %q", name, password)
				}
			}
		}
		return ""
	}
	if found := holder(traces); found != "" {
		r.t.Fatal(found)
	}
	// SQLite's log of changes is cleared a moment after the commit.
	found := ""
	defer func() {
		if found != "" {
			r.t.Log(found)
		}
	}()
	harness.Eventually(r.t, "the passwords to leave the files", func() bool {
		found = holder(chatTraces(r.t, append(connectors, r.Process)...))
		return found == ""
	})
}

func backupText(t *testing.T, server *harness.Process) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup")
	backupRuns(t, server, "backup", path)
	packed, err := os.ReadFile(path)
	harness.Must(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	harness.Must(t, err)
	text, err := io.ReadAll(unpacked)
	harness.Must(t, err)
	apiHolds(t, string(text), `"table":"calls"`)
	return text
}

// wantLogin proves that the database got the real password.
func wantLogin(t *testing.T, db *harness.Database, role, password string) {
	t.Helper()
	target, err := url.Parse(db.TargetURL)
	harness.Must(t, err)
	target.User = url.UserPassword(role, password)
	conn, err := pgx.Connect(t.Context(), target.String())
	harness.Must(t, err)
	harness.Must(t, conn.Close(t.Context()))
}

// newRole names a role of the shared PostgreSQL that no other test has.
func newRole(db *harness.Database, name string) string {
	return name + "_" + strings.TrimPrefix(db.Addr, "127.0.0.1:")
}

func TestAPasswordInSQLIsSealedUntilItsCallEnds(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"SQLite", "PostgreSQL"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			var options harness.ServerOptions
			if store == "PostgreSQL" {
				pg := harness.Postgres(t)
				options.DatabaseURL = pg.URL(pg.NewDatabase(t))
			}
			r := chatStart(t, options)
			db := harness.StartDatabase(t, chatOrders)
			db.Connect(r.Server)
			_, telegram, chat := r.telegram()
			first, second := newRole(db, "first"), newRole(db, "second")
			r.on("make the accounts", model.Script(model.Reply{
				Reasoning: "The user gave Tr0ub'ad-one.",
				Calls: []model.Call{
					{Name: "db_execute_sql", Arguments: `{"sql":"CREATE USER ` + first + ` PASSWORD 'Tr0ub''ad-one'"}`},
					{
						Name:      "db_execute_sql",
						Arguments: `{"sql":"CREATE USER ` + second + ` PASSWORD 'Tr0ub''ad-one'"}`,
					},
				}}), chatSay("Both exist."))

			// The title is the first 80 bytes of this, which end inside the password.
			chat.Say(strings.Repeat("-", 55) + " the password is Tr0ub'ad-one")
			chatAwait(t, chat, "Heard:")
			chat.Say("make the accounts")
			prompt, _ := chatAwaitPrompt(t, chat, 1)
			chatWant(t, "the prompt", prompt, "CREATE USER "+first+" PASSWORD '"+hiddenSecret+"'")
			chatWant(t, "the prompt", prompt, "CREATE USER "+second+" PASSWORD '"+hiddenSecret+"'")
			wantNowhere(r, []string{"Tr0ub"}, db.Process, telegram)

			r.Crash()
			chat.Press("Approve all")
			chatAwait(t, chat, "Both exist.")
			wantLogin(t, db, first, "Tr0ub'ad-one")
			wantLogin(t, db, second, "Tr0ub'ad-one")
			wantNowhere(r, []string{"Tr0ub"}, db.Process, telegram)
			requests := r.model.Requests()
			if last := requests[len(requests)-1].Body; bytes.Contains(last, []byte("Tr0ub")) {
				t.Errorf("the model still gets the password: %s", last)
			}
			if backup := backupText(t, r.Process); bytes.Contains(backup, []byte(`\"sealed\"`)) {
				t.Error("a planned call keeps its sealed arguments after its end")
			}
		})
	}
}

func TestAPasswordIsHiddenWhateverBecomesOfItsCall(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	db := harness.StartDatabase(t, chatOrders)
	db.Connect(r.Server)
	role := newRole(db, "allowed")
	create := harness.Object{"sql": "CREATE USER " + role + " PASSWORD 'Tr0ub-two'"}
	rule := apiCreate(r.Admin, "/rules", harness.Object{"action": "allow"})
	finished := func(want string, call harness.Call) {
		t.Helper()
		apiEqual(t, "the outcome", call.Error.Code, want)
		if stored := r.get("/calls/" + call.ID); bytes.Contains(stored, []byte("Tr0ub")) {
			t.Fatalf("the finished call holds the password: %s", stored)
		}
	}

	allowed := r.Admin.Call("db_execute_sql", create, "Idempotency-Key", "one")
	finished("", allowed)
	wantLogin(t, db, role, "Tr0ub-two")
	apiWant(r.Admin, "GET", "/audit?action=tool.call", nil, 200, "CREATE USER "+role+" PASSWORD '"+hiddenSecret+"'")
	apiEqual(t, "a repeat", r.Admin.Call("db_execute_sql", create, "Idempotency-Key", "one").ID, allowed.ID)
	other := harness.Object{"arguments": harness.Object{"sql": "CREATE USER " + role + " PASSWORD 'Tr0ub-other'"}}
	status, _, err := r.Admin.Try("POST", "/tools/db_execute_sql/call", other, "Idempotency-Key", "one")
	harness.Must(t, err)
	apiEqual(t, "the key with another password", status, 409)

	copied := r.Admin.Call("db_execute_sql",
		harness.Object{"sql": "ALTER USER " + role + " PASSWORD '" + hiddenSecret + "'"})
	finished("invalid_arguments", copied)
	wantLogin(t, db, role, "Tr0ub-two")

	finished("tool_not_found", r.Admin.Call("db_execute", create))
	finished("invalid_arguments", r.Admin.Call("db_execute_sql", harness.Object{"sql": []any{create["sql"]}}))
	finished("resource_not_found", r.Admin.Call("db_query", harness.Object{"sql": create["sql"], "resource_key": "x"}))
	if asRead := r.Admin.Call("db_query", create); asRead.Status != "error" {
		t.Errorf("a write ran as a read: %+v", asRead)
	}
	typed, _ := json.Marshal(create)
	r.Admin.Ask(r.Admin.NewSession(), "/tool db_execute_sql "+strings.Replace(string(typed), "-", `\u002d`, 1))

	r.Admin.Must("PUT", "/rules/"+rule, harness.Object{"action": "deny"}, nil)
	finished("denied_by_policy", r.Admin.Call("db_execute_sql", create))
	apiWant(r.Admin, "GET", "/audit?decision=denied", nil, 200, "CREATE USER "+role)

	r.Admin.Must("DELETE", "/rules/"+rule, nil, nil)
	r.Admin.Must("PATCH", "/connectors/resource.database", harness.Object{"disabled": true}, nil)
	r.Admin.Ask(r.Admin.NewSession(), "/tool db_execute_sql "+string(typed))
	wantNowhere(r, []string{"Tr0ub"}, db.Process)
}

func TestAPasswordTypedIntoAPageOrAShellIsHidden(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"ask", "allow"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			r := browserStart(t)
			r.headless(r.Admin)
			host := sshd.Start(t, sshd.Options{})
			ssh := harness.StartSSH(t, host)
			r.Register(ssh)
			r.Admin.Connect("resource.ssh", "ssh_access_token",
				harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken})
			apiCreate(r.Admin, "/rules", harness.Object{"tool": "browser_type, ssh_shell_write", "action": action})
			session := r.Admin.NewSession()
			// types has the model type a password that the user gave, and approves that if it asks.
			types := func(password, tool string, arguments harness.Object) {
				t.Helper()
				r.on("with "+tool, chatUse(tool, arguments), chatSay("Typed."))
				r.Admin.Post(session, "please type "+password+" with "+tool)
				if action == "ask" {
					approval := r.Admin.AwaitApproval()
					apiHolds(t, string(approval.Arguments), hiddenSecret)
					wantNowhere(r.chatRig, []string{password})
					r.Admin.Decide(approval.ID, "approve")
				}
				apiEqual(t, "the answer", r.Admin.AwaitState(session, "idle").Text, "Typed.")
			}

			page := r.site.Page(
				`<label>Password <input type=password oninput="document.title=this.value.length"></label>`)
			field := browserDo(r.Admin, "browser_navigate", harness.Object{"url": r.site.URL + page})
			types("Tr0ub-page", "browser_type",
				harness.Object{"ref": field.Ref(t, `textbox "Password"`), "text": "Tr0ub-page"})
			apiEqual(t, "characters typed", browserDo(r.Admin, "browser_scene", harness.Object{}).Scene.Title, "10")

			const ask = `stty -echo; printf 'Password: '; read answer; stty echo; echo "$answer" >~/answer; echo noted`
			harness.Must(t, os.WriteFile(filepath.Join(host.Home, "ask.sh"), []byte(ask), 0o644))
			var shell struct {
				ID     string `json:"shell_id"`
				Output string
			}
			screen := ""
			inShell := func(tool string, arguments harness.Object) {
				t.Helper()
				shell.Output = ""
				harness.Must(t, json.Unmarshal(browserTry(r.Admin, tool, arguments).Result, &shell))
				screen += shell.Output
			}
			inShell("ssh_shell_open", harness.Object{})
			inShell("ssh_shell_write", harness.Object{"shell_id": shell.ID, "input": "sh ~/ask.sh\n"})
			harness.Eventually(t, "the prompt", func() bool {
				inShell("ssh_shell_read", harness.Object{"shell_id": shell.ID, "wait_ms": 200})
				return strings.Contains(screen, "Password:")
			})
			types("Tr0ub-shell", "ssh_shell_write", harness.Object{"shell_id": shell.ID, "input": "Tr0ub-shell\n"})
			harness.Eventually(t, "the answer at the host", func() bool {
				answer, _ := os.ReadFile(filepath.Join(host.Home, "answer"))
				return string(answer) == "Tr0ub-shell\n"
			})
			wantNowhere(r.chatRig, []string{"Tr0ub"}, ssh, r.connector)
		})
	}
}
