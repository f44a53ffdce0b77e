package tests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const (
	// drillBurst is the time over which a round's messages are sent. Its fault begins inside that.
	drillBurst = 500 * time.Millisecond
	// drillLongStall outlasts a lease, and the silence after which a link counts as dead.
	drillLongStall = 11 * time.Second
)

type drillFault struct {
	kind, name string
	// The fault begins after delay; or if it is aimed, while a write is running in the database.
	delay time.Duration
	aimed bool
	// make returns when the fault is over.
	make func()
}

// faults deals n faults. Every ten hold each kind once, and each kind goes round its targets.
func (d *drill) faults(random *rand.Rand, n int) (all []drillFault) {
	shuffled := func(names []string) []string {
		names = slices.Sorted(slices.Values(names))
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		return names
	}
	disks := slices.Clone(drillConnectors)
	if !d.onPostgres {
		disks = append(disks, "server", "server")
	}
	links := slices.Collect(maps.Keys(d.links))
	disks, toCut, toStall, toStrand := shuffled(disks), shuffled(links), shuffled(links), shuffled(drillConnectors)
	for deal := 0; len(all) < n; deal++ {
		var hand []drillFault
		add := func(kind, detail string, do func()) {
			length := drillBurst/5 + time.Duration(random.Int64N(int64(drillBurst*4/5)))
			hand = append(hand, drillFault{kind, kind + detail, length, deal%2 == 0, do})
		}
		lasting := func(kind, target string, begin, end func()) {
			length := time.Duration(100+random.IntN(1400)) * time.Millisecond
			if kind == "stalled link" && deal%10 == 4 {
				length = drillLongStall
			}
			add(kind, fmt.Sprintf(" (%s, %s)", target, length), func() {
				begin()
				time.Sleep(length)
				end()
			})
		}
		for _, name := range slices.Sorted(maps.Keys(d.processes)) {
			lasting("kill -9 of "+name, "down", d.processes[name].Kill, d.processes[name].Start)
		}
		cut, stalled, disk := toCut[deal%len(toCut)], toStall[deal%len(toStall)], disks[deal%len(disks)]
		lasting("cut link", cut, d.links[cut].Cut, d.links[cut].Mend)
		if stranded := toStrand[deal/3%len(toStrand)]; deal%3 == 2 {
			add("link silent for good", " ("+stranded+")", d.links[stranded].Strand)
		} else {
			lasting("stalled link", stalled, d.links[stalled].Stall, d.links[stalled].Mend)
		}
		add("PostgreSQL restart", "", func() { harness.Must(d.t, d.postgres.Restart()) })
		lasting("full disk", disk,
			func() { harness.Must(d.t, d.processes[disk].FillDisk(true)) },
			func() { harness.Must(d.t, d.processes[disk].FillDisk(false)) })
		breakModel := func() {
			d.modelBroken.Store(true)
			d.modelDue.Store(true)
		}
		lasting("model errors", "mid-stream", breakModel, func() { d.modelBroken.Store(false) })
		random.Shuffle(len(hand), func(i, j int) { hand[i], hand[j] = hand[j], hand[i] })
		all = append(all, hand...)
	}
	return all[:n]
}

// awaitRunning returns once a job's statement is running, or the job is over.
func (d *drill) awaitRunning(j *drillJob) {
	conn, err := pgx.Connect(d.t.Context(), d.postgres.URL(d.ledger))
	harness.Must(d.t, err)
	defer conn.Close(d.t.Context())
	harness.Eventually(d.t, "a write to run", func() (running bool) {
		harness.Must(d.t, conn.QueryRow(d.t.Context(),
			"SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE $1",
			fmt.Sprintf("%%ledger SELECT %d FROM%%", j.id)).Scan(&running))
		return running || !j.open()
	})
}
