package bench

import (
	"flag"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

var soakMinutes = flag.Int("soak.minutes", 10, "the length of BenchmarkSoak")

// BenchmarkSoak keeps up a steady load of turns and MCP queries, and reads the memory of each process every minute.
func BenchmarkSoak(b *testing.B) {
	const turnsPerSecond, callsPerSecond = 20, 50
	out := newTable(b, "minute\tserver MiB\ttelegram MiB\tdatabase MiB\t(resident, and the part that no file backs)")
	c := startChats(b)
	d := harness.StartDatabase(b, wideTable)
	c.openForums()
	call := mcpCaller(b, serverEndpoint(c.server, d))
	for minute := 1; minute <= *soakMinutes && !b.Failed(); minute++ {
		var load sync.WaitGroup
		load.Go(func() { atRate(turnsPerSecond, 60*turnsPerSecond, c.ask) })
		load.Go(func() {
			atRate(callsPerSecond, 60*callsPerSecond, func(i int) {
				q := selectOne
				if i%10 == 0 {
					q = selectWide
				}
				if err := call(q); err != nil && !b.Failed() {
					b.Error(err)
				}
			})
		})
		load.Wait()
		cells := []any{minute}
		for _, pid := range []int{c.server.PID(), c.connector.PID(), d.PID()} {
			cells = append(cells, memory(b, pid, "VmRSS"), memory(b, pid, "RssAnon"))
		}
		out.row("%d\t%.1f (%.1f)\t%.1f (%.1f)\t%.1f (%.1f)\t", cells...)
	}
	b.Logf("all %d turns were answered", len(c.answers()))
}
