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
	connectorUp = prometheus.NewDesc("xagent_connector_up", "1 if this replica has a link to the enabled connector, and its last probe passed.", []string{"connector"}, nil)
	databaseUp  = prometheus.NewDesc("xagent_database_up", "1 if the database answers.", nil, nil)
	backlog     = prometheus.NewDesc("xagent_backlog", "What waits in the database: queued_messages, pending_replies, held_replies, pending_approvals.", []string{"kind"}, nil)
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
	flag := map[bool]float64{true: 1}
	for _, s := range c.fleet.Connectors() {
		if !s.Disabled {
			out <- prometheus.MustNewConstMetric(connectorUp, prometheus.GaugeValue, flag[s.Health == core.Online && !s.WrongKey && s.Protocol != ""], string(s.ID))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	counts, err := c.store.Backlog(ctx)
	out <- prometheus.MustNewConstMetric(databaseUp, prometheus.GaugeValue, flag[err == nil])
	for kind, n := range counts {
		out <- prometheus.MustNewConstMetric(backlog, prometheus.GaugeValue, float64(n), kind)
	}
}
