package tests

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// onBothStores runs a test against a server on SQLite, and one on PostgreSQL.
func onBothStores(t *testing.T, test func(*testing.T, *harness.Server)) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			options := harness.ServerOptions{Model: model.Start(t, obedientModel)}
			if engine == "postgres" {
				pg := harness.Postgres(t)
				options.DatabaseURL = pg.URL(pg.NewDatabase(t))
			}
			test(t, harness.StartServer(t, options))
		})
	}
}

func TestAMessageWithAKeyIsStoredOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *harness.Server) {
		session := s.Admin.NewSession()
		post := func(user *harness.Client, session, key string, body harness.Object) (harness.Message, error) {
			var m harness.Message
			err := user.Fetch("POST", "/sessions/"+session+"/messages", body, &m, "Idempotency-Key", key)
			return m, err
		}
		withFile := func(text, content string) harness.Object {
			return harness.Object{"text": text, "files": []string{s.Admin.Upload("a.txt", []byte(content))}}
		}

		body := withFile("pay", "10")
		ids := make([]string, 8)
		var attempts sync.WaitGroup
		for i := range ids {
			attempts.Go(func() {
				m, err := post(s.Admin, session, "k", body)
				if err != nil {
					t.Error(err)
				}
				ids[i] = m.ID
			})
		}
		attempts.Wait()
		apiEqual(t, "the messages of eight attempts at once", len(slices.Compact(ids)), 1)

		s.Crash()
		again, err := post(s.Admin, session, "k", withFile("pay", "10"))
		harness.Must(t, err)
		apiEqual(t, "a repeat with the file uploaded again", again.ID, ids[0])

		other := s.Admin.NewSession()
		for what, attempt := range map[string]struct {
			session string
			body    harness.Object
		}{
			"text":    {session, withFile("pay more", "10")},
			"file":    {session, withFile("pay", "100")},
			"no file": {session, harness.Object{"text": "pay"}},
			"session": {other, body},
		} {
			_, err := post(s.Admin, attempt.session, "k", attempt.body)
			if !strings.Contains(fmt.Sprint(err), ": 409 ") {
				t.Errorf("the key with another %s gave %v", what, err)
			}
		}
		s.Admin.Must("DELETE", "/sessions/"+other, nil, nil)

		// A refused message leaves its key free, and keys that differ in any byte are different keys.
		_, err = post(s.Admin, session, "order-\xe9", harness.Object{"text": " "})
		apiHolds(t, fmt.Sprint(err), "422")
		for _, key := range []string{"order-\xe9", "order-\xe8", "order-\xe9", "order-\ufffd"} {
			_, err := post(s.Admin, session, key, harness.Object{"text": "again"})
			harness.Must(t, err)
		}
		_, err = post(s.Admin, session, strings.Repeat("k", 257), harness.Object{"text": "long"})
		apiHolds(t, fmt.Sprint(err), "at most 256 bytes")
		apiEqual(t, "what was stored", questionsOf(s.Admin), "pay+a.txt, again, again, again")

		var opened, reopened harness.Session
		s.Admin.Must("POST", "/sessions", nil, &opened, "Idempotency-Key", "k")
		s.Admin.Must("POST", "/sessions", nil, &reopened, "Idempotency-Key", "k")
		apiEqual(t, "a session that is opened again", reopened.ID, opened.ID)
		err = s.Admin.Fetch("POST", "/sessions", harness.Object{"title": "Other"}, nil, "Idempotency-Key", "k")
		apiHolds(t, fmt.Sprint(err), ": 409 ")

		bob := s.AddUser("bob", "user")
		_, err = post(bob, bob.NewSession(), "k", harness.Object{"text": "mine"})
		harness.Must(t, err)
		apiEqual(t, "another user's message under the same key", questionsOf(bob), "mine")
	})
}

func TestKeysOfCallsKeepEveryByte(t *testing.T) {
	r := startAPIRig(t)
	apiCreate(r.Admin, "/rules", harness.Object{"action": "allow"})
	for i, key := range []string{"order-\xe9", "order-\xe8", "order-\xe9\xe9", "order-\ufffd", "order-é", "order-"} {
		first := r.raise(r.ann, "Idempotency-Key", key)
		apiEqual(t, "the repeat of a call", r.raise(r.ann, "Idempotency-Key", key).ID, first.ID)
		r.wantCounter(i + 1)
	}
}

func TestAQueuedMessageCanBeCanceled(t *testing.T) {
	r := startAPIRig(t)
	apiCreate(r.Admin, "/rules", harness.Object{"action": "allow"})
	session := r.ann.NewSession()
	path := "/sessions/" + session
	events := apiOpen(r.ann, "GET", "/api/v1"+path+"/events", "")
	r.ann.Post(session, "stall")
	events.eventsUntil(t, "delta")
	r.ann.Post(session, "use db_execute_sql "+raiseCounter)
	r.ann.Post(session, "next")

	apiWant(r.ann, "POST", path+"/messages/1/cancel", nil, http.StatusConflict, "stopped")
	apiWant(r.ann, "POST", path+"/messages/99/cancel", nil, http.StatusNotFound)
	for range 2 {
		apiWant(r.ann, "POST", path+"/messages/2/cancel", nil, http.StatusNoContent)
	}
	events.eventsUntil(t, `"canceled":true`)
	r.ann.Must("POST", path+"/stop", nil, nil)
	apiEqual(t, "the last answer", r.ann.AwaitState(session, "idle").Text, "echo: next")
	r.wantCounter(0)
	for _, request := range r.model.Requests() {
		if strings.Contains(string(request.Body), "UPDATE counter") {
			t.Fatal("the model has read a canceled message")
		}
	}
}

func TestSessionsAreFoundByText(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *harness.Server) {
		for title, messages := range map[string][]string{
			"Tea":   {"西湖龙井的库存", "ÜBER Köln"},
			"Sales": {"up 50% on a_b", `C:\temp`},
			"Other": {"up 500 on aXb"},
		} {
			session := apiCreate(s.Admin, "/sessions", harness.Object{"title": title})
			for _, text := range messages {
				s.Admin.Ask(session, text)
			}
		}
		bob := s.AddUser("bob", "user")
		bob.Ask(bob.NewSession(), "龙井")

		for query, want := range map[string]string{
			"":                   "Other Sales Tea",
			"sALES":              "Sales",
			"龙井":                 "Tea",
			"über KÖLN":          "Tea",
			" tea\u3000库存 köln ": "Tea",
			"tea 500":            "",
			"50%":                "Sales",
			"%":                  "Sales",
			"a_b":                "Sales",
			`\`:                  "Sales",
			"echo: up":           "Other Sales",
			"' OR '1'='1":        "",
			"\x00\xff":           "",
		} {
			var titles []string
			for cursor := ""; ; {
				var page struct {
					Items []harness.Session
					Next  string
				}
				s.Admin.Must("GET", "/sessions?limit=1&query="+url.QueryEscape(query)+"&cursor="+cursor, nil, &page)
				for _, session := range page.Items {
					titles = append(titles, session.Title)
				}
				cursor = page.Next
				if cursor == "" {
					break
				}
			}
			slices.Sort(titles)
			if got := strings.Join(titles, " "); got != want {
				t.Errorf("%q found %q, want %q", query, got, want)
			}
		}
		apiWant(s.Admin, "GET", "/sessions?query="+strings.Repeat("a+", 33), nil, 422, "at most 32 words")
	})
}

func TestAStreamUpdatesAMessageWhoseSecretIsHidden(t *testing.T) {
	const password = "marked-typed-password"
	t.Parallel()
	arguments := harness.Object{"sql": "CREATE USER bo PASSWORD '" + password + "'"}
	seen := make(chan struct{})
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, func(r model.Request) model.Reply {
		if r.LastUser() == "propose one" {
			return model.Say("Take " + password + " for bo.")
		}
		<-seen
		return model.Use("db_execute_sql", arguments)
	})})
	harness.StartDatabase(t, "SELECT 1").Connect(s)
	session := s.Admin.NewSession()
	s.Admin.Ask(session, "propose one")
	s.Admin.Post(session, "go on")
	events := apiOpen(s.Admin, "GET", "/api/v1/sessions/"+session+"/events", "")
	events.eventsUntil(t, "go on")
	close(seen)
	all := events.eventsUntil(t, "Take [hidden secret] for bo.")
	apiHolds(t, all[len(all)-1], "update ")
}
