package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

var (
	connectorUp = prometheus.NewDesc(
		"xagent_connector_up",
		"1 if this replica has a link to the enabled connector, and its last probe passed.",
		[]string{"connector"},
		nil,
	)
	databaseUp = prometheus.NewDesc("xagent_database_up", "1 if the database answers.", nil, nil)
	backlog    = prometheus.NewDesc(
		"xagent_backlog",
		"What waits in the database: queued_messages, pending_replies, held_replies, pending_approvals.",
		[]string{"kind"},
		nil,
	)
)

// stateCollector reads its gauges at each scrape.
type stateCollector struct {
	store *storage.Store
	fleet *fleet.Fleet
}

func (stateCollector) Describe(out chan<- *prometheus.Desc) {
	out <- connectorUp
	out <- databaseUp
	out <- backlog
}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	for _, s := range c.fleet.Connectors() {
		if !s.Disabled {
			up := s.Health == core.Online && !s.WrongKey && s.Protocol != ""
			out <- flag(connectorUp, up, string(s.ID))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	counts, err := c.store.Backlog(ctx)
	out <- flag(databaseUp, err == nil)
	for kind, n := range counts {
		out <- prometheus.MustNewConstMetric(backlog, prometheus.GaugeValue, float64(n), kind)
	}
}

func flag(desc *prometheus.Desc, on bool, labels ...string) prometheus.Metric {
	value := 0.0
	if on {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
