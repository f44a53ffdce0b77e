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

// BenchmarkChat times a message from the platform until its reply is there: alone, and at a fixed rate over 1,000
// conversations.
func BenchmarkChat(b *testing.B) {
	out := newTable(b,
		"\tmedian\t99th percentile\tanswers a second\tserver CPU a turn\tconnector CPU a turn\tserver peak")
	c := startChats(b)
	measure := func(name string, run func() (took samples, span time.Duration)) {
		server := cpuTime(b, c.server.PID())
		connector := cpuTime(b, c.connector.PID())
		took, span := run()
		n := time.Duration(len(took))
		out.row("%s\t%s\t%s\t%.1f\t%s\t%s\t%.0f MiB",
			name, millis(took.median()), millis(took.percentile(99)), float64(n)/span.Seconds(),
			millis((cpuTime(b, c.server.PID())-server)/n),
			millis((cpuTime(b, c.connector.PID())-connector)/n), memory(b, c.server.PID(), "VmHWM"))
	}

	direct := c.telegram.AddBot().AddChat()
	bind(c.server.Admin, direct)
	measure("one direct chat", func() (took samples, _ time.Duration) {
		start := time.Now()
		for i := range 100 {
			time.Sleep(time.Duration(20+i%50) * time.Millisecond) // so that no message is in step with a poll
			asked := time.Now()
			direct.Say(fmt.Sprint("question ", i))
			harness.Eventually(b, "the reply", func() bool {
				return len(direct.Texts()) > i && direct.Texts()[i] == fmt.Sprint("Answer ", i)
			})
			took = append(took, direct.Messages()[i].Time.Sub(asked))
		}
		return took, time.Since(start)
	})

	c.openForums()
	for _, phase := range []struct {
		name    string
		rate, n int
	}{
		{"100 a second for 30 s", 100, 3000},
		{"200 a second for 10 s", 200, 2000},
		{"300 a second for 30 s", 300, 9000},
	} {
		measure(phase.name, func() (took samples, span time.Duration) {
			first := len(c.asked)
			atRate(phase.rate, phase.n, c.ask)
			took = c.answers()[first:]
			for i, d := range took {
				span = max(span, c.asked[first+i].Add(d).Sub(c.asked[first]))
			}
			return took, span
		})
	}
}
