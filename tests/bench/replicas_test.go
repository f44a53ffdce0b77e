package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/tests/harness"
)

var (
	phaseLength = flag.Duration("phase", 15*time.Second, "the length of a row of BenchmarkReplicas or BenchmarkFlood")
	roundTrip   = flag.Duration("round-trip", 4*time.Millisecond, "how far away PostgreSQL is in BenchmarkReplicas")
)

// BenchmarkReplicas counts the turns a second of one user and of 16, on two replicas with a distant PostgreSQL.
// Each user sends the next message when the last is answered.
func BenchmarkReplicas(b *testing.B) {
	out := newTable(b, "users\tturns a second\tagainst one user\tmedian\t99th percentile\tservers' CPU a turn\t"+
		"round trip to PostgreSQL")
	pg := harness.Postgres(b)
	network, url := pg.Link(b, pg.NewDatabase(b))
	options := harness.ServerOptions{Model: instantModel(b), DatabaseURL: url}
	replicas := []*harness.Server{harness.StartServer(b, options), harness.StartServer(b, options)}
	var talkers []*talker
	for i := range crowd {
		user := replicas[0].AddUser(fmt.Sprint("user", i), "user")
		talkers = append(talkers, newTalker(b, user.At(replicas[i%len(replicas)])))
	}
	// The warm-up opens the replicas' connections.
	talkAtOnce(b, talkers, time.Second)
	network.SetRoundTrip(*roundTrip)

	var rateOfOne float64
	for _, users := range []int{1, crowd} {
		ping := pingTime(b, url)
		cpuBefore := cpuTime(b, replicas[0].PID(), replicas[1].PID())
		start := time.Now()
		took := talkAtOnce(b, talkers[:users], *phaseLength)
		rate := float64(len(took)) / time.Since(start).Seconds()
		cpu := cpuTime(b, replicas[0].PID(), replicas[1].PID()) - cpuBefore
		if users == 1 {
			rateOfOne = rate
		}
		out.row("%d\t%.1f\t%.1fx\t%s\t%s\t%s\t%s", users, rate, rate/rateOfOne, millis(took.median()),
			millis(took.percentile(99)), millis(cpu/time.Duration(len(took))), millis(ping))
	}
}

// talkAtOnce returns the times of all the talkers' turns.
func talkAtOnce(b *testing.B, talkers []*talker, length time.Duration) samples {
	took := make([]samples, len(talkers))
	errs := make([]error, len(talkers))
	var talking sync.WaitGroup
	for i, t := range talkers {
		talking.Go(func() { took[i], errs[i] = t.talk(length, 0) })
	}
	talking.Wait()
	harness.Must(b, errors.Join(errs...))
	return slices.Concat(took...)
}

// pingTime is the median time of an empty statement.
func pingTime(b *testing.B, url string) time.Duration {
	conn, err := pgx.Connect(b.Context(), url)
	harness.Must(b, err)
	defer conn.Close(context.Background()) //nolint:errcheck // nothing was written
	var took samples
	for range 51 {
		took.time(func() { harness.Must(b, conn.Ping(b.Context())) })
	}
	return took.median()
}
