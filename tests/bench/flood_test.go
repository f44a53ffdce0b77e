package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/tests/harness"
)

const (
	floodSessions = 300
	// floodStart is how long a flood has the server to itself, before the other user's turns are timed.
	floodStart = 2 * time.Second
	// bystanderPause is the time between the other user's turns. It divides no usual interval of a poll.
	bystanderPause = 37 * time.Millisecond
)

// flooder is a user with many sessions.
type flooder struct {
	b                 *testing.B
	user              *harness.Client
	sessions          []string
	accepted, refused atomic.Int64
}

// send counts a 429 as a refusal, and fails on any other error.
func (f *flooder) send(session, text string) {
	status, answer, err := f.user.Try("POST", "/sessions/"+session+"/messages", harness.Object{"text": text})
	switch {
	case err == nil && status/100 == 2:
		f.accepted.Add(1)
	case err == nil && status == http.StatusTooManyRequests:
		f.refused.Add(1)
	case !f.b.Failed():
		f.b.Errorf("a message of the flood: %d %s %v", status, answer, err)
	}
}

// slowTurns starts a turn in every session, which the model never answers.
func (f *flooder) slowTurns(context.Context, *sync.WaitGroup) {
	for _, session := range f.sessions {
		f.send(session, slowQuestion)
	}
}

// fastMessages starts 16 senders, which go round the sessions and wait for no answer.
func (f *flooder) fastMessages(ctx context.Context, senders *sync.WaitGroup) {
	var sent atomic.Int64
	for range crowd {
		senders.Go(func() {
			for ctx.Err() == nil && !f.b.Failed() {
				n := sent.Add(1)
				f.send(f.sessions[n%floodSessions], fmt.Sprint("question ", n))
			}
		})
	}
}

// floodStarter starts a flood. Whatever goes on after it has returned is in the group, and ends with the context.
type floodStarter func(*flooder, context.Context, *sync.WaitGroup)

// BenchmarkFlood times one user's turns on a quiet server, and then while another user floods it.
func BenchmarkFlood(b *testing.B) {
	out := newTable(b, "store\tflood\tquiet, median\tflooded, median\tratio\tflooded, 99th percentile\t"+
		"messages of the flood\trefused")
	for _, store := range []string{"SQLite", "PostgreSQL"} {
		out.row("%s\t300 slow turns\t%s", store, measureFlood(b, store, (*flooder).slowTurns))
		out.row("%s\tfast messages\t%s", store, measureFlood(b, store, (*flooder).fastMessages))
	}
}

// measureFlood floods a new server, and returns the cells of its row.
func measureFlood(b *testing.B, store string, start floodStarter) string {
	options := harness.ServerOptions{Model: instantModel(b)}
	if store == "PostgreSQL" {
		pg := harness.Postgres(b)
		options.DatabaseURL = pg.URL(pg.NewDatabase(b))
	}
	server := harness.StartServer(b, options)
	defer server.Kill()
	f := &flooder{b: b, user: server.AddUser("flooder", "user")}
	for range floodSessions {
		f.sessions = append(f.sessions, f.user.NewSession())
	}
	bystander := server.AddUser("bystander", "user")

	quiet, err := newTalker(b, bystander).talk(*phaseLength, bystanderPause)
	harness.Must(b, err)

	// A new session, so that both measurements begin with no history.
	other := newTalker(b, bystander)
	ctx, stop := context.WithCancel(b.Context())
	var senders sync.WaitGroup
	start(f, ctx, &senders)
	time.Sleep(floodStart)
	flooded, err := other.talk(*phaseLength, bystanderPause)
	stop()
	senders.Wait()

	result := fmt.Sprintf("no answer in %s\t\t", answerLimit)
	if !errors.Is(err, errNoAnswer) {
		harness.Must(b, err)
		ratio := float64(flooded.median()) / float64(quiet.median())
		result = fmt.Sprintf("%s\t%.1fx\t%s", millis(flooded.median()), ratio, millis(flooded.percentile(99)))
	}
	return fmt.Sprintf("%s\t%s\t%d\t%d", millis(quiet.median()), result, f.accepted.Load(), f.refused.Load())
}
