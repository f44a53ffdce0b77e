package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/tests/harness"
)

// answerLimit is how long a talker waits for an answer.
const answerLimit = 20 * time.Second

var errNoAnswer = errors.New("no answer")

// talker is a user in one session. It sends over REST and hears the answer on the session's event stream, so that
// waiting costs the server no requests.
type talker struct {
	user    *harness.Client
	session string
	answers chan string
	asked   int
}

// newTalker opens a session, and listens to it until the benchmark ends.
func newTalker(b *testing.B, user *harness.Client) *talker {
	t := &talker{user: user, session: user.NewSession(), answers: make(chan string)}
	url := user.URL + "/api/v1/sessions/" + t.session + "/events"
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	harness.Must(b, err)
	request.Header.Set("Authorization", "Bearer "+user.Token)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // listen closes it
	harness.Must(b, err)
	if response.StatusCode != http.StatusOK {
		b.Fatalf("the event stream: %s", response.Status)
	}
	go t.listen(response.Body, b.Context().Done())
	return t
}

func (t *talker) listen(stream io.ReadCloser, done <-chan struct{}) {
	defer stream.Close()
	defer close(t.answers)
	var event string
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		field, value, _ := strings.Cut(lines.Text(), ": ")
		if field == "event" {
			event = value
		}
		if field != "data" || event != "message" {
			continue
		}
		var message harness.Message
		if err := json.Unmarshal([]byte(value), &message); err != nil {
			return
		}
		if message.Role != "assistant" {
			continue
		}
		select {
		case t.answers <- message.Text:
		case <-done:
			return
		}
	}
}

// turn asks the next question of instantModel, and returns how long the answer took.
func (t *talker) turn() (time.Duration, error) {
	t.asked++
	start := time.Now()
	if err := post(t.user, t.session, fmt.Sprint("question ", t.asked)); err != nil {
		return 0, err
	}
	select {
	case answer, open := <-t.answers:
		if !open {
			return 0, errors.New("the event stream has ended")
		}
		if answer != fmt.Sprint("Answer ", t.asked) {
			return 0, fmt.Errorf("question %d was answered with %q", t.asked, answer)
		}
		return time.Since(start), nil
	case <-time.After(answerLimit):
		return 0, errNoAnswer
	}
}

// talk has one turn after another for some time, with a pause before each.
func (t *talker) talk(length, pause time.Duration) (samples, error) {
	var all samples
	for start := time.Now(); time.Since(start) < length; {
		time.Sleep(pause)
		took, err := t.turn()
		if err != nil {
			return all, err
		}
		all = append(all, took)
	}
	return all, nil
}

func post(user *harness.Client, session, text string) error {
	return user.Fetch("POST", "/sessions/"+session+"/messages", harness.Object{"text": text}, nil)
}
