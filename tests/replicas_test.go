package tests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const ledgerSetup = "CREATE TABLE ledger (entry text)"

// ledger returns the entries that were written, in order of their text.
func ledger(t *testing.T, db *harness.Database) []string {
	t.Helper()
	return targetColumn(t, db.TargetURL, "SELECT entry FROM ledger ORDER BY entry")
}

func targetColumn(t *testing.T, url, query string) []string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	harness.Must(t, err)
	defer conn.Close(context.Background()) //nolint:errcheck // it was only read
	rows, _ := conn.Query(t.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	harness.Must(t, err)
	return values
}

// bookkeeper writes each message into the ledger. A message that starts with "slow" takes its time in the database.
func bookkeeper(r model.Request) model.Reply {
	text := r.LastUser()
	if results := r.Results(); len(results) > 0 {
		if !strings.Contains(results[0].Text, `"rows_affected":1`) {
			return model.Say("failed " + text + ": " + results[0].Text)
		}
		return model.Say("booked " + text)
	}
	sql := "INSERT INTO ledger VALUES ($1)"
	if strings.HasPrefix(text, "slow") {
		sql = "INSERT INTO ledger SELECT $1 FROM pg_sleep(2)"
	}
	return model.Use("db_execute_sql", harness.Object{"sql": sql, "params": []string{text}})
}

// cluster is two servers and a Planner of its own on one PostgreSQL.
type cluster struct {
	servers []*harness.Server
	planner *harness.Process
	db      *harness.Database
}

const rpcToken = "XAGENT_RPC_TOKEN=marked-rpc-token"

func startCluster(t *testing.T, fake *model.Server, apartExecutor bool) (c *cluster, executor *harness.Process) {
	pg := harness.Postgres(t)
	url := pg.URL(pg.NewDatabase(t))
	c = &cluster{
		planner: harness.NewProcess(t, harness.Binary(t, "server"), "planner"),
		db:      harness.StartDatabase(t, ledgerSetup),
	}
	c.planner.Env = []string{rpcToken}
	c.planner.Start()
	env := []string{rpcToken, "XAGENT_PLANNER_ADDR=" + c.planner.Addr}
	if apartExecutor {
		executor = harness.NewProcess(t, harness.Binary(t, "server"), "executor")
		executor.Env = append(harness.DatabaseEnv(url), rpcToken)
		executor.Start()
		env = append(env, "XAGENT_EXECUTOR_ADDR="+executor.Addr)
	}
	for range 2 {
		c.servers = append(c.servers,
			harness.StartServer(t, harness.ServerOptions{Model: fake, DatabaseURL: url, Env: env}))
	}
	c.db.Connect(c.servers[0])
	return c, executor
}

func (c *cluster) awaitSlowWrite(t *testing.T) {
	harness.Eventually(t, "the write to be under way", func() bool {
		return len(targetColumn(t, c.db.TargetURL,
			"SELECT query FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")) > 0
	})
}

func TestEitherReplicaCanDieInATurnOrAnApproval(t *testing.T) {
	t.Parallel()
	thinking := make(chan struct{}, 1)
	var stalled sync.Map
	c, _ := startCluster(t, model.Start(t, func(r model.Request) model.Reply {
		if _, again := stalled.LoadOrStore(r.LastUser(), true); !again {
			thinking <- struct{}{}
			return model.Reply{Text: "let me", Stall: true}
		}
		return bookkeeper(r)
	}), false)
	session := c.servers[0].Admin.NewSession()
	for i, victim := range c.servers {
		// Each time, the victim is the only one running when the work starts, so the work is surely its own.
		other := c.servers[1-i]
		other.Stop()
		text := fmt.Sprint("slow entry ", i)
		victim.Admin.Post(session, text)
		<-thinking
		other.Start()
		victim.Kill() // in the middle of the model's answer

		approval := other.Admin.AwaitApproval()
		victim.Start()
		other.Kill() // while the approval that it asked for waits

		victim.Admin.Decide(approval.ID, "approve")
		c.awaitSlowWrite(t)
		victim.Kill() // while the approved write runs
		other.Start()
		if got := other.Admin.AwaitState(session, "idle").Text; got != "booked "+text {
			t.Fatalf("got %q", got)
		}
		victim.Start()
	}
	if got := ledger(t, c.db); !slices.Equal(got, []string{"slow entry 0", "slow entry 1"}) {
		t.Fatalf("the ledger has %q", got)
	}
}

func TestThePlannerAndTheExecutorRunApart(t *testing.T) {
	t.Parallel()
	thinking := make(chan struct{})
	stall := sync.OnceFunc(func() { close(thinking) })
	c, executor := startCluster(t, model.Start(t, func(r model.Request) model.Reply {
		select {
		case <-thinking:
			return bookkeeper(r)
		default:
			stall()
			return model.Reply{Stall: true}
		}
	}), true)
	admin := c.servers[1].Admin
	session := admin.NewSession()
	admin.Post(session, "slow turn")
	<-thinking
	c.planner.Crash()
	admin.Decide(admin.AwaitApproval().ID, "approve")
	direct := admin.Call("db_execute_sql",
		harness.Object{"sql": "INSERT INTO ledger SELECT 'slow call' FROM pg_sleep(2)"})
	admin.Decide(direct.ApprovalID, "approve")
	c.awaitSlowWrite(t)
	executor.Crash()
	call, reply := admin.AwaitCall(direct.ID), admin.AwaitState(session, "idle")
	if call.Status != "ok" || reply.Text != "booked slow turn" {
		t.Fatalf("got %+v and %q", call, reply.Text)
	}
	if got := ledger(t, c.db); !slices.Equal(got, []string{"slow call", "slow turn"}) {
		t.Fatalf("the ledger has %q", got)
	}

	c.planner.Env = []string{"XAGENT_RPC_TOKEN=another"}
	c.planner.Crash()
	if reply := admin.Ask(session, "refused"); !reply.Failed || !strings.Contains(reply.Text, "Unauthenticated") {
		t.Fatalf("a wrong token gave %q", reply.Text)
	}
}

func TestStopCrossesReplicas(t *testing.T) {
	t.Parallel()
	thinking := make(chan struct{})
	c, _ := startCluster(t, model.Start(t, func(model.Request) model.Reply {
		close(thinking)
		return model.Reply{Stall: true}
	}), false)
	c.servers[1].Stop()
	session := c.servers[0].Admin.NewSession()
	c.servers[0].Admin.Post(session, "think for ever")
	<-thinking
	c.servers[1].Start()
	if got := c.servers[1].Admin.Ask(session, "/stop").Text; got != "Stopped." {
		t.Fatalf("got %q", got)
	}
}

func TestARollingRestartUnderChatTraffic(t *testing.T) {
	t.Parallel()
	c, _ := startCluster(t, model.Start(t, bookkeeper), false)
	admin, fake := c.servers[0].Admin, telegramtest.Start(t)
	c.servers[0].Register(harness.StartConnector(t, "telegram", chatTelegramConfig(fake.URL)))
	chat := fake.AddBot().AddChat()
	chatBindTelegram(admin, chat)
	admin.Must("POST", "/rules", harness.Object{"tool": "db_execute_sql", "action": "allow"}, nil)

	var entries, answers []string
	for _, next := range slices.Concat(c.servers, c.servers) {
		for range 8 {
			entries = append(entries, fmt.Sprintf("entry %02d", len(entries)))
			answers = append(answers, "booked "+entries[len(entries)-1])
			chat.Say(entries[len(entries)-1])
		}
		// The server goes while it or its twin is in the middle of these.
		chatAwait(t, chat, answers[len(answers)-7])
		next.Stop()
		next.Start()
	}
	chatAwait(t, chat, answers[len(answers)-1])
	shown, written := chat.Texts(), ledger(t, c.db)
	if !slices.Equal(shown, answers) || !slices.Equal(written, entries) {
		t.Fatalf("the chat shows %q, and the ledger has %q", shown, written)
	}
}
