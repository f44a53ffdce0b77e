package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// samples are the times of one operation.
type samples []time.Duration

func (s *samples) time(do func()) {
	start := time.Now()
	do()
	*s = append(*s, time.Since(start))
}

func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[len(s)*p/100]
}

func (s samples) median() time.Duration { return s.percentile(50) }

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1e3) }

// memory reads a line of a process's status, in MiB: VmRSS is resident now, VmHWM its peak, and RssAnon the part
// that no file backs.
func memory(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kiB float64
	_, err = fmt.Sscan(rest, &kiB)
	harness.Must(b, err)
	return kiB / 1024
}

// cpuTime is what some processes have used so far. Unlike elapsed time, it changes little with the machine's load.
func cpuTime(b *testing.B, pids ...int) (total time.Duration) {
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		harness.Must(b, err)
		_, rest, _ := strings.Cut(string(stat), ") ")
		for _, field := range strings.Fields(rest)[11:13] { // user and system, in hundredths of a second
			ticks, err := time.ParseDuration(field + "0ms")
			harness.Must(b, err)
			total += ticks
		}
	}
	return total
}

// table prints aligned rows, whose cells are separated by tabs.
type table struct{ *tabwriter.Writer }

// newTable is printed when the benchmark ends, under the load that the machine had at its start.
func newTable(b *testing.B, heading string) table {
	load, err := os.ReadFile("/proc/loadavg")
	harness.Must(b, err)
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	t.row("%s", heading)
	b.ReportMetric(0, "ns/op")
	b.Cleanup(func() {
		fmt.Printf("\n%s, begun at a load average of %s\n", b.Name(), strings.Fields(string(load))[0])
		_ = t.Flush()
	})
	return t
}

func (t table) row(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// atRate calls do n times, evenly spaced. It does not slow down for an answer, but catches up.
func atRate(perSecond, n int, do func(i int)) {
	start := time.Now()
	for i := range n {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))))
		do(i)
	}
}
