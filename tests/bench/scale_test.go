package bench

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/tests/harness"
	_ "modernc.org/sqlite" // the driver
)

// seed fills a database to the size N: that many conversations, 10 times as many messages in the session
// ses_1, and 100 times as many audit rows, whose hashes form no chain. The server chains its own after them.
const seed = `
CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 100 * {N})
	SELECT i FROM c;
INSERT INTO sessions (id, user_id, title, kind, connection_id, connector_id, conversation, shared,
		last_seq, state, epoch, lease_until, turn, stopping, summary, summary_through, summary_at,
		sender, sender_until, inbound, created_at, updated_at)
	SELECT 'ses_' || i, users.id, 'Conversation ' || i, 'console', '', '', '', FALSE, iif(i = 1, 10 * {N}, 2),
		'idle', 0, 0, 0, FALSE, '', 0, 0, '', 0, 0, {NOW} - i, {NOW} - i FROM n, users WHERE i <= {N};
INSERT INTO messages (session_id, seq, id, turn, role, aside, queued,
		delivery, delivery_reason, deliver_by, created_at, detail, text)
	SELECT s.id, i, 'msg_' || hex(randomblob(13)), i - 1 + i % 2, iif(i % 2, 'user', 'assistant'),
		FALSE, FALSE, '', '', 0, s.created_at,
		iif(i % 2, '{"origin":"console"}', '{}'),
		'A message of the usual length, about the orders of the last week, with the number ' || i
	FROM sessions s CROSS JOIN n WHERE n.rowid <= s.last_seq;
INSERT INTO audit (seq, at, user_id, username, action, subject, connector, resource, source,
		call_id, decision, decided_by, outcome, millis, hash, detail)
	SELECT 1000 + i, {NOW} - 100 * {N} + i, users.id, username, 'tool.call', 'db_query',
		'resource.database', 'sales', 'mcp', 'call_' || hex(randomblob(13)),
		'allowed', '', 'ok', 1, hex(randomblob(32)), '{"sql":"SELECT * FROM orders WHERE id = ' || i || '"}'
	FROM n, users;`

// sized is a server with a seeded database, and its admin's browser.
type sized struct {
	b *testing.B
	*harness.Server
	browser *http.Client
}

func startSized(b *testing.B, conversations int) sized {
	s := harness.StartServer(b, harness.ServerOptions{Model: instantModel(b)})
	s.Stop()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.DataDir, "xagent.db")+"?_pragma=cache_size(-500000)")
	harness.Must(b, err)
	_, err = db.Exec(strings.NewReplacer("{N}", fmt.Sprint(conversations),
		"{NOW}", fmt.Sprint(time.Now().UnixMilli())).Replace(seed))
	harness.Must(b, err)
	harness.Must(b, db.Close())
	s.Start()
	jar, _ := cookiejar.New(nil)
	z := sized{b, s, &http.Client{Jar: jar}}
	//nolint:bodyclose // read closes it
	z.read(z.browser.PostForm(s.URL+"/login", url.Values{"username": {"admin"}, "password": {harness.Password}}))
	return z
}

func (z sized) read(resp *http.Response, err error) {
	harness.Must(z.b, err)
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil ||
		resp.StatusCode != http.StatusOK || resp.Request.URL.Path == "/login" {
		z.b.Fatalf("%s: %s, %v", resp.Request.URL, resp.Status, err)
	}
}

func (z sized) get(path string) {
	if route, isREST := strings.CutPrefix(path, "/api/v1"); isREST {
		z.Admin.Must("GET", route, nil, nil)
	} else {
		z.read(z.browser.Get(z.URL + path)) //nolint:bodyclose // read closes it
	}
}

func (z sized) turn(n int) {
	z.Admin.Post("ses_1", fmt.Sprint("question ", n))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		newest := harness.List[harness.Message](z.Admin, "/sessions/ses_1/messages?limit=1")[0]
		if newest.Text == fmt.Sprint("Answer ", n) {
			return
		}
	}
	z.b.Fatal("the turn has no answer")
}

// BenchmarkScale times a turn and pages on two servers in alternation, of which one holds ten times as much.
func BenchmarkScale(b *testing.B) {
	out := newTable(b, "\t1,000 conversations\t10,000 conversations\tratio")
	small := startSized(b, 1000)
	large := startSized(b, 10_000)
	measure := func(name string, runs int, pause time.Duration, do func(z sized, n int)) {
		var few, many samples
		for n := range runs {
			time.Sleep(time.Duration(n) * pause)
			few.time(func() { do(small, n) })
			time.Sleep(time.Duration(n) * pause)
			many.time(func() { do(large, n) })
		}
		out.row("%s\t%s\t%s\t%.2fx",
			name, millis(few.median()), millis(many.median()), float64(many.median())/float64(few.median()))
	}
	// The growing pause keeps the turns out of step with the server's periodic work.
	measure("a turn in the long session", 101, time.Millisecond, sized.turn)
	for _, path := range []string{
		"/", "/sessions/ses_1", "/audit", "/api/v1/sessions",
		"/api/v1/sessions/ses_1/messages", "/api/v1/sessions/ses_1/messages?cursor=5000",
		"/api/v1/audit", "/api/v1/audit?subject=ssh_exec", "/api/v1/audit?action=user.create",
		"/api/v1/audit?decision=denied", "/api/v1/audit?outcome=timeout",
		"/api/v1/audit?resource_key=web1", "/api/v1/audit?until=2020-01-01",
	} {
		measure(path, 15, 0, func(z sized, _ int) { z.get(path) })
	}
	out.row("resident memory\t%.0f MiB\t%.0f MiB\t", memory(b, small.PID(), "VmRSS"), memory(b, large.PID(), "VmRSS"))
}
