package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// BenchmarkChange changes 100 rows by key in a table of a million, through the connector's wire, and reports medians.
// The plain write is the same statement on an open connection of the benchmark's own, without any connector.
func BenchmarkChange(b *testing.B) {
	for _, engine := range []string{pg, maria, lite} {
		b.Run(engine, func(b *testing.B) {
			d := newTarget(b, engine)
			d.exec("CREATE TABLE big (id " + by(d, "int", "int", "integer") + " PRIMARY KEY, n int, " +
				"email varchar(100), price decimal(10, 2));" +
				"INSERT INTO big SELECT i, i, concat('user', i, '@example.com'), i / 100 FROM " + d.series(1_000_000))
			d.exec(by(d, "VACUUM ANALYZE big", "ANALYZE TABLE big", "ANALYZE"))
			s := d.connect("", "")
			times := map[string][]time.Duration{}
			measure := func(what string, do func()) {
				start := time.Now()
				do()
				times[what] = append(times[what], time.Since(start))
			}
			from := 0
			update := func() args {
				from = (from + 7919) % 999_000
				return args{SQL: fmt.Sprintf("UPDATE big SET n = n + 1 WHERE id > %d AND id <= %d", from, from+100)}
			}
			for b.Loop() {
				a := update()
				var shown protocol.Description
				var out changeResult
				measure("preview", func() { shown = s.describe(executeTool, a) })
				measure("guarded", func() { out = s.change(executeTool, a, protocol.CallContext{Guard: shown.Guard}) })
				if shown.Guard == "" || out.Affected != 100 || out.UndoID == "" {
					b.Fatalf("the result is %+v: %s", out, sayings(shown.Preview))
				}
				measure("undo", func() { s.change(undoTool, undoOf{out.UndoID}, unbound) })
				measure("plain", func() { d.exec(update().SQL) })
			}
			for what, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, what+"-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
