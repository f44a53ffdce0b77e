package bench

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/tests/harness"
)

const wideTable = `CREATE TABLE wide AS
	SELECT i AS id, i * 7::bigint AS account, 'customer ' || i AS name, md5(i::text) AS token,
		(i * 1.25)::numeric(12,2) AS amount, i % 2 = 0 AS paid,
		timestamptz '2025-01-01' + i * interval '1 hour' AS at, i / 3.0::float8 AS score
	FROM generate_series(1, 500) i`

var (
	selectOne  = query{"SELECT 1", "SELECT 1 AS the_one", 1, "the_one"}
	selectWide = query{"500 rows of 8 columns", "SELECT * FROM wide", 500, "customer 500"}
)

const (
	// The contenders take turns in rounds, so that a change in the machine's speed meets them all.
	rounds     = 15
	turnLength = 100 * time.Millisecond
	// rest lets a contender finish its collections and late commits before the next one's turn.
	rest      = 50 * time.Millisecond
	crowd     = 16
	crowdTurn = 3 * turnLength
)

// contender is one way to the database.
type contender struct {
	name string
	// pids are the processes between the caller and PostgreSQL.
	pids    []int
	connect func() caller
}

// BenchmarkQueries compares the connector and /mcp with the floor.
func BenchmarkQueries(b *testing.B) {
	d := harness.StartDatabase(b, wideTable)
	compare(b, ours(b, d))
}

// BenchmarkPeers adds the two peers to BenchmarkQueries.
func BenchmarkPeers(b *testing.B) {
	d := harness.StartDatabase(b, wideTable)
	compare(b, append(ours(b, d), startToolbox(b, d).contender(b), startDBHub(b, d).contender(b)))
}

func ours(b *testing.B, d *harness.Database) []contender {
	s := harness.StartServer(b, harness.ServerOptions{})
	link := linkCaller(b, d, "db_query")
	mcp := serverEndpoint(s, d)
	return []contender{
		{"floor (pgx)", []int{os.Getpid()}, func() caller { return floorCaller(b, d.TargetURL) }},
		{"our connector", []int{d.PID()}, func() caller { return link }},
		{"our /mcp", []int{s.PID(), d.PID()}, func() caller { return mcpCaller(b, mcp) }},
	}
}

// compare prints each contender against the first. Its memory is that of its first process.
func compare(b *testing.B, all []contender) {
	out := newTable(b,
		"\tidle\t"+selectOne.name+"\t"+selectWide.name+"\t16 callers, calls a second\tits CPU a call\tpeak")
	time.Sleep(2 * time.Second)
	rows := make([]string, len(all))
	for i, c := range all {
		rows[i] = fmt.Sprintf("%s\t%.0f MiB", c.name, memory(b, c.pids[0], "VmRSS"))
	}
	for _, q := range []query{selectOne, selectWide} {
		medians := latencies(b, all, q)
		for i, m := range medians {
			rows[i] += fmt.Sprintf("\t%d µs, %.2fx", m.Microseconds(), float64(m)/float64(medians[0]))
		}
	}
	rates, cpu := throughputs(b, all)
	for i, c := range all {
		out.row("%s\t%.0f, %.3fx\t%d µs\t%.0f MiB",
			rows[i], rates[i], rates[i]/rates[0], cpu[i].Microseconds(), memory(b, c.pids[0], "VmHWM"))
	}
}

// latencies returns the median time of a lone caller. The first rounds only warm up, which a JIT compiler needs.
func latencies(b *testing.B, all []contender, q query) (medians []time.Duration) {
	took := make([]samples, len(all))
	var callers []caller
	for _, c := range all {
		callers = append(callers, c.connect())
	}
	for round := -5; round < rounds; round++ {
		for i, call := range callers {
			time.Sleep(rest)
			if round == 0 {
				took[i] = nil
			}
			for start := time.Now(); time.Since(start) < turnLength; {
				took[i].time(func() {
					if err := call(q); err != nil {
						b.Fatal(all[i].name, ": ", err)
					}
				})
			}
		}
	}
	for _, s := range took {
		medians = append(medians, s.median())
	}
	return medians
}

// throughputs returns the calls a second of the median round, and the CPU time of a call.
func throughputs(b *testing.B, all []contender) (rates []float64, cpu []time.Duration) {
	callers := make([][]caller, len(all))
	perRound := make([][]float64, len(all))
	total := make([]int64, len(all))
	cpu = make([]time.Duration, len(all))
	for i, c := range all {
		for range crowd {
			callers[i] = append(callers[i], c.connect())
		}
	}
	for round := -2; round < rounds; round++ {
		for i, c := range all {
			before := cpuTime(b, c.pids...)
			calls, took := flood(b, callers[i])
			time.Sleep(rest)
			if round >= 0 {
				perRound[i] = append(perRound[i], float64(calls)/took.Seconds())
				total[i] += calls
				cpu[i] += cpuTime(b, c.pids...) - before
			}
		}
	}
	for i := range all {
		slices.Sort(perRound[i])
		rates = append(rates, perRound[i][rounds/2])
		cpu[i] /= time.Duration(total[i])
	}
	return rates, cpu
}

func flood(b *testing.B, callers []caller) (int64, time.Duration) {
	var calls atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for _, call := range callers {
		running.Go(func() {
			for time.Since(start) < crowdTurn {
				if err := call(selectOne); err != nil {
					b.Error(err)
					return
				}
				calls.Add(1)
			}
		})
	}
	running.Wait()
	if b.Failed() {
		b.FailNow()
	}
	return calls.Load(), time.Since(start)
}

// BenchmarkManyRows reads the peak memory of a fresh process that is asked for 3 million rows. Our db_query stops
// at its row cap, so the connector also exports them all.
func BenchmarkManyRows(b *testing.B) {
	const sql = "SELECT i, 'row ' || i AS s FROM generate_series(1, 3000000) i"
	out := newTable(b, "\ttime\tpeak")
	measure := func(name string, pid int, call caller, last string) {
		start := time.Now()
		harness.Must(b, call(query{sql: sql, last: last}))
		out.row("%s\t%.1f s\t%.0f MiB", name, time.Since(start).Seconds(), memory(b, pid, "VmHWM"))
	}
	d := harness.StartDatabase(b, "")
	measure("our db_query, 500 rows", d.PID(), linkCaller(b, d, "db_query"), `"truncated":true`)
	measure("our db_export, every row", d.PID(), linkCaller(b, d, "db_export"), "file_ref")
	for _, start := range []func(*testing.B, *harness.Database) peer{startToolbox, startDBHub} {
		p := start(b, d)
		measure(p.name+", every row", p.pid, mcpCaller(b, p.endpoint), "row 3000000")
		p.stop()
	}
}
