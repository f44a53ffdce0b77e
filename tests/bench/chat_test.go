package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const (
	forums         = 10
	topicsPerForum = 100
)

// maxLag is how far the answers may fall behind a rate that counts as held.
const maxLag = time.Second

const slowQuestion = "take your time"

// instantModel repeats the last word of the question. Only slowQuestion is never answered.
func instantModel(b *testing.B) *model.Server {
	return model.Start(b, func(r model.Request) model.Reply {
		if r.LastUser() == slowQuestion {
			return model.Reply{Stall: true}
		}
		words := strings.Fields(r.LastUser())
		return model.Say("Answer " + words[len(words)-1])
	}, model.WithoutRecording())
}

// chats is a server on SQLite with an instant model, and a Telegram connector that keeps no gaps between its sends.
type chats struct {
	b         *testing.B
	server    *harness.Server
	connector *harness.Process
	telegram  *telegramtest.Server
	forums    []*telegramtest.Chat
	topics    [][]int
	asked     []time.Time
}

func startChats(b *testing.B) *chats {
	c := &chats{
		b:        b,
		server:   harness.StartServer(b, harness.ServerOptions{Model: instantModel(b)}),
		telegram: telegramtest.Start(b),
	}
	c.connector = harness.StartConnector(b, "telegram",
		"telegram_connector:\n  api_base_url: "+c.telegram.URL+"\n  pace_percent: 0\n")
	c.server.Register(c.connector)
	return c
}

func bind(user *harness.Client, chat *telegramtest.Chat) {
	input := harness.Object{}
	for name, value := range chat.Login() {
		input[name] = value
	}
	user.Connect("im.telegram", "telegram_bot_binding", input)
}

// openForums gives each of some users a bot and a group, whose topics are conversations of their own.
func (c *chats) openForums() {
	for i := range forums {
		name := fmt.Sprint("user", i)
		bot := c.telegram.AddBot()
		bot.SetPrivacy(false)
		forum := bot.AddGroup(name, bot.AddChat().User)
		var topics []int
		for t := range topicsPerForum {
			topics = append(topics, forum.AddTopic(fmt.Sprint("topic ", t)))
		}
		bind(c.server.AddUser(name, "user"), forum)
		c.forums = append(c.forums, forum)
		c.topics = append(c.topics, topics)
	}
}

// ask writes in the next conversation.
func (c *chats) ask(int) {
	n := len(c.asked)
	forum := c.forums[n%forums]
	c.asked = append(c.asked, time.Now())
	forum.Post(telegramtest.Post{
		Text:  fmt.Sprintf("@%s question %d", forum.Bot.Username, n),
		Topic: c.topics[n%forums][n/forums%topicsPerForum],
	})
}

// answers waits for the answer to every question, and returns how long each took.
func (c *chats) answers() samples {
	took := make(samples, len(c.asked))
	for answered, deadline := 0, time.Now().Add(3*time.Minute); answered != len(took); {
		if time.Now().After(deadline) {
			c.b.Fatalf("%d questions have %d answers", len(took), answered)
		}
		time.Sleep(500 * time.Millisecond)
		answered = 0
		for _, forum := range c.forums {
			for _, m := range forum.Messages() {
				var n int
				if _, err := fmt.Sscanf(m.Text, "Answer %d", &n); err == nil {
					took[n] = m.Time.Sub(c.asked[n])
					answered++
				}
			}
		}
	}
	return took
}

// chatRun is a run of questions: how long each answer took, and the time from the first question to the last answer.
type chatRun struct {
	took samples
	span time.Duration
}

// askInTurn asks in one chat, and waits for each answer.
func (c *chats) askInTurn(direct *telegramtest.Chat) chatRun {
	var took samples
	start := time.Now()
	for i := range 100 {
		time.Sleep(time.Duration(20+i%50) * time.Millisecond) // so that no message is in step with a poll
		asked := time.Now()
		direct.Say(fmt.Sprint("question ", i))
		harness.Eventually(c.b, "the reply", func() bool {
			return len(direct.Texts()) > i && direct.Texts()[i] == fmt.Sprint("Answer ", i)
		})
		took = append(took, direct.Messages()[i].Time.Sub(asked))
	}
	return chatRun{took: took, span: time.Since(start)}
}

// askAtRate asks in the forums, and does not slow down for an answer.
func (c *chats) askAtRate(perSecond, seconds int) chatRun {
	first := len(c.asked)
	atRate(perSecond, perSecond*seconds, c.ask)
	run := chatRun{took: c.answers()[first:]}
	for i, took := range run.took {
		answered := c.asked[first+i].Add(took)
		run.span = max(run.span, answered.Sub(c.asked[first]))
	}
	return run
}

// held reports whether the server kept up with questions that came for some time: neither the last answer nor
// more than one in a hundred was later than maxLag.
func (r chatRun) held(length time.Duration) bool {
	return r.span <= length+maxLag && r.took.percentile(99) <= maxLag
}

// measure returns a run, and the cells of its row.
func (c *chats) measure(ask func() chatRun) (chatRun, string) {
	serverBefore := cpuTime(c.b, c.server.PID())
	connectorBefore := cpuTime(c.b, c.connector.PID())
	run := ask()
	turns := len(run.took)
	serverCPU := (cpuTime(c.b, c.server.PID()) - serverBefore) / time.Duration(turns)
	connectorCPU := (cpuTime(c.b, c.connector.PID()) - connectorBefore) / time.Duration(turns)
	cells := fmt.Sprintf("%s\t%s\t%.1f\t%s\t%s\t%.0f MiB",
		millis(run.took.median()), millis(run.took.percentile(99)), float64(turns)/run.span.Seconds(),
		millis(serverCPU), millis(connectorCPU), memory(c.b, c.server.PID(), "VmHWM"))
	return run, cells
}

// BenchmarkChat times a message from the platform until its reply is there: alone, and at a fixed rate over 1,000
// conversations.
func BenchmarkChat(b *testing.B) {
	out := newTable(b,
		"\tmedian\t99th percentile\tturns a second\tserver CPU a turn\tconnector CPU a turn\tserver peak\theld")
	c := startChats(b)

	direct := c.telegram.AddBot().AddChat()
	bind(c.server.Admin, direct)
	_, cells := c.measure(func() chatRun { return c.askInTurn(direct) })
	out.row("one direct chat\t%s\t", cells)

	c.openForums()
	for _, phase := range []struct{ perSecond, seconds int }{{100, 30}, {200, 10}, {300, 30}} {
		run, cells := c.measure(func() chatRun { return c.askAtRate(phase.perSecond, phase.seconds) })
		held := "no"
		if run.held(time.Duration(phase.seconds) * time.Second) {
			held = "yes"
		}
		out.row("%d a second for %d s\t%s\t%s", phase.perSecond, phase.seconds, cells, held)
	}
}
