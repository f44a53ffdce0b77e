package tests

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
	_ "modernc.org/sqlite"
)

// apiRig is a server with an obedient model, and a database connector with two SQLite resources: red and blue.
type apiRig struct {
	*harness.Server
	t         *testing.T
	model     *model.Server
	connector *harness.Process
	// ann is a plain user who has logged in to red.
	ann        *harness.Client
	connection string
}

// obedientModel calls the tool that a message "use TOOL {json}" names, and repeats the result. It echoes
// any other message, but never finishes its answer to "stall".
func obedientModel(r model.Request) model.Reply {
	order, isOrder := strings.CutPrefix(r.LastUser(), "use ")
	switch results := r.Results(); {
	case len(results) > 0:
		return model.Say("result: " + results[0].Text)
	case isOrder:
		tool, arguments, _ := strings.Cut(order, " ")
		return model.Use(tool, arguments)
	}
	return model.Reply{Text: "echo: " + r.LastUser(), Stall: r.LastUser() == "stall", InputTokens: 100, OutputTokens: 7}
}

func startAPIRig(t *testing.T, env ...string) *apiRig {
	t.Helper()
	t.Parallel()
	r := &apiRig{t: t, model: model.Start(t, obedientModel)}
	r.connector = harness.NewConnector(t, "database", `database_connector:
  databases:
    - {id: red, display_name: Red, type: sqlite, path: red.db, writable: true}
    - {id: blue, display_name: Blue, type: sqlite, path: blue.db, writable: true}
`)
	for _, name := range []string{"red.db", "blue.db"} {
		_, err := openSQLiteFile(t, filepath.Join(r.connector.Dir, name)).
			Exec("CREATE TABLE counter (n INTEGER); INSERT INTO counter VALUES (0)")
		harness.Must(t, err)
	}
	r.connector.Start()
	r.Server = harness.StartServer(t, harness.ServerOptions{Model: r.model, Env: env})
	r.Register(r.connector)
	r.ann = r.AddUser("ann", "user")
	r.connection = r.bind(r.ann, "red")
	return r
}

func openSQLiteFile(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	harness.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (r *apiRig) bind(c *harness.Client, resource string) string {
	r.t.Helper()
	return c.Connect("resource.database", "database_login", harness.Object{"resource_key": resource})
}

// Arguments that read and raise the counter of red.
const (
	readCounter  = `{"resource_key":"red","sql":"SELECT n FROM counter"}`
	raiseCounter = `{"resource_key":"red","sql":"UPDATE counter SET n = n + 1"}`
)

func (r *apiRig) read(c *harness.Client) harness.Call {
	r.t.Helper()
	return c.Call("db_query", json.RawMessage(readCounter))
}

func (r *apiRig) raise(c *harness.Client, headers ...string) harness.Call {
	r.t.Helper()
	return c.Call("db_execute_sql", json.RawMessage(raiseCounter), headers...)
}

// wantCounter looks at the database itself.
func (r *apiRig) wantCounter(want int) {
	r.t.Helper()
	var n int
	harness.Must(r.t,
		openSQLiteFile(r.t, filepath.Join(r.connector.Dir, "red.db")).QueryRow("SELECT n FROM counter").Scan(&n))
	apiEqual(r.t, "the counter", n, want)
}

func apiEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// apiWant checks an answer's status, and that it holds each piece of text. It returns the answer.
func apiWant(c *harness.Client, method, path string, body any, status int, pieces ...string) string {
	c.T.Helper()
	got, answer, err := c.Try(method, path, body)
	harness.Must(c.T, err)
	if got != status {
		c.T.Fatalf("%s %s: got %d %.500s, want %d", method, path, got, answer, status)
	}
	apiHolds(c.T, string(answer), pieces...)
	return string(answer)
}

func apiHolds(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Fatalf("%.2000s\nlacks %s", text, piece)
		}
	}
}

// apiCreate posts a body, and returns the id in the answer.
func apiCreate(c *harness.Client, path string, body any) string {
	c.T.Helper()
	var made struct{ ID string }
	c.Must("POST", path, body, &made)
	return made.ID
}

// apiToken makes a token, and returns a client that uses it, and its id.
func apiToken(c *harness.Client, scope string) (*harness.Client, string) {
	c.T.Helper()
	var made struct{ ID, Token string }
	c.Must("POST", "/tokens", harness.Object{"name": "test", "scope": scope}, &made)
	return &harness.Client{T: c.T, URL: c.URL, Token: made.Token}, made.ID
}

// apiAnswer is an answer whose body may still be coming.
type apiAnswer struct {
	status int
	header http.Header
	body   *bufio.Reader
}

// apiOpen sends a request to any path of the server. Headers come as name and value.
func apiOpen(c *harness.Client, method, path, body string, headers ...string) apiAnswer {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(c.T.Context(), 2*time.Minute)
	c.T.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	harness.Must(c.T, err)
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req) //nolint:bodyclose // the context ends it
	harness.Must(c.T, err)
	return apiAnswer{resp.StatusCode, resp.Header, bufio.NewReader(resp.Body)}
}

func (a apiAnswer) text() string {
	data, _ := io.ReadAll(a.body)
	return string(data)
}

// eventsUntil reads server-sent events, as "name id data", up to the first that holds some text.
func (a apiAnswer) eventsUntil(t testing.TB, last string) (events []string) {
	t.Helper()
	for fields := map[string]string{}; ; {
		line, err := a.body.ReadString('\n')
		if err != nil {
			t.Fatalf("the stream ended (%v) before %s, after %q", err, last, events)
		}
		if name, value, isField := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); isField {
			fields[name] = value
		} else if fields["event"] != "" {
			events = append(events, fmt.Sprint(fields["event"], " ", fields["id"], " ", fields["data"]))
			clear(fields)
			if strings.Contains(events[len(events)-1], last) {
				return events
			}
		}
	}
}
