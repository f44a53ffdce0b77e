package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestChatFromMessageThroughApprovalToCSV(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{Env: []string{"XAGENT_LOG_LEVEL=debug"}})
	harness.StartDatabase(t, chatOrders).Connect(r.Server)
	fake, connector, chat := r.telegram()

	const insert, answer = "INSERT INTO orders VALUES (2, '茶杯, *blue*')", "The cup is in. The file has every order."
	think, finish := make(chan struct{}), make(chan struct{})
	wait := func(req model.Request, gate chan struct{}) {
		select {
		case <-gate:
		case <-req.Context().Done():
		}
	}
	r.on("Add a cup",
		func(req model.Request) model.Reply {
			wait(req, think)
			return model.Use("db_execute_sql", harness.Object{"sql": insert})
		},
		chatUse("db_export", harness.Object{"sql": "SELECT * FROM orders ORDER BY id"}),
		chatUseFile("file_attach", nil),
		func(req model.Request) model.Reply {
			return model.Reply{Text: answer, ChunkSize: 14, AfterChunk: func(int) { wait(req, finish) }}
		})

	typedAtLogin := chat.Typing()
	chat.Say("Add a cup, and send me all orders")
	harness.Eventually(t, "typing while the model thinks", func() bool { return chat.Typing() > typedAtLogin })
	close(think)

	prompt, _ := chatAwaitPrompt(t, chat, 1)
	chatWant(t, "the prompt", prompt, "db_execute_sql", "Sales", insert)
	if got := r.rows("SELECT count(*)::int FROM orders"); got != "[[1]]" {
		t.Fatalf("before the approval the table has %s rows", got)
	}
	press := chat.Press("Approve")
	harness.Eventually(t, "the press to be answered", func() bool {
		_, answered := press.Answer()
		return answered
	})
	prompt, _ = chatAwaitPrompt(t, chat, 2)
	chatWant(t, "the second prompt", prompt, "db_export")
	chat.Press("Approve")

	harness.Eventually(t, "the answer's start to stream in", func() bool {
		return slices.ContainsFunc(chat.Drafts(), func(d telegramtest.Draft) bool {
			return strings.HasPrefix(d.Text, "The cup is in.")
		})
	})
	if early := chatMatching(chat, "The cup"); len(early) > 0 {
		t.Fatalf("the chat has %q while the model is still writing", early)
	}
	close(finish)
	chatAwait(t, chat, answer)
	csv := chatAwaitFile(t, chat, 1)
	got := strings.ReplaceAll(strings.TrimPrefix(string(csv.Content), "\ufeff"), "\r", "")
	if got != "id,item\n1,teapot\n2,\"茶杯, *blue*\"\n" || !strings.HasSuffix(csv.Name, ".csv") {
		t.Errorf("the file %s holds %q", csv.Name, got)
	}

	session := chatSession(r.Admin, "Telegram")
	reply := chatAwaitDelivery(r.Admin, session.ID, answer, "delivered")
	stored := r.get("/files/" + reply.Files[0].ID)
	if string(stored) != string(csv.Content) || r.page("/downloads/"+reply.Files[0].ID) != string(stored) {
		t.Errorf("the server's copy of the file is %q", stored)
	}
	chatWant(t, "the session's page", strings.ToLower(r.page("/sessions/"+session.ID)),
		"add a cup", "the cup is in", "delivered", strings.ToLower(csv.Name))
	if refused := fake.Refused(); len(refused) > 0 || len(chatMatching(chat, answer)) != 1 {
		t.Errorf("Telegram refused %q, and shows %q", refused, chat.Texts())
	}

	// A proxy's error page repeats the URL, which holds the token.
	fake.Inject(telegramtest.Fault{Page: true, Times: 5})
	chat.Say("Still there?")
	chatAwait(t, chat, "Heard: Still there?")
	_, token, _ := strings.Cut(chat.Bot.Token, ":")
	r.wantUnseen([]string{token, postgres.Password}, connector)
}

func TestChatLosesNothingWhileProcessesAreKilled(t *testing.T) {
	t.Parallel()
	const messages, kills = 200, 16
	r := chatStart(t, harness.ServerOptions{})
	_, connector, chat := r.telegram()
	random := rand.New(rand.NewPCG(3, 200))
	var questions, answers []string
	for i := range messages {
		questions = append(questions, fmt.Sprintf("message %03d", i))
		answers = append(answers, "Heard: "+questions[i])
	}
	connectorKills, sent := 0, 0
	for kill := 1; kill <= kills; kill++ {
		before := len(chat.Texts())
		for ; sent < messages*kill/kills; sent++ {
			chat.Say(questions[sent])
		}
		// Every other kill comes while answers flow, however slow the machine is.
		if kill%2 == 0 {
			harness.Eventually(t, "an answer", func() bool { return len(chat.Texts()) > before })
		}
		time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
		if random.IntN(2) == 0 {
			r.Crash()
		} else {
			connector.Crash()
			connectorKills++
		}
	}
	for _, answer := range answers {
		chatAwait(t, chat, answer)
	}
	session := chatSession(r.Admin, "Telegram")
	chatAwaitDelivery(r.Admin, session.ID, answers[messages-1], "delivered")

	var asked, answered []string
	var turns []int64
	for _, m := range r.Admin.Messages(session.ID) {
		if m.Role == "user" {
			asked, turns = append(asked, m.Text), append(turns, m.Seq)
			continue
		}
		if len(answered) >= len(turns) || m.Turn != turns[len(answered)] || m.Delivery != "delivered" {
			t.Fatalf("answer %d is %+v", len(answered), m)
		}
		answered = append(answered, m.Text)
	}
	if !slices.Equal(asked, questions) || !slices.Equal(answered, answers) {
		t.Fatalf("the session has the messages %q and the answers %q", asked, answered)
	}
	// Telegram has no idempotency key, so each kill of the connector may repeat the one part in flight.
	shown := chat.Texts()
	if !slices.Equal(slices.Compact(slices.Clone(shown)), answers) || len(shown) > messages+connectorKills {
		t.Fatalf("after %d kills of the connector, the chat shows %q", connectorKills, shown)
	}
	t.Logf("%d kills of the server and %d of the connector repeated %d parts",
		kills-connectorKills, connectorKills, len(shown)-messages)
}
