package tests

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// linkTap stands in front of a connector, and records what the connector sends on each link.
type linkTap struct {
	url string

	mu    sync.Mutex
	links []*tappedLink
}

type tappedLink struct {
	io.ReadWriteCloser

	mu       sync.Mutex
	sent     []byte
	silenced bool
}

func startLinkTap(t *testing.T, connector *harness.Process) *linkTap {
	target, err := url.Parse(connector.URL)
	harness.Must(t, err)
	tap := &linkTap{}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(resp *http.Response) error {
		if resp.StatusCode == http.StatusSwitchingProtocols {
			resp.Body = tap.add(resp.Body.(io.ReadWriteCloser))
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	tap.url = server.URL
	return tap
}

func (tap *linkTap) add(socket io.ReadWriteCloser) *tappedLink {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	l := &tappedLink{ReadWriteCloser: socket}
	tap.links = append(tap.links, l)
	return l
}

// carrying returns the links that have passed a text on to their replica.
func (tap *linkTap) carrying(text string) []*tappedLink {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(tap.links), func(l *tappedLink) bool { return !l.carried(text) })
}

// Read swallows what the connector sends once the link is silenced. Neither end is told.
func (l *tappedLink) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.silenced {
		return 0, err
	}
	l.sent = append(l.sent, p[:n]...)
	return n, err
}

func (l *tappedLink) carried(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Contains(l.sent, []byte(text))
}

func (l *tappedLink) silence() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silenced = true
}

// spreadChats is one direct chat for each of some users.
type spreadChats struct {
	t     *testing.T
	chats []*telegramtest.Chat
	// rounds counts the questions that each chat has been asked.
	rounds int
}

func spreadQuestion(chat, round int) string {
	return fmt.Sprintf("question %d of user %d", round, chat)
}

func (s *spreadChats) ask() {
	for i, chat := range s.chats {
		chat.Say(spreadQuestion(i, s.rounds))
	}
	s.rounds++
}

// awaitAnswers fails the test unless every question has one answer, in order.
func (s *spreadChats) awaitAnswers() {
	s.t.Helper()
	for i, chat := range s.chats {
		var want []string
		for round := range s.rounds {
			want = append(want, "Heard: "+spreadQuestion(i, round))
		}
		chatAwait(s.t, chat, want[len(want)-1])
		if got := chat.Texts(); !slices.Equal(got, want) {
			s.t.Fatalf("chat %d shows %q, want %q", i, got, want)
		}
	}
}

// shares asks one more round, and counts its questions by the link that carried them.
func (s *spreadChats) shares(tap *linkTap) map[*tappedLink]int {
	s.t.Helper()
	s.ask()
	s.awaitAnswers()
	counts := map[*tappedLink]int{}
	for i := range s.chats {
		for _, l := range tap.carrying(spreadQuestion(i, s.rounds-1)) {
			counts[l]++
		}
	}
	return counts
}

// awaitEvenShares returns one of two links that each carry half of the chats.
func (s *spreadChats) awaitEvenShares(tap *linkTap) (one *tappedLink) {
	s.t.Helper()
	harness.Eventually(s.t, "each replica to take half of the messages", func() bool {
		halves := 0
		for l, count := range s.shares(tap) {
			if count == len(s.chats)/2 {
				one = l
				halves++
			}
		}
		return halves == 2
	})
	return one
}

func TestChatMessagesSpreadOverTheReplicas(t *testing.T) {
	t.Parallel()
	pg := harness.Postgres(t)
	options := harness.ServerOptions{
		DatabaseURL: pg.URL(pg.NewDatabase(t)),
		Model:       model.Start(t, func(r model.Request) model.Reply { return model.Say("Heard: " + r.LastUser()) }),
	}
	first := harness.StartServer(t, options)
	fake := telegramtest.Start(t)
	tap := startLinkTap(t, harness.StartConnector(t, "telegram", chatTelegramConfig(fake.URL)))
	first.Admin.Must("POST", "/connectors", harness.Object{"url": tap.url, "api_key": harness.ConnectorKey}, nil)
	s := &spreadChats{t: t}
	for i := range 4 {
		chat := fake.AddBot().AddChat()
		chatBindTelegram(first.AddUser(fmt.Sprint("user", i), "user"), chat)
		s.chats = append(s.chats, chat)
	}
	s.ask()
	s.awaitAnswers()

	t.Log("a replica joins")
	second := harness.StartServer(t, options)
	link := s.awaitEvenShares(tap)

	t.Log("a link goes silent, and its replica makes a new one")
	link.silence()
	s.ask()
	s.ask()
	s.awaitAnswers()
	s.awaitEvenShares(tap)

	t.Log("a replica leaves while messages are on their way")
	s.ask()
	s.ask()
	second.Stop()
	s.ask()
	s.awaitAnswers()
}
