package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/api"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/tools"
)

// BenchmarkChange changes 100 rows by key in a table of a million, through the connector's wire, and reports medians.
// The plain write goes through the same connector, and is neither foreseen nor kept for an undo.
func BenchmarkChange(b *testing.B) {
	for _, engine := range []string{pg, maria, lite} {
		b.Run(engine, func(b *testing.B) {
			d := newTarget(b, engine)
			d.exec("CREATE TABLE big (id " + by(d, "int", "int", "integer") + " PRIMARY KEY, n int, " +
				"email varchar(100), price decimal(10, 2));" +
				"INSERT INTO big SELECT i, i, concat('user', i, '@example.com'), i / 100 FROM " + d.series(1_000_000))
			d.exec(by(d, "VACUUM ANALYZE big", "ANALYZE TABLE big", "ANALYZE"))
			c := connectortest.Start(b, withPlainWrite(api.Definition(version, skill)), d.config("", ""))
			s := &session{d, c.Open().Login("database_login", d.input()), c, b}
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
				measure("plain", func() { s.change("plain_write", map[string]string{"sql": update().SQL}, unbound) })
			}
			for what, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, what+"-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

type databaseService interface {
	connector.Service
	connector.Binder
	tools.Databases
	io.Closer
}

// plainWriter adds the tool plain_write to the connector.
type plainWriter struct{ databaseService }

func withPlainWrite(d connector.Definition[api.Settings]) connector.Definition[api.Settings] {
	newService := d.New
	d.New = func(rt *connector.Runtime, settings api.Settings) (connector.Service, error) {
		service, err := newService(rt, settings)
		return plainWriter{service.(databaseService)}, err
	}
	return d
}

func (p plainWriter) Offer() connector.Offer {
	type statement struct {
		SQL string `json:"sql"`
	}
	write := func(ctx context.Context, call *tool.Call, in statement) (struct{}, error) {
		return struct{}{}, p.Use(call.Binding, func(db tools.Access) error {
			_, err := db.Run(ctx, driver.Request{SQL: in.SQL, Write: true}, new(driver.Strings))
			return err
		})
	}
	spec := tool.Spec{ID: "plain_write", Title: "Write", Description: "Write.", Effect: protocol.EffectWrite}
	offer := p.databaseService.Offer()
	offer.Tools = append(slices.Clone(offer.Tools), tool.New(spec, write))
	return offer
}
